#pragma once

#include "exporter/views/top/controls.hpp"
#include "exporter/views/top/line.hpp"
#include "exporter/views/top/sample.hpp"

namespace rdma::topview {

// How the samples are coming in.
struct Status {
  enum class Source : std::uint8_t { live, replay, ended_replay };

  Source source = Source::live;
  double interval_seconds = 0;
  double scrape_seconds = 0;  // how long the scrape under way has taken
};

// A whole screen, no larger than the canvas. It fits the controls' windows to what it shows. The
// sample is null before the first scrape ends.
std::vector<Line> screen_frame(const Sample* sample, const Status& status, Controls& controls,
                               const Canvas& canvas);

// Both tables with every row and column.
std::string printed_frame(const Sample& sample, const Controls& controls, bool has_units);

}  // namespace rdma::topview
