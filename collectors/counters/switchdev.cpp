#include "collectors/counters/switchdev.hpp"

#include "base/strings.hpp"
#include "collectors/counters/bonds.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {

std::set<std::uint32_t> representors_among(Host& host,
                                           const std::map<std::uint32_t, std::string>& netdevs) {
  std::set<std::uint32_t> representors;
  if (netdevs.size() < 2) return representors;
  std::set<std::uint32_t> unused;
  bool has_uplink = false;
  for (const auto& [port, netdev] : netdevs) {
    if (netdev.empty()) {
      unused.insert(port);
      continue;
    }
    // An uplink is like p0, and a representor like pf0, pf0vf1 or c1pf0sf2.
    const std::string name = read_sysfs_text(host, netdev_file(netdev, "phys_port_name"));
    if (name.find("pf") != std::string::npos) representors.insert(port);
    has_uplink = has_uplink || parse_number(after(name, "p").value_or("")).has_value();
  }
  if (!representors.empty() || (has_uplink && netdevs.size() > kMostPhysicalPorts)) {
    representors.merge(unused);
  }
  return representors;
}

}  // namespace rdma
