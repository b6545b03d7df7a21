#include "findings/like_ports.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

constexpr Duration kDay = std::chrono::hours(24);
constexpr Duration kFlappingWindow = std::chrono::minutes(30);
constexpr Duration kUnstableWindow = std::chrono::hours(12);
constexpr double kManyFalls = 3;
constexpr std::uint32_t kInit = 2;
constexpr std::uint32_t kArmed = 3;

// By name, which stays through a reload of the driver. A port that has fallen is not forgotten,
// unless it has been switched off for a day.
bool was_active(Inquiry& inquiry, const DevicePort& one) {
  const HistoryKey key = HistoryKey().with("active", one.device.name, one.port.number);
  const bool is_missed = !one.port.is_switched_off && inquiry.history.has_held(key, false, kDay);
  return inquiry.history.has_held(key, one.port.is_active() || is_missed, kDay);
}

std::string states_of(const PortView& port) {
  return "Its state is " + nldev::port_state_name(port.state) +
         (port.physical_state
              ? ", and its physical state " + nldev::physical_state_name(port.physical_state)
              : "") +
         ".";
}

void find_fallen_ports(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    if (!was_active(inquiry, one) || one.port.is_active()) continue;
    const std::string largest = largest_workload(inquiry.view, one.device.name, kQp.name);
    inquiry.report(
        one.about(), 1, one.name() + " is no longer active.",
        states_of(one.port) + (largest.empty() ? "" : " Of the device's QPs," + largest));
  }
}

void find_unconfigured_ports(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    const std::uint32_t state = *one.port.state;
    if (was_active(inquiry, one) || (state != kInit && state != kArmed)) continue;
    inquiry.report(one.about(), 1, one.name() + " has a link, but has not become active.",
                   states_of(one.port));
  }
}

void find_ports_never_up(Inquiry& inquiry) {
  const auto has_link = [](const DevicePort& one) {
    return one.port.is_switched_off ? std::nullopt : std::optional(one.port.state >= kInit);
  };
  for (const OddPort& odd : odd_ones_out(physical_ports(inquiry), has_link)) {
    if (was_active(inquiry, odd.port)) continue;
    inquiry.report(odd.port.about(), 1, odd.port.name() + " has no link, unlike its siblings.",
                   states_of(odd.port.port) + " " + odd.evidence("have one"));
  }
}

// The counters see a fall that is over before the next scrape. They overlap, so the highest counts.
double falls_of(Inquiry& inquiry, const DevicePort& one, Duration window) {
  const HistoryKey key = inquiry.key(one.device.name, one.port.number, whole_seconds(Time(window)));
  History& history = inquiry.history;
  double falls = history.rise(key, one.port.is_active() ? 0 : 1, window);
  // On Ethernet, the standard link_downed often stays at 0.
  bool has_counter = one.port.link_layer == "InfiniBand";
  for (const Counter& counter : one.device.counters) {
    if (counter.event != Meaning::link_down || counter.port != one.port.number) continue;
    const HistoryKey own =
        key.with(counter.name, counter.netdev, static_cast<std::uint64_t>(counter.source));
    falls = std::max(falls, history.rise(own, counter.value, window));
    has_counter = has_counter || counter.source != Counter::Source::port;
  }
  // mlx5 also drops the carrier, and not the link, for a change of its MTU or channels.
  if (const auto losses = one.port.carrier_losses;
      losses && !has_counter && !one.device.is_mlx5()) {
    falls = std::max(falls,
                     history.rise(key.with(one.port.netdev), static_cast<double>(*losses), window));
  }
  return falls;
}

void report_falls(Inquiry& inquiry, const DevicePort& one, double falls, const char* window) {
  if (falls < inquiry.threshold) return;
  inquiry.report(one.about(), falls,
                 fmt::format("{} went down {} in {}.", one.name(), counted(falls, "time"), window),
                 states_of(one.port));
}

void find_flapping_ports(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    report_falls(inquiry, one, falls_of(inquiry, one, kFlappingWindow), "30 minutes");
  }
}

