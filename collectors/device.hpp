#pragma once

#include "host/host.hpp"
#include "netlink/devices.hpp"

namespace rdma {

struct Device {
  std::string name;
  std::optional<nldev::Device> nldev;  // absent where only sysfs shows the device
  std::vector<std::uint32_t> ports;
  std::string adapter;  // for a virtual function or subfunction, its physical function's address
  std::string netns;    // empty in the exporter's own namespace
  std::shared_ptr<Host> host;  // null in the exporter's own namespace
  // Of its folder. A rename keeps it, and a device that is made anew has another.
  std::optional<std::uint64_t> sysfs_inode;

  // Its ports count again, plane by plane, what its parent's port counts.
  bool is_plane_set() const { return nldev && nldev->is_smi; }

  Path folder() const { return {Root::sysfs, "class/infiniband/" + name}; }

  Path file(std::string_view relative) const {
    return {Root::sysfs, "class/infiniband/" + name + "/" + std::string(relative)};
  }

  Path port_file(std::uint32_t port, std::string_view relative) const {
    return file("ports/" + std::to_string(port) + "/" + std::string(relative));
  }
};

}  // namespace rdma
