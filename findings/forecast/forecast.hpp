#pragma once

#include "findings/forecast/pools.hpp"

// Two questions are answered apart: whether growth will reach a limit soon, and when a leak will.
namespace rdma {

// The limits that steady growth will reach. It needs no verdict, and minutes of history.
std::vector<Forecast> forecast_growth(const HostView& view, const std::vector<Pool>& pools,
                                      History& history);

// Gives each leak the time until it reaches the first of its limits. Leaks that draw on the same
// limit reach it together, at the sum of their rates.
void forecast_leaks(HostView& view, const std::vector<Pool>& pools);

}  // namespace rdma
