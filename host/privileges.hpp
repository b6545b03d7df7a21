#pragma once

#include <sys/capability.h>

#include <functional>
#include <set>

#include "base/error.hpp"

// Each thread has its own capabilities, so change them before any other starts.
namespace rdma {

using Capabilities = std::set<cap_value_t>;

bool has_capability(cap_value_t capability);

// Gives up all others for good, and sets no-new-privileges, so that running a program gains none.
Result<void> keep_only(const Capabilities& kept);

// Whether `test` passes while only those capabilities are in effect.
bool works_with_only(const Capabilities& kept, const std::function<bool()>& test);

}  // namespace rdma
