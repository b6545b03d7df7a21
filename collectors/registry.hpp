#pragma once

#include "collectors/collector.hpp"
#include "netlink/resources.hpp"

namespace rdma {

// A scrape runs these in order, since each needs what the ones before it found.
enum class Stage {
  discovery,  // the host
  events,     // the host; before the tables, whose walks then find the objects that it saw born
  totals,
  // The limits briefly open a context that must not be counted, and the driver's counters tell
  // whether QPs have failed.
  before_tables,
  tables,
  processes,  // the host
};

// What a collector can block on. Each lane has its own threads.
enum class Lane { totals, kernel, adapter };

// Whether a collector's calls send firmware commands, and what the kernel does when one fails.
enum class Commands { none, end_at_an_error, go_on_after_errors };

// Whether a request for findings takes a recent scrape's result, to spare the firmware. The
// driver's counters tell of fatal errors, and are cheap unless the device has counter sets. Without
// fresh ones every QP would be read, so the two go together.
enum class Reuse { never, always, with_counter_sets };

// What a collector has to do with the owners of objects.
enum class Role {
  none,
  finds_owners,
  links_owners,  // also finds them, and runs even when switched off if another table wants it
  describes_owners,
};

struct CollectorSpec {
  std::string_view name;
  Stage stage;
  Lane lane;
  Role role;
  bool needs_nldev;
  std::unique_ptr<Collector> (*make)();
  std::string_view description;
  Commands commands = Commands::none;
  Reuse reuse = Reuse::never;

  bool is_per_device() const { return stage >= Stage::totals && stage < Stage::processes; }
  // Discovery has no switch: it always runs, and --netns.all widens it.
  bool is_optional() const { return stage != Stage::discovery; }
  // These have no switch of their own: --trace switches them on.
  bool needs_tracing() const { return stage == Stage::events || name == kUntracked; }
  bool finds_owners() const { return role == Role::finds_owners || role == Role::links_owners; }
};

using CollectorSet = std::set<const CollectorSpec*>;

// The one list behind flags, scheduling, health metrics and docs.
std::span<const CollectorSpec> all_collectors();
const CollectorSpec* find_collector(std::string_view name);
// Every collector but `netns` and those that need tracing.
CollectorSet default_collectors();
CollectorSet tracing_collectors();
// Adds the collectors that the selected ones cannot work without.
CollectorSet with_prerequisites(CollectorSet selected, const CollectorSet& enabled);
// Whether a collector may run because another one's report wants it.
bool may_run_when_wanted(const CollectorSpec& spec, const CollectorSet& enabled);

std::unique_ptr<Collector> make_devices_collector();
std::unique_ptr<Collector> make_netns_collector();
std::unique_ptr<Collector> make_summary_collector();
std::unique_ptr<Collector> make_limits_collector();
std::unique_ptr<Collector> make_info_collector();
std::unique_ptr<Collector> make_pcie_collector();
std::unique_ptr<Collector> make_pci_bus_collector();
std::unique_ptr<Collector> make_frmr_pools_collector();
std::unique_ptr<Collector> make_table_collector(const nldev::Table& table);
std::unique_ptr<Collector> make_ports_collector();
std::unique_ptr<Collector> make_port_counters_collector();
std::unique_ptr<Collector> make_hw_counters_collector();
std::unique_ptr<Collector> make_netdev_collector();
std::unique_ptr<Collector> make_qp_counters_collector();
std::unique_ptr<Collector> make_process_collector();
std::unique_ptr<Collector> make_cgroup_collector();
std::unique_ptr<Collector> make_os_limits_collector();
std::unique_ptr<Collector> make_trace_collector();
std::unique_ptr<Collector> make_untracked_collector();
std::unique_ptr<Collector> make_self_collector();

}  // namespace rdma
