#pragma once

#include "exporter/metrics/series.hpp"
#include "model/view.hpp"

namespace rdma {

// One device's traffic by workload, from the QP counter sets of its processes. A plain sum would
// fall whenever a process exits, so growth is summed instead.
class WorkloadTraffic {
 public:
  void add_to(Samples& samples, const DeviceView& device);

 private:
  using Figures = std::map<Counter::Source, double>;

  std::map<OwnerId, Figures> last_;
  std::map<std::string, Figures> totals_;
};

}  // namespace rdma
