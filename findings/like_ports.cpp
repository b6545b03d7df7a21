#include "findings/like_ports.hpp"

namespace rdma {

std::vector<OddPort> odd_ones_out(
    const std::vector<DevicePort>& ports,
    const std::function<std::optional<bool>(const DevicePort&)>& has_it) {
  const auto model_of = [](const DevicePort& one) {
    // A bond is a host's way to its storage or its users, and not one of its rails.
    return joined(one.port.link_layer, " ", one.device.info->driver, " ", one.device.info->board_id,
                  one.device.info->pci_id, one.port.bonded_links ? " bond" : "");
  };
  // Some cards have a function for each port, and others several ports on one.
  const auto place_of = [&](const DevicePort& one) {
    const std::string& address = one.device.info->pci_address;
    return joined(model_of(one), " ", std::to_string(one.port.number), " ",
                  address.substr(address.rfind('.') + 1));
  };
  struct Count {
    int with = 0;
    int without = 0;
  };
  std::map<std::string, Count> counts;
  std::vector<DevicePort> lacking;
  for (const DevicePort& one : ports) {
    // Software devices are alike in name only.
    if (!one.device.info || one.device.info->driver.empty()) continue;
    const auto has = has_it(one);
    if (!has) continue;
    for (const std::string& group : {model_of(one), place_of(one)})
      ++(*has ? counts[group].with : counts[group].without);
    if (!*has) lacking.push_back(one);
  }
  std::vector<OddPort> odd;
  for (const DevicePort& one : lacking) {
    const Count model = counts[model_of(one)];
    const Count place = counts[place_of(one)];
    if (place.with > place.without || (place.with > 0 && model.with >= 3 * model.without))
      odd.push_back({one, model.with});
  }
  return odd;
}

}  // namespace rdma
