#include "collectors/counters/bonds.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

// Unless the adapter merges a bond's links into one RDMA device, each link has a device of its own.
bool serves_another_device(Host& host, std::string_view netdev, const Device& device) {
  const auto served = host.list_directory(netdev_file(netdev, "device/infiniband"));
  return served && !served->empty() &&
         std::find(served->begin(), served->end(), device.name) == served->end();
}

std::optional<std::size_t> count_up(Host& host, const std::vector<std::string>& links) {
  std::size_t up = 0;
  for (const std::string& link : links) {
    const std::string state = read_sysfs_text(host, netdev_file(link, "bonding_slave/mii_status"));
    if (state.empty()) return std::nullopt;
    if (state == "up") ++up;
  }
  return up;
}

}  // namespace

Path netdev_file(std::string_view netdev, std::string_view name) {
  return {Root::sysfs, "class/net/" + std::string(netdev) + "/" + std::string(name)};
}

// The kernel names either the bond or one of its links.
std::vector<std::string> links_behind(Host& host, const std::string& netdev, const Device& device) {
  std::string members = read_sysfs_text(host, netdev_file(netdev, "bonding/slaves"));
  if (members.empty())
    members = read_sysfs_text(host, netdev_file(netdev, "master/bonding/slaves"));
  if (members.empty()) return {netdev};
  std::vector<std::string> links;
  for (const std::string_view member : split(members, ' ')) {
    if (member == netdev || !serves_another_device(host, member, device))
      links.emplace_back(member);
  }
  return links;
}

std::optional<BondRate> bond_rate_of(Host& host, const std::string& netdev, const Device& device,
                                     const std::vector<std::string>& others) {
  const std::vector<std::string> links = links_behind(host, netdev, device);
  // Where each link is a port of its own, each has its own rate.
  const auto shares_the_bond = [&](const std::string& other) {
    return other == netdev || std::ranges::count(links, other) > 0;
  };
  if (links.size() < 2 || std::ranges::any_of(others, shares_the_bond)) return std::nullopt;
  const std::string bond = std::ranges::count(links, netdev) > 0 ? "master/" : "";
  const std::string mode = read_sysfs_text(host, netdev_file(netdev, bond + "bonding/mode"));
  if (mode.starts_with("active-backup") || mode.starts_with("broadcast")) return std::nullopt;
  // The sum of the links that are up, in Mb/s.
  const auto speed = parse_number(read_sysfs_text(host, netdev_file(netdev, bond + "speed")));
  if (speed.value_or(0) == 0) return std::nullopt;
  return BondRate{static_cast<double>(*speed) * 1e6 / 8, links.size(), count_up(host, links)};
}

}  // namespace rdma
