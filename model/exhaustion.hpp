#pragma once

#include "model/view.hpp"

namespace rdma {

// Gives each leak the time until it reaches the first of its limits. Leaks that draw on the same
// limit reach it together, at the sum of their rates.
void forecast_exhaustion(HostView& view);

}  // namespace rdma
