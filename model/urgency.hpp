#pragma once

#include "model/view.hpp"

// Which owners matter most when not all can be shown. In each list the workloads take turns, so
// that a job with many ranks in trouble does not hide another's one process.
namespace rdma {

// The nearest to a limit first, and then the fastest. Owners that `is_preferred` go before both.
std::vector<const LeakView*> most_urgent_first(
    const std::vector<LeakView>& leaks, const std::function<bool(const Owner&)>& is_preferred = {});

// Processes that have used 70% of their memlock limit, and the largest holder in each cgroup that
// has used 70% of a limit on this device. The fullest come first.
std::vector<const Owner*> owners_near_a_limit(const DeviceView& device,
                                              const std::vector<CgroupView>& cgroups);

}  // namespace rdma
