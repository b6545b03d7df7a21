#include <fmt/core.h>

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

std::string pci_address_of(Host& host, const Device& device) {
  const std::string name = read_link_name(host, device.file("device"));
  return is_pci_address(name) ? name : "";
}

// The physical function's RDMA device, or its PCI address where it has none here.
std::string parent_of(Host& host, const Device& device) {
  if (device.nldev && !device.nldev->parent.empty()) return device.nldev->parent;
  if (device.adapter.empty()) return {};
  auto names = host.list_directory(device.file("device/physfn/infiniband"));
  // A subfunction is a folder of its physical function.
  if (!names && pci_address_of(host, device).empty()) {
    names = host.list_directory(device.file("device/../infiniband"));
  }
  return names && !names->empty() ? names->front() : device.adapter;
}

Result<Report> collect_info(const Context& context) {
  const Device& device = context.device;
  Host& host = context.host;
  const auto text = [&](std::string_view file) { return read_sysfs_text(host, device.file(file)); };
  const auto& described = device.nldev;
  return Report{
      .info = DeviceInfo{described ? nldev::node_type_name(described->node_type)
                                   : nldev::node_type_name(parse_enumeration(text("node_type"))),
                         described ? described->protocol : "",
                         described ? format_guid(described->node_guid) : text("node_guid"),
                         described ? described->firmware : text("fw_ver"),
                         read_link_name(host, device.file("device/driver")), text("board_id"),
                         pci_address_of(host, device), parent_of(host, device), device.netns}};
}

}  // namespace

std::unique_ptr<Collector> make_info_collector() { return make_stateless(collect_info); }

}  // namespace rdma
