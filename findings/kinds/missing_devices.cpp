#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr std::uint64_t kSecondsExpected = 86400;
// Bounds what devices that come and go can make the exporter remember.
constexpr std::size_t kMaxKnownDevices = 4096;

std::string_view card_of(std::string_view pci_address) {
  return pci_address.substr(0, pci_address.rfind('.'));
}

bool is_bond(const DeviceView& device) {
  return device.name.find("bond") != std::string::npos ||
         std::ranges::any_of(device.ports,
                             [](const PortView& port) { return port.bonded_links.has_value(); });
}

// Names shift when an adapter is lost. So one with a PCI address is still there if it has kept two
// of name, address and GUID, or has become part of a bond on its card.
bool is_same_device(const KnownDevice& known, const DeviceView& device) {
  const bool has_name = known.name == device.name;
  const DeviceInfo info = device.info.value_or(DeviceInfo());
  const bool has_guid = !known.node_guid.empty() && known.node_guid == info.node_guid;
  if (known.pci_address.empty() || info.pci_address.empty()) return has_name || has_guid;
  const bool has_address = known.pci_address == info.pci_address;
  return (has_name && has_guid) || (has_address && (has_name || has_guid)) ||
         (is_bond(device) && card_of(known.pci_address) == card_of(info.pci_address));
}

void find_missing_devices(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  if (!view.has_result(collector::kDevices, "")) return;
  std::vector<KnownDevice> known;
  for (const DeviceView& device : view.devices) {
    if (is_virtual(device, inquiry) || !device.info || !device.info->netns.empty()) continue;
    known.push_back(
        {device.name, device.info->node_guid, device.info->pci_address, inquiry.history.now()});
  }
  std::set<std::string> present;
  for (const KnownDevice& one : known) present.insert(one.name + " " + one.pci_address);
  for (KnownDevice& before : inquiry.history.devices()) {
    const std::uint64_t seconds = inquiry.history.now() - before.last_seen;
    if (present.contains(before.name + " " + before.pci_address) || seconds > kSecondsExpected ||
        known.size() >= kMaxKnownDevices)
      continue;
    const auto is_handed_over = [&](const PciFunction& one) {
      return one.address == before.pci_address && one.is_handed_over();
    };
    if (std::ranges::any_of(view.pci.functions, is_handed_over)) {
      before.last_seen = inquiry.history.now();
      known.push_back(std::move(before));
      continue;
    }
    const auto now =
        std::ranges::find_if(view.devices, std::bind_front(is_same_device, std::cref(before)));
    if (now == view.devices.end()) {
      inquiry.report(
          {{Part::device, before.name}}, 1, "The device " + before.name + " has disappeared.",
          fmt::format("It was last seen {} ago{}.", format_duration(static_cast<double>(seconds)),
                      before.pci_address.empty() ? "" : ", at " + before.pci_address));
    }
    // One that cannot be described just now is still expected.
    if (now == view.devices.end() || !now->info) known.push_back(std::move(before));
  }
  inquiry.history.devices() = std::move(known);
}

void find_dead_functions(Inquiry& inquiry) {
  for (const PciFunction& function : inquiry.view.pci.functions) {
    if (!function.is_dead()) continue;
    inquiry.report({{Part::pci_address, function.address}}, 1,
                   "The adapter at " + function.address + " has no RDMA device.",
                   function.driver.empty() ? "No driver is bound to it."
                                           : function.driver + " is bound to it.");
  }
}

}  // namespace

FindingKinds kinds_of_missing_devices() {
  return {
      {.name = "device_missing",
       .severity = Severity::critical,
       .find = find_missing_devices,
       .meaning = "A device that was seen in the last day has gone. Virtual functions and "
                  "subfunctions are exempt, and so is a device that was only renamed, has joined a "
                  "bond, or was handed to a pod or a guest. Only the alert knows of one that was "
                  "lost in a reboot; its old name may then have passed to another adapter.",
       .fix = "Look for a firmware or PCIe fault. After a planned removal, silence the alert "
              "for a day; --device.exclude ends the finding.",
       .commands = "rdma dev show\ndmesg | grep -iE 'aer|firmware|infiniband' | tail",
       .alert = {"ports", "5m", "An RDMA device has disappeared.",
                 "{{ $labels.instance }} no longer has {{ $labels.device }}.",
                 "rdma_device:missing_since_restart"}},
      {.name = "adapter_without_device",
       .severity = Severity::warning,
       .find = find_dead_functions,
       .meaning = "A function on the PCI bus should have an RDMA device, and has none: either it "
                  "has no network device, or the RDMA driver has bound to its like and not to it. "
                  "This is how a failed probe and dead firmware look. One that is in a pod's "
                  "namespace, or bound to vfio-pci or the like, is exempt.",
       .fix = "Read what the driver has logged, and reset the adapter or the host.",
       .commands = "lspci -k -s $PCI_ADDRESS\ndmesg | grep $PCI_ADDRESS | tail",
       .alert = {"ports", "15m", "An adapter on the PCI bus has no RDMA device.",
                 "The adapter at {{ $labels.pci_address }} on {{ $labels.instance }} has no "
                 "RDMA device."}}};
}

}  // namespace rdma
