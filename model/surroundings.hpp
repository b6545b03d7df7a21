#pragma once

#include <map>
#include <optional>

#include "base/error.hpp"

namespace rdma {

// What decides how much of the host the exporter can see.
struct Surroundings {
  struct VerbsNode {
    std::string name;  // such as uverbs0
    bool is_in_dev = false;
  };

  bool is_known = false;
  std::optional<Error> netlink_error;
  std::string kernel_release;
  Result<bool> is_in_hosts_pid_namespace = true;
  bool is_in_hosts_cgroup_namespace = true;
  bool sees_other_users = true;                  // in /proc
  std::map<std::string, VerbsNode> verbs_nodes;  // by device

  std::string kernel_name() const {
    return kernel_release.empty() ? "the kernel" : "Linux " + kernel_release;
  }
};

}  // namespace rdma
