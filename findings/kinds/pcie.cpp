#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr Duration kPcieErrorWindow = std::chrono::minutes(30);

// So that an adapter in an older slot is no trouble.
std::optional<double> lesser_end(std::optional<double> adapter, std::optional<double> slot) {
  return adapter && slot ? std::min(adapter, slot) : std::max(adapter, slot);
}

void find_degraded_links(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    // An idle adapter may slow its link to save power.
    const auto is_in_use = [](const PortView& port) {
      return port.is_active() && !port.is_representor;
    };
    if (!device.pcie || std::ranges::none_of(device.ports, is_in_use)) continue;
    const PcieLink& link = *device.pcie;
    const auto lanes = lesser_end(link.adapter_max.lanes, link.slot_max.lanes);
    const auto speed =
        lesser_end(link.adapter_max.transfers_per_second, link.slot_max.transfers_per_second);
    if (lanes <= 0.0 || speed <= 0.0 || !link.current.lanes || !link.current.transfers_per_second)
      continue;
    const double share =
        *link.current.lanes / *lanes * (*link.current.transfers_per_second / *speed);
    if (share >= inquiry.threshold) continue;
    inquiry.report(
        {{Part::device, device.name}}, share,
        fmt::format(
            "The PCIe link of {} has {} of the bandwidth that the adapter and its slot allow.",
            device.name, format_share(share)),
        fmt::format("It has {:g} lanes at {:g} GT/s, and could have {:g} at {:g} GT/s.",
                    *link.current.lanes, *link.current.transfers_per_second / 1e9, *lanes,
                    *speed / 1e9));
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
           "`rdma_pcie_max_transfers_per_second` show both ends. Only the adapter's own link is "
           "read, and not those above a PCIe switch, which `lspci -vv` shows.",
       .fix = "Reseat the adapter, and check the riser and the BIOS's settings.",
       .commands = "grep . /sys/class/infiniband/$DEV/device/{current,max}_link_{speed,width}",
       .alert = {"ports", "15m", "An adapter's PCIe link is narrower or slower than it can be.",
                 "The PCIe link of {{ $labels.device }} on {{ $labels.instance }} has {{ $value | "
                 "humanizePercentage }} of the bandwidth that the adapter and its slot allow."}},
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
