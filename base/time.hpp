#pragma once

#include <chrono>
#include <cstdint>

namespace rdma {

// CLOCK_MONOTONIC counts from boot, so its times stay valid when the exporter restarts.
using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Time = Clock::time_point;
using Seconds = std::chrono::duration<double>;

// In seconds since the epoch.
inline double unix_time_now() {
  return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Since boot, rounded up.
inline std::uint64_t whole_seconds(Time time) {
  return static_cast<std::uint64_t>(
      std::chrono::ceil<std::chrono::seconds>(time.time_since_epoch()).count());
}

}  // namespace rdma
