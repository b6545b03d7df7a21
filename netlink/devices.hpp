#pragma once

#include <optional>

#include "host/host.hpp"

namespace rdma::nldev {

struct Device {
  std::uint32_t index = 0;
  std::string name;
  std::optional<std::uint32_t> highest_port;
  std::optional<std::uint8_t> node_type;
  std::optional<std::uint64_t> node_guid;
  std::string firmware;
  std::string protocol;
  bool is_smi = false;  // its ports are the planes of its parent's port
  std::string parent;
};

struct Port {
  std::optional<std::uint8_t> state;
  std::optional<std::uint8_t> physical_state;
  std::string netdev;
};

struct SummaryEntry {
  std::string resource;
  std::uint64_t current = 0;
  std::optional<std::uint64_t> max;
};
using Summary = std::vector<SummaryEntry>;

Result<std::vector<Device>> list_devices(Host& host);
Result<Port> get_port(Host& host, std::uint32_t device, std::uint32_t port);
Result<Summary> get_summary(Host& host, std::uint32_t device);
// False in exclusive mode, where a device is visible in one network namespace only.
Result<bool> namespaces_share_devices(Host& host);

// The kernel returns EINVAL for a removed device and for many other errors. This checks whether
// the device is gone.
Error explain(Host& host, std::uint32_t device, Error error);

}  // namespace rdma::nldev
