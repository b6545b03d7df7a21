#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

// A bond is compared link by link. A virtual function or a plane has only a part of its parent's
// rate.
std::optional<double> comparable_rate(const DevicePort& one) {
  const auto& info = one.device.info;
  if (!one.port.is_active() || !one.port.bytes_per_second || !info || !info->parent.empty())
    return std::nullopt;
  return *one.port.bytes_per_second /
         static_cast<double>(std::max<std::size_t>(one.port.bonded_links.value_or(1), 1));
}

auto model_of(const DevicePort& one) {
  return std::tuple(one.port.link_layer, one.device.info->driver, one.device.info->board_id);
}

void find_slow_ports(Inquiry& inquiry) {
  const std::vector<DevicePort> ports = ports_of(inquiry.view);
  std::map<decltype(model_of(ports[0])), double> fastest;
  for (const DevicePort& one : ports) {
    if (const auto rate = comparable_rate(one))
      fastest[model_of(one)] = std::max(fastest[model_of(one)], *rate);
  }
  for (const DevicePort& one : ports) {
    const auto rate = comparable_rate(one);
    if (!rate) continue;
    const double best = fastest.at(model_of(one));
    if (*rate >= inquiry.threshold * best) continue;
    About about = one.about();
    std::tie(about[Part::link_layer], about[Part::driver], about[Part::board_id]) = model_of(one);
    inquiry.report(
        std::move(about), *rate / best,
        fmt::format("{} runs at {} of the rate of the host's fastest such port.", one.name(),
                    format_share(*rate / best)),
        fmt::format("It has {:g} Gb/s a link, and that one {:g}.", *rate * 8e-9, best * 8e-9));
  }
}

void find_degraded_bonds(Inquiry& inquiry) {
  for (const DevicePort& one : ports_of(inquiry.view)) {
    const PortView& port = one.port;
    if (!port.is_active() || !port.bonded_links_up || port.bonded_links_up >= port.bonded_links)
      continue;
    const auto down = static_cast<double>(*port.bonded_links - *port.bonded_links_up);
    inquiry.report(one.about(), down,
                   fmt::format("{} has lost {} of its bond.", one.name(), counted(down, "link")),
                   fmt::format("Of the {} links of {}, {} are up.", *port.bonded_links, port.netdev,
                               *port.bonded_links_up));
  }
}

}  // namespace

FindingKinds kinds_of_port_rates() {
  return {
      {.name = "port_slow",
       .severity = Severity::warning,
       .find = find_slow_ports,
       .threshold = {Threshold::Unit::share, 1, "of the fastest rate"},
       .meaning = "A port has a lower rate than another active one of the host with the same "
                  "adapter model and link layer. A bond counts by its mean for each link.",
       .fix = "Look for a lost lane or link, or a wrong switch setting. If the cabling is meant "
              "so, use --finding.disable port_slow.",
       .commands = "grep . /sys/class/infiniband/*/ports/*/rate",
       .alert = {"ports", "15m", "An RDMA port has a lower rate than its siblings.",
                 joined(kPortOnHost,
                        " runs at {{ $value | humanizePercentage }} of the rate of the host's "
                        "fastest such port.")}},
      {.name = "bond_degraded",
       .severity = Severity::warning,
       .find = find_degraded_bonds,
       .meaning = "A bond that spreads its traffic has a link down, and so less bandwidth.",
       .fix = "Check that link's cable and switch port.",
       .commands = "grep -E 'Slave Interface|MII Status' /proc/net/bonding/*",
       .alert = {"ports", "15m", "A bonded RDMA port has lost a link.",
                 joined(kPortOnHost, " has links that are down: {{ $value }}.")}},
  };
}

}  // namespace rdma
