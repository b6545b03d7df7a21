#pragma once

#include "model/view.hpp"

namespace rdma {

// How many series a host's owners get. An owner that is in trouble gets all of its own in any case.
struct OwnerQuota {
  std::size_t owners = 0;   // on each device
  bool has_details = true;  // whether processes have the series on ages and unused objects
  bool is_only_for_processes = false;  // then kernel modules are shown beside them

  // For a host on which --owners.max is not set. `before` is that of the last scrape.
  static OwnerQuota for_host(const HostView& view, const OwnerQuota& before);
};

}  // namespace rdma
