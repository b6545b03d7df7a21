#pragma once

#include "collectors/settings.hpp"
#include "exporter/metrics/owner_cap.hpp"
#include "exporter/scrape/fault_log.hpp"
#include "findings/finding.hpp"

namespace rdma {

// Turns views into series, and caps the owners. It remembers which owners it has exported, so that
// the choice is stable. Thread-safe.
class MetricsRenderer {
 public:
  MetricsRenderer(const Settings& settings, Log log)
      : max_owners_(settings.max_owners),
        max_series_(settings.max_owner_series),
        log_(std::move(log)) {}

  MetricFamilies render(const JudgedView& view);
  // How often the series have run out.
  ErrorCounts errors() { return faults_.counts(); }

 private:
  using Processes = std::map<std::uint32_t, const Owner*>;

  // False if the series ran out.
  bool add_owners(const JudgedView& view, Samples& samples, Processes& exported);

  const std::optional<std::size_t> max_owners_;
  const std::size_t max_series_;
  const Log log_;
  FaultLog faults_{log_, "owners"};
  std::mutex mutex_;
  OwnerQuota quota_;
  std::map<std::string, OwnerCap> caps_;  // by the device's identity
};

}  // namespace rdma
