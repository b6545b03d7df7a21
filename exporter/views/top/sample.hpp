#pragma once

#include "exporter/views/leak_report.hpp"
#include "exporter/views/top/ports.hpp"
#include "exporter/views/top/workloads.hpp"

namespace rdma::topview {

// All that a frame shows of the host.
struct Sample {
  PortTable ports;
  std::vector<Row> workloads;
  double seconds = 0;             // since the first sample
  bool rules_out_leaks = false;   // there is enough history, and nothing was hidden from it
  std::vector<std::string> gaps;  // why something is missing
  bool is_complete = true;        // false if one of those loses a whole table

  const std::vector<Row>& rows(Pane pane) const { return pane == kPorts ? ports.rows : workloads; }
};

// Makes a sample of each pair of views, from them and those before.
class Sampler {
 public:
  explicit Sampler(const Selection& selection) : selection_(selection), workloads_(selection) {}

  // `now` is when the scrape of the counters ended.
  Sample add(const HostView& counters, Time now, const HostView& objects, const LeakReport& leaks);

 private:
  const Selection selection_;
  Rates rates_;
  WorkloadTable workloads_;
  std::optional<Time> began_;
};

}  // namespace rdma::topview
