#pragma once

#include "collectors/processes/workload.hpp"
#include "host/host.hpp"

namespace rdma {

// Adds what a cgroup's path does not tell: the names of pods, and the job ids behind Slurm's opaque
// ids.
class WorkloadNames {
 public:
  std::vector<Workload> complete(Host& host, const std::vector<CgroupWorkload>& found);

 private:
  void find_job_ids(Host& host, const std::vector<CgroupWorkload>& found);

  std::map<std::string, std::string> job_ids_;  // by the name of the job's directory
};

}  // namespace rdma
