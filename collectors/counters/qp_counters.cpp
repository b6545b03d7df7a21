#include <set>

#include "collectors/counters/vendors.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"
#include "netlink/statistics.hpp"

namespace rdma {
namespace {

// mlx5 lists the congestion counters in each set, but counts them only for the port.
bool is_counted_by_set(std::string_view name) {
  return meaning_of(CounterGroup::hw, name) != Meaning::level && name != "rp_cnp_ignored" &&
         name != "rp_cnp_handled" && name != "np_cnp_sent" &&
         name != "np_ecn_marked_roce_packets" && name != "rx_icrc_encapsulated";
}

// Reads all sets with one dump in a pass, since each set costs a firmware command.
Result<Report> collect_counter_sets(const Context& context,
                                    const std::map<std::uint32_t, CounterMode>& modes,
                                    bool& has_sets) {
  const std::uint32_t device = context.device.nldev->index;
  auto dumped = nldev::dump_counter_sets(context.host, device);
  if (!dumped) return fail(dumped.error());
  has_sets = !dumped->empty();

  const auto groups_by_pid = [&](std::uint32_t port) {
    return modes.contains(port) && modes.at(port).groups_by_pid;
  };
  std::set<std::uint32_t> ids;
  std::set<OwnerId> processes = context.store->processes();
  std::vector<OwnedSet> sets;
  for (CounterSet& set : *dumped) {
    if (!ids.insert(set.id).second) continue;
    const OwnerRef creator = set.thread ? context.proc.process_of_thread(*set.thread) : nullptr;
    if (creator) processes.insert(creator->id);
    const bool is_of_one_thread =
        !creator && set.mode == RDMA_COUNTER_MODE_AUTO && groups_by_pid(set.port);
    sets.push_back({std::move(set), creator ? creator->id : OwnerId(), is_of_one_thread});
  }
  return context.proc.refresh(processes, context.processes).map([&] {
    return Report{.found = modes,
                  .wanted = context.store->take_counter_sets(std::move(sets), is_counted_by_set)};
  });
}

class CounterSetsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    std::map<std::uint32_t, CounterMode> modes;
    for (const std::uint32_t port : context.device.ports) {
      const auto mode = nldev::get_counter_mode(context.host, context.device.nldev->index, port);
      if (mode) modes[port] = *mode;
    }
    if (has_sets_ ||
        std::ranges::any_of(modes, [](auto& one) { return one.second.is_automatic; })) {
      if (const auto given = check_counters_are_given(context); !given) return fail(given.error());
      // The dump goes on after a set's command has timed out, and this file ends at its first.
      Report ignored;
      files_.text(context.host, files_.open(context),
                  context.device.port_file(1, "hw_counters/out_of_sequence"), ignored);
    }
    return collect_counter_sets(context, modes, has_sets_);
  }

 private:
  bool has_sets_ = false;
  DriverFiles files_;
};

}  // namespace

std::unique_ptr<Collector> make_qp_counters_collector() {
  return std::make_unique<CounterSetsCollector>();
}

}  // namespace rdma
