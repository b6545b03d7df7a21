#pragma once

#include <functional>

#include "base/error.hpp"

namespace rdma {

// It implies CAP_BPF and CAP_PERFMON, and nothing less opens a module's BTF.
bool has_sys_admin();
// It opens the mappings of other users' processes.
bool has_sys_ptrace();

// Gives up for good what only attaching needs. Call it before any thread starts, since each has
// its own capabilities. CAP_BPF stays if the maps cannot be read without it, as before Linux 5.19.
Result<void> drop_attach_privileges(bool keeps_sys_admin,
                                    const std::function<bool()>& can_read_maps);

}  // namespace rdma
