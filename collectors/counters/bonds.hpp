#pragma once

#include "collectors/device.hpp"

namespace rdma {

Path netdev_file(std::string_view netdev, std::string_view name);

// The links that carry the port's traffic: the members of its bond, or else the netdev itself.
std::vector<std::string> links_behind(Host& host, const std::string& netdev, const Device& device);

struct BondRate {
  double bytes_per_second = 0;
  std::size_t links = 0;
  std::optional<std::size_t> links_up;
};

// Absent unless the port spreads its traffic over several links. `others` are the netdevs of the
// device's other ports.
std::optional<BondRate> bond_rate_of(Host& host, const std::string& netdev, const Device& device,
                                     const std::vector<std::string>& others);

}  // namespace rdma
