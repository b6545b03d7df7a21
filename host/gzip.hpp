#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace rdma {

std::string gzip(std::string_view plain, int level);

inline bool is_gzip(std::string_view content) { return content.starts_with("\x1f\x8b"); }

// Fails with Reason::limit where the result would be larger than `max_bytes`.
Result<std::string> gunzip(std::string_view packed, std::size_t max_bytes);

}  // namespace rdma
