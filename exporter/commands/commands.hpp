#pragma once

#include "exporter/cli/options.hpp"

// Each ends the process without waiting for its threads, one of which may be stuck in the kernel.
namespace rdma {

// The defaults of `show`.
inline constexpr std::size_t kUsualTop = 10;
inline constexpr std::chrono::seconds kWatchInterval{2};

[[noreturn]] void serve(Options options);
[[noreturn]] void print(Options options);
[[noreturn]] void show(Options options);
[[noreturn]] void show_leaks(Options options);
[[noreturn]] void check(Options options);
[[noreturn]] void doctor(Options options);
[[noreturn]] void capture(Options options);

}  // namespace rdma
