#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

std::string link_name(const DeviceView& device, std::uint32_t port) {
  return fmt::format("{}/{}", device.name, port);
}

// These are offers, and no finding depends on what they would give.
void advise(Inquiry& inquiry, const DeviceView& device, std::uint32_t port, BlindSpot advice) {
  advice.seen = link_name(device, port) + advice.seen;
  inquiry
      .report_blind_spot({{Part::device, device.name}, {Part::port, std::to_string(port)}},
                         std::move(advice))
      .is_advice = true;
}

void find_risks_to_ucx(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const auto& [port, mode] : device.counter_modes) {
      if (!device.is_mlx5() || !mode.is_automatic) continue;
      advise(inquiry, device, port,
             {.seen = " binds QPs to counter sets, which can break UCX 1.14 and later",
              .hides = "UCX may fail to create QPs, or its traffic be counted for another process",
              .fix = "give UCX jobs UCX_IB_COUNTER_SET_ID, with the id that UCX_LOG_LEVEL=debug "
                     "prints while the mode is off; or run: rdma statistic qp set link " +
                     link_name(device, port) + " auto off"});
      inquiry.found.back().evidence = inquiry.found.back().hides + ".";
    }
  }
}

// Netlink does not tell whether a driver has counter sets, until they are in use.
void find_shared_counters(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const auto& [port, mode] : device.counter_modes) {
      if (mode.groups_by_pid || (!mode.is_automatic && !device.is_mlx5())) continue;
      advise(
          inquiry, device, port,
          {.seen = joined(" does not count by process",
                          device.is_mlx5()
                              ? "; UCX 1.14 and later need UCX_IB_COUNTER_SET_ID once it does"
                              : ""),
           .hides = "rdma_process_hw_stat_total",
           .fix = "rdma statistic qp set link " + link_name(device, port) + " auto type,pid on"});
    }
  }
}

void find_optional_counters(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    std::map<std::uint32_t, std::set<std::string>> off;  // by port
    for (const Counter& counter : device.counters) {
      if (counter.type == Counter::Type::is_enabled && counter.value == 0)
        off[counter.port.value_or(0)].insert(counter.name);
    }
    for (const auto& [port, names] : off) {
      advise(inquiry, device, port,
             {.seen = " has optional counters that are off",
              .hides = "their values",
              .fix = fmt::format("rdma statistic set link {} optional-counters {}",
                                 link_name(device, port), fmt::join(names, ","))});
    }
  }
}

}  // namespace

FindingKinds kinds_of_counter_modes() {
  return {
      {.name = "ucx_counter_sets",
       .find = find_risks_to_ucx,
       .meaning = "An mlx5 port binds QPs to counter sets, which can break UCX 1.14 and later.",
       .fix = "give UCX jobs UCX_IB_COUNTER_SET_ID, or switch the mode off",
       .topic = "UCX"},
      {.name = "no_counters_by_process",
       .find = find_shared_counters,
       .meaning = "A port could count each process's errors apart, and does not.",
       .fix = "rdma statistic qp set link $DEV/$PORT auto type,pid on",
       .topic = "counter mode"},
      {.name = "optional_counters_off",
       .find = find_optional_counters,
       .meaning = "A port has counters that an administrator can switch on.",
       .fix = "rdma statistic set link $DEV/$PORT optional-counters NAME,...",
       .topic = "counter mode"},
  };
}

}  // namespace rdma
