#pragma once

#include "base/time.hpp"
#include "exporter/http/listener.hpp"

namespace rdma {

// Gets a document over plain HTTP from the exporter that listens at `address` on this host.
Result<std::string> ask_exporter(const ListenAddress& address, std::string_view path,
                                 Duration at_most = Duration::max());

}  // namespace rdma
