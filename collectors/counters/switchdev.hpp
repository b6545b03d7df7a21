#pragma once

#include <map>
#include <set>

#include "collectors/collector.hpp"

namespace rdma {

inline constexpr std::size_t kMostPhysicalPorts = 4;

// In switchdev mode a device has a port for each possible virtual function and subfunction, beside
// its uplink. Gives those ports, from each port's netdev, which is empty where it has none.
std::set<std::uint32_t> representors_among(Host& host,
                                           const std::map<std::uint32_t, std::string>& netdevs);

}  // namespace rdma
