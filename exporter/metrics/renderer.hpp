#pragma once

#include "collectors/settings.hpp"
#include "exporter/metrics/owner_cap.hpp"
#include "exporter/metrics/workload_traffic.hpp"
#include "exporter/scrape/fault_log.hpp"

namespace rdma {

// Turns views into series, and caps the owners. It remembers which owners it has exported, so that
// the choice is stable. Thread-safe.
class MetricsRenderer {
 public:
  MetricsRenderer(const Settings& settings, Log log)
      : max_owners_(settings.max_owners),
        max_series_(settings.max_owner_series),
        log_(std::move(log)) {}

  MetricFamilies render(const HostView& view);

 private:
  using Processes = std::map<std::uint32_t, const Owner*>;

  struct Memory {
    OwnerCap cap;
    WorkloadTraffic traffic;
  };

  // False if the series ran out.
  bool add_owners(const HostView& view, Samples& samples, Processes& exported);

  const std::size_t max_owners_;
  const std::size_t max_series_;
  const Log log_;
  FaultLog faults_{log_, "owners"};
  std::mutex mutex_;
  std::map<std::string, Memory> memories_;  // by the device's identity
};

}  // namespace rdma
