#pragma once

#include "model/view.hpp"

namespace rdma {

// The largest first.
std::vector<WorkloadView> workloads_of(const std::vector<const Holder*>& holders);

// How much of one limit is in use.
struct LimitShare {
  double share = 0;
  std::string limit;  // in words, such as "mr on mlx5_0"
};

// Of its devices' limits, its processes' memlock limits and their cgroups' limits, the one of which
// it uses the most. Absent if none is known.
std::optional<LimitShare> nearest_limit(const WorkloadView& workload, const HostView& view);

// One cgroup's use of one of its limits.
struct CgroupUse {
  const CgroupView& cgroup;
  const std::string& device;
  const std::string& resource;
  double used = 0;
  double limit = 0;  // never 0

  double share() const { return used / limit; }
};
std::vector<CgroupUse> cgroup_uses(const HostView& view);

// One device's traffic by workload. A plain sum of its processes' counters would fall whenever one
// exits, so their growth is summed instead.
class WorkloadTraffic {
 public:
  // Leaves out workloads whose sets count no traffic.
  std::map<std::string, Traffic> book(const DeviceView& device,
                                      const std::function<Traffic(const Holder&)>& traffic_of);

 private:
  std::map<OwnerId, Traffic> last_;
  std::map<std::string, Traffic> totals_;
};

}  // namespace rdma
