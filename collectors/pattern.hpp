#pragma once

#include "base/error.hpp"
#include "collectors/settings.hpp"

namespace rdma {

// Matches whole names, in the RE2 syntax that Prometheus uses.
Result<NameFilter> compile_pattern(const std::string& pattern);

// Finds the first group of a regular expression, anywhere in a text.
Result<TextFinder> compile_finder(const std::string& pattern);

}  // namespace rdma
