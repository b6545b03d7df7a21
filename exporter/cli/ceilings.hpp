#pragma once

#include "base/error.hpp"
#include "collectors/settings.hpp"

namespace rdma {

// Reads the value of --ceiling: one or more [DEVICE:]RESOURCE=N, separated by commas, semicolons
// or white space.
Result<std::vector<Ceiling>> parse_ceilings(std::string_view text);

}  // namespace rdma
