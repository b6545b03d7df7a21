#pragma once

#include "exporter/cli/options.hpp"

// Each command exits without joining its threads, since one may be stuck in the kernel.
namespace rdma {

// The defaults of `show`.
inline constexpr std::size_t kUsualTop = 10;
inline constexpr std::chrono::seconds kWatchInterval{2};

[[noreturn]] void serve(Options options);
[[noreturn]] void print(Options options);
[[noreturn]] void show(Options options);
[[noreturn]] void show_leaks(Options options);
[[noreturn]] void top(Options options);
[[noreturn]] void show_failures(Options options);
[[noreturn]] void show_findings(Options options);
[[noreturn]] void show_connections(Options options);
[[noreturn]] void explain(Options options);
[[noreturn]] void check(Options options);
[[noreturn]] void doctor(Options options);
[[noreturn]] void capture(Options options);

}  // namespace rdma