void find_unstable_ports(Inquiry& inquiry) {
  for (const DevicePort& one : physical_ports(inquiry)) {
    const double falls = falls_of(inquiry, one, kUnstableWindow);
    const bool flaps = falls_of(inquiry, one, kFlappingWindow) >= kManyFalls;
    if (inquiry.history.has_held(inquiry.key(one.device.name, one.port.number), flaps,
                                 kUnstableWindow))
      continue;
    report_falls(inquiry, one, falls, "12 hours");
  }
}

}  // namespace

FindingKinds kinds_of_port_states() {
  const Threshold falls{Threshold::Unit::count, kManyFalls, "falls"};
  return {
      {.name = "port_down",
       .severity = Severity::critical,
       .find = find_fallen_ports,
       .meaning = "A port that was active is not now. This stands for as long as the port is down, "
                  "or for a day if an administrator has switched it off. Virtual functions, "
                  "subfunctions and representors are exempt, here and from flapping, since they go "
                  "down with their pods. Their parent's port tells of the link; where the parent "
                  "has no RDMA device, watch its network interface instead. Only the alert knows "
                  "of a port that was last active before a reboot.",
       .fix = "For DOWN, check the cable, the switch and the network device. For INIT, check the "
              "subnet manager.",
       .commands = "rdma link show $DEV/$PORT\ndmesg | tail -n 50",
       .alert =
           {"ports", "2m", "An RDMA port that was active is down.",
            joined(
                kPortOnHost, " is no longer active.{{ range printf ",
                R"x("topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource='qp'})" )x",
                "$labels.job $labels.instance $labels.device | query }} {{ .Labels.workload }} has "
                "the most QPs on the device.{{ end }}"),
            "rdma_port:down_since_restart"}},
      {.name = "port_not_configured",
       .severity = Severity::warning,
       .find = find_unconfigured_ports,
       .meaning = "The port is in INIT or ARMED, and has not been seen active. The cable works, "
                  "but no subnet manager has configured the port.",
       .fix = "Check that a subnet manager runs on this fabric, and that it admits the host.",
       .commands = "sminfo -C $DEV -P $PORT",
       .alert = {"ports", "15m",
                 "An RDMA port has a link, but no subnet manager has configured it.",
                 joined(kPortOnHost, " has a link, but has not become active."), "", Bridge::none,
                 "on (job, instance, device, port) rdma_port:down_since_restart"}},
      {.name = "port_never_up",
       .severity = Severity::warning,
       .find = find_ports_never_up,
       .meaning =
           "The port has not been seen with a link, though most like ports of the host have one. "
           "Ports in the same place on like cards are compared, so it is no finding if each card's "
           "second port is unused.",
       .fix = "Check the cable and the switch. If the port is not meant to be used, switch it off "
              "with ip link or ibportstate.",
       .commands = "rdma link show",
       .alert = {"ports", "15m", "An RDMA port has no link, unlike its siblings.",
                 joined(kPortOnHost, " has no link, unlike its siblings."), "", Bridge::none,
                 "on (job, instance, device, port) rdma_port:down_since_restart"}},
      {.name = "port_flapping",
       .severity = Severity::warning,
       .find = find_flapping_ports,
       .threshold = falls,
       .meaning = "The port went down several times in 30 minutes, by its state, its counters or "
                  "its network device's carrier.",
       .fix = "Drain the node, and reseat or replace the cable or transceiver.",
       .commands = "dmesg | grep -iE 'link (is )?(up|down)|cable|module' | tail",
       .alert = {"ports", "", "An RDMA port keeps going down.",
                 joined(kPortOnHost, " went down {{ $value }} times in 30 minutes."), "",
                 Bridge::minutes}},
      {.name = "port_unstable",
       .severity = Severity::warning,
       .find = find_unstable_ports,
       .threshold = falls,
       .meaning = "The port went down several times in 12 hours, but never three times in 30 "
                  "minutes. Each fall can end a job.",
       .fix = "Unless the switch was being worked on, reseat or replace the cable or transceiver.",
       .commands = "dmesg -T | grep -iE 'link (is )?(up|down)' | tail",
       .alert = {"ports", "15m", "An RDMA port goes down every few hours.",
                 joined(kPortOnHost, " went down {{ $value }} times in 12 hours."), "",
                 Bridge::minutes}},
  };
}

}  // namespace rdma
