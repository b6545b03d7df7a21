#include "exporter/scrape/assemble.hpp"

#include <algorithm>
#include <cstring>

#include "collectors/counters/traffic.hpp"
#include "collectors/counters/vendors.hpp"
#include "model/leaks/queue_buffers.hpp"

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

void add_part(const Discovery& found, HostView& view) {
  view.excluded_devices.insert(found.excluded_devices.begin(), found.excluded_devices.end());
  if (!found.netns_mode.empty()) view.netns_mode = found.netns_mode;
  if (found.surroundings.is_known) view.surroundings = found.surroundings;
}
void add_part(const Cgroups& cgroups, HostView& view) { view.cgroups = cgroups; }
void add_part(const OsLimits& limits, HostView& view) {
  view.os_limits = limits.limits;
  view.memory_kills = limits.kills;
}
void add_part(const PciBus& bus, HostView& view) { view.pci = bus; }
void add_part(const ExporterUsage& usage, HostView& view) { view.usage = usage; }

void add_part(const Totals& totals, DeviceView& view) {
  for (const auto& entry : totals.summary) view.use(entry.resource).current = entry.current;
  for (const auto& [resource, value] : totals.ceilings) view.use(resource).ceiling = value;
}
void add_part(const AdvertisedLimits& limits, DeviceView& view) {
  for (const auto& [resource, value] : limits.values) view.use(resource).max = value;
}
void add_part(const DeviceInfo& info, DeviceView& view) { view.info = info; }
void add_part(const PcieLink& link, DeviceView& view) { view.pcie = link; }
void add_part(const FrmrPools& pools, DeviceView& view) { view.frmr_pools = pools; }
void add_part(const Ports& ports, DeviceView& view) { view.ports = ports; }
void add_part(const CounterModes& modes, DeviceView& view) { view.counter_modes = modes; }
void add_part(const Motions& motions, DeviceView& view) { view.motions = motions; }
void add_part(const Counters& counters, DeviceView& view) {
  for (const Counter& counter : counters) {
    view.counters.emplace_back(counter).event = event_of(counter);
    view.counters.back().fatality = fatality_of(counter);
  }
}

// Each part is about the host or about a device.
template <typename View>
void add_report(const Report& report, View& view) {
  std::visit(
      [&](const auto& part) {
        if constexpr (requires { add_part(part, view); }) add_part(part, view);
      },
      report.found);
}

ViewScope scope_of(const Target& device, const Gathered& gathered) {
  ViewScope scope{.describes_processes = gathered.host.served(collector::kProcess) != nullptr,
                  .lists_connections = gathered.lists_connections};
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
    if (outcome.served && gathered.selected.contains(spec)) add_report(*outcome.served, view);
  }
  const ViewScope scope = scope_of(device, gathered);
  device.store->settle(scope);
  device.store->add_to(view, scope);
  acquit_queue_buffers(view);
  if (view.counter_sets && gathered.selected.contains(find_collector(collector::kProcess)) &&
      scope.describes_processes) {
    view.traffic_by_workload = device.store->book_traffic(view, traffic_in_sets);
  }
  std::ranges::sort(view.uses, {}, rank_of);
  std::ranges::sort(view.ports, {}, &PortView::number);
  return view;
}

void add_peers_of_qps(const Gathered& gathered, std::vector<Incident>& incidents) {
  for (Incident& incident : incidents) {
    for (const Target& device : gathered.devices) {
      if (incident.of == Incident::Of::qp && device.device.name == incident.device)
        incident.peer = device.store->peer_of(incident.number, incident.owner.id.pid);
    }
  }
}

}  // namespace

HostView assemble(const Gathered& gathered, const Settings& settings, TraceLog& trace,
                  HostView view) {
  view.found_devices = gathered.host.served(collector::kDevices) != nullptr;
  add_health(gathered.host, gathered.selected, view);
  for (const auto& [spec, outcome] : gathered.host.outcomes) {
    if (outcome.served) add_report(*outcome.served, view);
  }
  std::map<std::uint32_t, std::string> names;
  for (const Target& device : gathered.devices) {
    if (const auto& described = device.device.nldev) {
      names[described->index] = device.device.name;
      device.store->note_peers(trace.take_connected(described->index));
    }
    add_health(device, gathered.selected, view);
    view.devices.push_back(view_of(device, gathered));
  }
  // mlx5_2 comes before mlx5_10.
  std::ranges::sort(view.devices, [](const DeviceView& left, const DeviceView& right) {
    return ::strverscmp(left.name.c_str(), right.name.c_str()) < 0;
  });
  if (gathered.selected.contains(find_collector(collector::kTrace)))
    view.trace = trace.view(names, settings.wants_device);
  if (view.trace) add_peers_of_qps(gathered, view.trace->incidents);
  view.is_whole = gathered.selected == gathered.enabled;
  for (const CollectorSpec* spec : default_collectors()) {
    const bool is_about_the_host = spec != find_collector(collector::kSelf);
    if (is_about_the_host && !gathered.enabled.contains(spec))
      view.collectors_off.push_back(spec->name);
  }
  view.workloads = workloads_of(view.ranked_holders());
  return view;
}

}  // namespace rdma
