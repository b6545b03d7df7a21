#pragma once

#include <chrono>

namespace rdma {

// CLOCK_MONOTONIC counts from boot, so its times stay valid when the exporter restarts.
using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Time = Clock::time_point;
using Seconds = std::chrono::duration<double>;

}  // namespace rdma
