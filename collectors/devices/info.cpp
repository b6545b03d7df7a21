#include <fmt/core.h>

#include <algorithm>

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

// Such as 0000:3b:00.1. The domain has more digits on some machines.
bool is_pci_address(std::string_view name) {
  return name.size() >= 12 && std::count(name.begin(), name.end(), ':') == 2 &&
         name[name.size() - 2] == '.';
}

std::string pci_address_of(Host& host, const Device& device) {
  const std::string name = read_link_name(host, device.file("device"));
  return is_pci_address(name) ? name : "";
}

// The physical function's RDMA device, or its PCI address where it has none here.
std::string parent_of(Host& host, const Device& device) {
  if (device.adapter.empty()) return {};
  const auto names = host.list_directory(device.file("device/physfn/infiniband"));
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
