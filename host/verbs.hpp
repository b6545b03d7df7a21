#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace rdma {

// Opens, queries and closes the device: an open context would block the removal of some adapters.
// Fails with ELIBACC on a host without libibverbs.
Result<std::string> query_verbs_limits(std::string_view device_index, std::string_view name);

}  // namespace rdma
