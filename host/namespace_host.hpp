#pragma once

#include "host/live_host.hpp"

namespace rdma {

// A live host inside another network namespace. Needs CAP_SYS_ADMIN. It enters the namespace again
// for each call, because an open socket or descriptor would keep a dead pod's namespace alive, and
// with it the pod's devices.
std::shared_ptr<Host> make_namespace_host(const Roots& roots, std::string path,
                                          std::uint64_t inode);

}  // namespace rdma
