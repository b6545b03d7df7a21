#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace rdma {

// What `ethtool -S` shows, in the calling thread's network namespace.
Result<std::string> query_netdev_statistics(std::string_view netdev);

}  // namespace rdma
