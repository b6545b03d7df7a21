#include "collectors/registry.hpp"

#include <algorithm>
#include <array>

namespace rdma {
namespace {

// The collector of one kind of object. Choose Lane::adapter if reading it can reach firmware.
template <const nldev::Table& kTable>
constexpr CollectorSpec table(Lane lane, Role role, std::string_view description,
                              Reuse reuse = Reuse::never) {
  const Commands commands = lane == Lane::adapter ? Commands::end_at_an_error : Commands::none;
  const auto make = [] { return make_table_collector(kTable); };
  return {kTable.name, Stage::tables, lane, role, true, make, description, commands, reuse};
}

}  // namespace

std::span<const CollectorSpec> all_collectors() {
  using namespace nldev;
  static constexpr auto kCollectors = std::to_array<CollectorSpec>({
      {collector::kDevices, Stage::discovery, Lane::totals, Role::none, false,
       make_devices_collector, "The devices of nldev and sysfs"},
      {collector::kNetns, Stage::discovery, Lane::kernel, Role::none, false, make_netns_collector,
       "The devices of other network namespaces, with --netns.all"},
      {collector::kTrace, Stage::events, Lane::totals, Role::none, false, make_trace_collector,
       "Failed calls, creations and their call sites, with --trace"},
      {collector::kSummary, Stage::totals, Lane::totals, Role::none, true, make_summary_collector,
       "Each device's object counts and ceilings"},
      {collector::kLimits, Stage::before_tables, Lane::adapter, Role::none, true,
       make_limits_collector, "Each device's advertised limits", Commands::go_on_after_errors},
      {collector::kInfo, Stage::tables, Lane::kernel, Role::none, false, make_info_collector,
       "Each device's identity"},
      table<kCtxTable>(Lane::kernel, Role::links_owners, "Verbs contexts by owner"),
      table<kPdTable>(Lane::kernel, Role::links_owners, "Protection domains by owner"),
      table<kCqTable>(Lane::kernel, Role::finds_owners, "Completion queues by owner"),
      table<kQpTable>(Lane::adapter, Role::finds_owners, "Queue pairs by owner, type and state",
                      Reuse::with_counter_sets),
      table<kMrTable>(Lane::kernel, Role::finds_owners, "Memory regions by owner and age"),
      table<kSrqTable>(Lane::kernel, Role::finds_owners, "Shared receive queues by owner"),
      table<kCmIdTable>(Lane::kernel, Role::links_owners,
                        "Connection identifiers by owner and state"),
      {kUntracked, Stage::tables, Lane::kernel, Role::finds_owners, true, make_untracked_collector,
       "Objects that nldev does not list, by owner, with --trace"},
      {"frmr_pools", Stage::tables, Lane::kernel, Role::none, true, make_frmr_pools_collector,
       "Memory keys that the kernel keeps for fast registration"},
      {collector::kPorts, Stage::tables, Lane::adapter, Role::none, false, make_ports_collector,
       "Port states and rates", Commands::end_at_an_error},
      {"pcie", Stage::tables, Lane::adapter, Role::none, false, make_pcie_collector,
       "Each adapter's PCIe links, their errors, its NUMA node and its firmware's health"},
      {collector::kPortCounters, Stage::tables, Lane::adapter, Role::none, false,
       make_port_counters_collector, "InfiniBand performance counters", Commands::end_at_an_error,
       Reuse::always},
      {collector::kHwCounters, Stage::before_tables, Lane::adapter, Role::none, false,
       make_hw_counters_collector, "The driver's port and device counters",
       Commands::go_on_after_errors, Reuse::with_counter_sets},
      {collector::kNetdev, Stage::tables, Lane::adapter, Role::none, false, make_netdev_collector,
       "Congestion statistics of each port's network device", Commands::go_on_after_errors,
       Reuse::always},
      {kCounterSets, Stage::tables, Lane::adapter, Role::finds_owners, true,
       make_qp_counters_collector, "QP counter sets by owner", Commands::go_on_after_errors,
       Reuse::always},
      {collector::kProcess, Stage::processes, Lane::kernel, Role::describes_owners, false,
       make_process_collector, "Each owner's job, pod, pinned memory and memlock limit"},
      {collector::kCgroup, Stage::processes, Lane::kernel, Role::describes_owners, false,
       make_cgroup_collector, "Use and limits of the owners' RDMA cgroups"},
      {collector::kOsLimits, Stage::processes, Lane::kernel, Role::describes_owners, false,
       make_os_limits_collector,
       "The owners' use of memory, mappings and open files, and the limits"},
      {"pci_bus", Stage::processes, Lane::kernel, Role::none, false, make_pci_bus_collector,
       "Adapters that have no RDMA device, and the paths to GPUs"},
      {collector::kSelf, Stage::processes, Lane::totals, Role::none, false, make_self_collector,
       "The exporter's own CPU, memory and descriptors"},
  });
  return kCollectors;
}

const CollectorSpec* find_collector(std::string_view name) {
  for (const CollectorSpec& spec : all_collectors()) {
    if (spec.name == name) return &spec;
  }
  return nullptr;
}

CollectorSet default_collectors() {
  CollectorSet collectors;
  for (const CollectorSpec& spec : all_collectors()) {
    if (spec.name != collector::kNetns && !spec.needs_tracing()) collectors.insert(&spec);
  }
  return collectors;
}

CollectorSet tracing_collectors() {
  return {find_collector(collector::kTrace), find_collector(kUntracked)};
}

CollectorSet with_prerequisites(CollectorSet selected, const CollectorSet& enabled) {
  const auto has = [&](const auto& test) { return std::ranges::any_of(selected, test); };
  const auto finds_owners = std::mem_fn(&CollectorSpec::finds_owners);
  if (has([](auto* spec) { return spec->role == Role::describes_owners; }) && !has(finds_owners)) {
    std::ranges::copy_if(enabled, std::inserter(selected, selected.end()), finds_owners);
  }
  if (has(std::mem_fn(&CollectorSpec::needs_nldev)))
    selected.insert(find_collector(collector::kSummary));
  const CollectorSpec* const trace = find_collector(collector::kTrace);
  if (has(finds_owners) && enabled.contains(trace)) selected.insert(trace);
  return selected;
}

bool may_run_when_wanted(const CollectorSpec& spec, const CollectorSet& enabled) {
  return spec.role == Role::links_owners || enabled.contains(&spec);
}

}  // namespace rdma
