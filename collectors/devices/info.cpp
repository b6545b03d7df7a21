#include <fmt/core.h>

#include <filesystem>

#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

std::string format_guid(std::optional<std::uint64_t> guid) {
  if (!guid) return {};
  return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", *guid >> 48U, *guid >> 32U & 0xFFFFU,
                     *guid >> 16U & 0xFFFFU, *guid & 0xFFFFU);
}

std::string pci_address_of(Files& files, const Device& device) {
  std::string name = read_link_name(files, device.file("device"));
  if (is_pci_address(name)) return name;
  // A copy of sysfs may have the shortest link, which does not name the parent.
  if (name != "..") return "";
  const std::filesystem::path home = files.read_link(device.folder()).value_or("");
  const std::string parent = home.parent_path().parent_path().filename();
  return is_pci_address(parent) ? parent : "";
}

// The physical function's RDMA device, or its PCI address where it has none here.
std::string parent_of(Files& files, const Device& device) {
  if (device.nldev && !device.nldev->parent.empty()) return device.nldev->parent;
  if (device.adapter.empty()) return {};
  auto names = files.list_directory(device.file("device/physfn/infiniband"));
  // A subfunction is a folder of its physical function.
  if (!names && pci_address_of(files, device).empty()) {
    names = files.list_directory(device.file("device/../infiniband"));
  }
  return names && !names->empty() ? names->front() : device.adapter;
}

class InfoCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    const Device& device = context.device;
    Files& steady = steady_.of(context);
    const auto text = [&](std::string_view file) {
      return read_sysfs_text(steady, device.file(file));
    };
    // An update of the firmware, or a virtual function's new GUID, needs no new registration.
    const auto fresh_text = [&](std::string_view file) {
      return read_sysfs_text(open_.of(context), device.file(file));
    };
    const auto& described = device.nldev;
    const std::string board_id = text("board_id");
    const std::string vendor = board_id.empty() ? text("device/vendor") : "";
    return Report{.found = DeviceInfo{
                      described ? nldev::node_type_name(described->node_type)
                                : nldev::node_type_name(parse_enumeration(text("node_type"))),
                      described ? described->protocol : "",
                      described ? format_guid(described->node_guid) : fresh_text("node_guid"),
                      described ? described->firmware : fresh_text("fw_ver"),
                      read_link_name(steady, device.file("device/driver")), board_id,
                      pci_address_of(steady, device),
                      parent_of(context.host, device),  // which can be renamed
                      device.netns, vendor.empty() ? "" : vendor + ":" + text("device/device")}};
  }

 private:
  SteadyFiles steady_;
  OpenFiles open_;
};

}  // namespace

std::unique_ptr<Collector> make_info_collector() { return std::make_unique<InfoCollector>(); }

}  // namespace rdma
