#pragma once

#include "findings/subjects.hpp"

namespace rdma {

// A port that lacks what most of its like have.
struct OddPort {
  DevicePort port;
  int others = 0;  // how many have it

  std::string evidence(std::string_view what) const {
    return fmt::format("{} like ports of this host {}.", others, what);
  }
};

// Compares ports of one model and link layer, without a list of what is expected. `has_it` gives
// nothing for a port that is to be left out. Where each card's second port is unused, none is odd.
std::vector<OddPort> odd_ones_out(
    const std::vector<DevicePort>& ports,
    const std::function<std::optional<bool>(const DevicePort&)>& has_it);

}  // namespace rdma
