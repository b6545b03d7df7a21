#pragma once

#include "exporter/cli/options.hpp"

// What the commands share that can get their answer from the running exporter.
namespace rdma {

// Ends the process if --device names one that is not among these, or is excluded.
void require_devices(const std::vector<std::string>& devices, const Options& options);
// `source` is that of a report, which the running exporter may have given.
void warn_if_exporter_replays(std::string_view source, const Options& options);
// How many entries to show.
std::size_t top_of(const Options& options);
// With --watch, it takes the place of the frame before. Ends the process if the reader has gone.
void write_frame(std::string text, const Options& options);

}  // namespace rdma
