#pragma once

#include "exporter/cli/options.hpp"

// What `show findings`, `show leaks` and `show failures` share.
namespace rdma {

// Ends the process if --device names one that is not among these.
void require_devices(const std::vector<std::string>& devices, const Selection& selection);
// How many entries to show.
std::size_t top_of(const Options& options);
// With --watch, it takes the place of the frame before. Ends the process if the reader has gone.
void write_frame(std::string text, const Options& options);

}  // namespace rdma
