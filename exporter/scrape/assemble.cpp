#include "exporter/scrape/assemble.hpp"

#include <algorithm>
#include <cstring>

#include "model/exhaustion.hpp"

namespace rdma {
namespace {

void add_health(const Target& target, const CollectorSet& selected, HostView& view) {
  const std::string& device = target.device.name;
  for (const auto& [spec, outcome] : target.outcomes) {
    if (outcome.failure) view.faults.push_back({spec->name, device, *outcome.failure});
    if (outcome.served && !outcome.served->problems.empty()) {
      view.faults.push_back({spec->name, device, outcome.served->problems[0], *outcome.success});
    }
    if (!selected.contains(spec)) continue;
    CollectorView& health = view.collectors.emplace_back(
        CollectorView{spec->name, device, outcome.success, {}, {}, outcome.errors});
    // A replay cannot tell how long anything took.
    if (view.is_replay || !outcome.success) continue;
    if (outcome.duration) health.duration = Seconds(*outcome.duration).count();
    if (outcome.served) health.age = Seconds(outcome.age).count();
  }
}

void add_host_report(const Report& report, HostView& view) {
  view.excluded_devices.insert(report.excluded_devices.begin(), report.excluded_devices.end());
  view.cgroups.insert(view.cgroups.end(), report.cgroups.begin(), report.cgroups.end());
  if (!report.netns_mode.empty()) view.netns_mode = report.netns_mode;
  if (report.usage) view.usage = *report.usage;
}

void add_device_report(const Report& report, DeviceView& view) {
  for (const auto& entry : report.summary) view.use(entry.resource).current = entry.current;
  for (const auto& [resource, value] : report.limits) view.use(resource).max = value;
  for (const auto& [resource, value] : report.ceilings) view.use(resource).ceiling = value;
  if (report.info) view.info = report.info;
  if (report.pcie) view.pcie = report.pcie;
  if (report.frmr_pools) view.frmr_pools = report.frmr_pools;
  view.ports.insert(view.ports.end(), report.ports.begin(), report.ports.end());
  view.counters.insert(view.counters.end(), report.counters.begin(), report.counters.end());
}

ViewScope scope_of(const Target& device, const Gathered& gathered) {
  ViewScope scope{.describes_processes = gathered.host.served("process") != nullptr};
  for (const auto& [spec, slot] : *device.slots) {
    if (!spec->finds_owners()) continue;
    const bool is_current = device.served(spec->name) != nullptr;
    if (is_current) scope.current.insert(spec->name);
    if (gathered.selected.contains(spec)) scope.asked.insert(spec->name);
    if (gathered.enabled.contains(spec) && (is_current || slot->held())) {
      scope.weighed.insert(spec->name);
    }
  }
  return scope;
}

// The kinds of objects, then any that only the summary knows, and then bytes.
auto rank_of(const Use& use) {
  const auto& tables = nldev::kTables;
  return std::tuple(use.is_in_bytes(),
                    std::find(tables.begin(), tables.end(), nldev::find_table(use.resource)),
                    std::string_view(use.resource));
}

DeviceView view_of(const Target& device, const Gathered& gathered) {
  DeviceView view{device.device.name, device.identity, device.device.ports};
  for (const auto& [spec, outcome] : device.outcomes) {
    if (outcome.served && gathered.selected.contains(spec))
      add_device_report(*outcome.served, view);
  }
  device.store->add_to(view, scope_of(device, gathered));
  std::ranges::sort(view.uses, {}, rank_of);
  std::ranges::sort(view.ports, {}, &PortView::number);
  return view;
}

}  // namespace

HostView assemble(const Gathered& gathered, const Settings& settings, TraceLog& trace,
                  HostView view) {
  view.found_devices = gathered.host.served("devices") != nullptr;
  add_health(gathered.host, gathered.selected, view);
  for (const auto& [spec, outcome] : gathered.host.outcomes) {
    if (outcome.served) add_host_report(*outcome.served, view);
  }
  std::map<std::uint32_t, std::string> names;
  for (const Target& device : gathered.devices) {
    if (device.device.nldev) names[device.device.nldev->index] = device.device.name;
    add_health(device, gathered.selected, view);
    view.devices.push_back(view_of(device, gathered));
  }
  // mlx5_2 comes before mlx5_10.
  std::ranges::sort(view.devices, [](const DeviceView& left, const DeviceView& right) {
    return ::strverscmp(left.name.c_str(), right.name.c_str()) < 0;
  });
  if (gathered.selected.contains(find_collector("trace")))
    view.trace = trace.view(names, settings.wants_device);
  forecast_exhaustion(view);
  return view;
}

}  // namespace rdma
