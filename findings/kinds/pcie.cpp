#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr Duration kPcieErrorWindow = std::chrono::minutes(30);

std::string shapes_in_words(const PcieLink::Shape& current, const PcieLink::Shape& best) {
  return fmt::format("has {:g} lanes at {:g} GT/s, and could have {:g} at {:g} GT/s.",
                     *current.lanes, *current.transfers_per_second / 1e9, *best.lanes,
                     *best.transfers_per_second / 1e9);
}

// A link above a switch counts only as far as it holds this adapter back.
void judge_path(Inquiry& inquiry, const DeviceView& device) {
  const PcieLink& link = *device.pcie;
  const PcieLink::Shape best = lesser_of(link.adapter_max, link.slot_max);
  if (!link.current.bandwidth() || best.bandwidth() <= 0.0) return;
  double share = *link.current.bandwidth() / *best.bandwidth();
  std::string evidence = "It " + shapes_in_words(link.current, best);
  double possible = *best.bandwidth();
  for (const PcieLink::Uplink& one : link.uplinks)
    possible = std::min(possible, *one.best.bandwidth());
  for (const PcieLink::Uplink& one : link.uplinks) {
    if (*one.current.bandwidth() / possible >= share) continue;
    share = *one.current.bandwidth() / possible;
    evidence =
        "The link above the switch " + one.address + " " + shapes_in_words(one.current, one.best);
  }
  if (share >= inquiry.threshold) return;
  inquiry.report({{Part::device, device.name}}, share,
                 fmt::format("The PCIe path of {} has {} of the bandwidth that its ends allow.",
                             device.name, format_share(share)),
                 evidence);
}

void find_degraded_links(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    // An idle adapter may slow its link to save power.
    const auto is_in_use = [](const PortView& port) {
      return port.is_active() && !port.is_representor;
    };
    if (device.pcie && std::ranges::any_of(device.ports, is_in_use)) judge_path(inquiry, device);
  }
}

void find_pcie_errors(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    if (!device.pcie) continue;
    double errors = 0;
    std::vector<std::string> parts;
    for (const auto& [severity, total] : device.pcie->errors) {
      const double risen =
          inquiry.history.rise(inquiry.key(device.name, severity), total, kPcieErrorWindow);
      if (risen <= (severity == "correctable" ? inquiry.threshold : 0)) continue;
      errors += risen;
      parts.push_back(fmt::format("{:.0f} {}", risen, severity));
    }
    if (errors == 0) continue;
    inquiry.report({{Part::device, device.name}}, errors,
                   fmt::format("{} has reported {} in 30 minutes.", device.name,
                               counted(errors, "PCIe error")),
                   fmt::format("By severity: {}.", fmt::join(parts, ", ")));
  }
}

}  // namespace

FindingKinds kinds_of_pcie() {
  return {
      {.name = "pcie_link_degraded",
       .severity = Severity::warning,
       .find = find_degraded_links,
       .threshold = {Threshold::Unit::share, 1, "of the bandwidth that both ends allow"},
       .meaning =
           "An adapter with an active port has fewer PCIe lanes, or slower ones, than both it and "
           "its slot allow. An adapter in a lesser slot is no finding; `rdma_pcie_max_lanes` and "
           "`rdma_pcie_max_transfers_per_second` show both ends. A link above a PCIe switch is "
           "judged alike, as far as it holds the adapter back; the evidence then names the switch.",
       .fix = "Reseat the adapter, and check the riser and the BIOS's settings.",
       .commands = "grep . /sys/class/infiniband/$DEV/device/{current,max}_link_{speed,width}",
       .alert = {"ports", "15m", "An adapter's PCIe link is narrower or slower than it can be.",
                 "The PCIe path of {{ $labels.device }} on {{ $labels.instance }} has {{ $value | "
                 "humanizePercentage }} of the bandwidth that its ends allow."}},
      {.name = "pcie_errors",
       .severity = Severity::warning,
       .find = find_pcie_errors,
       .threshold = {Threshold::Unit::count, 300, "correctable errors"},
       .meaning = "In 30 minutes the adapter reported an uncorrectable PCIe error, or many "
                  "correctable ones.",
       .fix = "Drain the node and reseat the adapter.",
       .commands = "grep . /sys/class/infiniband/$DEV/device/aer_dev_*",
       .alert = {"ports", "2m", "An adapter reports PCIe errors.",
                 "{{ $labels.device }} on {{ $labels.instance }} has reported {{ $value | humanize "
                 "}} PCIe errors in 30 minutes.",
                 "", Bridge::minutes}},
  };
}

}  // namespace rdma
