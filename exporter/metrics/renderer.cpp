#include "exporter/metrics/renderer.hpp"

#include "exporter/metrics/samples.hpp"

namespace rdma {

bool MetricsRenderer::add_owners(const JudgedView& view, Samples& samples, Processes& exported) {
  const std::lock_guard lock(mutex_);
  quota_ = max_owners_ ? OwnerQuota{*max_owners_} : OwnerQuota::for_host(view, quota_);
  std::map<std::string, OwnerCap> caps;
  std::size_t series_left = max_series_;
  bool has_enough_series = true;
  for (const DeviceView& device : view.devices) {
    OwnerCap& cap = caps[device.identity] = std::move(caps_[device.identity]);
    CappedOwners capped = cap.apply(device, samples_of_holder, quota_,
                                    owners_to_spare(device, view, cap.shown()), series_left);
    add_leaks(device, cap.shown(), samples);
    has_enough_series = has_enough_series && !capped.ran_out_of_series;
    for (auto& [holder, own] : capped.shown) {
      const Owner& owner = holder->owner;
      samples.add_all(std::move(own), device.name, owner.id.pid, owner.comm);
      if (owner.id.is_process()) exported.emplace(owner.id.pid, &owner);
    }
    samples.add_all(std::move(capped.other), device.name, 0U, "[other]");
    if (!device.kinds.empty() || device.counter_sets) {
      samples.add<metrics::kExporterFoldedOwners>(capped.folded, device.name);
    }
  }
  caps_ = std::move(caps);
  return has_enough_series;
}

MetricFamilies MetricsRenderer::render(const JudgedView& view) {
  Samples samples;
  Processes exported;
  // Without the process collector, a job's totals would be booked to its processes' names.
  const bool knows_processes = view.has_result(collector::kProcess, "");
  const bool has_all_workloads = !knows_processes || add_workloads(view, max_series_, samples);
  std::vector<Error> faults;
  const auto note_limit = [&](const char* words) {
    faults.push_back({Reason::limit, "more than " + std::to_string(max_series_) + words});
  };
  if (!add_owners(view, samples, exported)) {
    note_limit(" series of owners (--limit.series); the smaller owners are summed as [other]");
  }
  if (!has_all_workloads) {
    note_limit(" series of workloads (--limit.series); the smaller workloads are left out");
  }
  if (!faults.empty()) faults_.record(faults, "", Clock::now());
  if (knows_processes) {
    for (const auto& [pid, process] : exported) {
      samples.add_all(samples_of_process(*process), pid, process->comm);
    }
  }
  add_cgroups(view, exported, samples);
  add_os_limits(view, exported, samples);
  for (const DeviceView& device : view.devices) {
    samples.add_all(samples_of_device(device), device.name);
  }
  for (const CollectorView& collector : view.collectors) add_collector(collector, samples);
  add_collector({.name = "owners", .errors = faults_.counts()}, samples);
  if (view.trace) add_trace(*view.trace, samples);
  add_pci_bus(view.pci, samples);
  add_findings(view, samples);
  add_exporter(view, samples);
  return families_of(std::move(samples));
}

}  // namespace rdma
