#pragma once

#include <string>
#include <string_view>

#include "collectors/settings.hpp"
#include "model/owner.hpp"

namespace rdma {

// What a cgroup path says about a process. It has no names of pods or containers.
struct CgroupWorkload : Workload {
  // Where hpc_job is one of Slurm's opaque ids: the step's cgroup, whose daemon knows the job id.
  std::string slurm_step;
};

// `job_pattern` may be null. What it finds comes before the known schedulers.
CgroupWorkload workload_of_path(std::string_view path, const TextFinder& job_pattern = {});

// From the text of /proc/PID/cgroup, using the hierarchy that says most about the workload.
CgroupWorkload workload_of_process(std::string_view cgroups, const TextFinder& job_pattern = {});

// Slurm 26.05 and later name a job's cgroup by an opaque id.
bool is_opaque_job_id(std::string_view name);

// A Slurm step's daemon has a title such as "slurmstepd: [3385.0]". Empty for any other.
inline constexpr std::string_view kStepTitlePrefix = "slurmstepd: [";
std::string job_in_step_title(std::string_view title);

struct CgroupPlace {
  std::string mount;  // below sysfs
  std::string path;   // empty where it lies outside our cgroup namespace, or is unknown

  bool is_version_2() const { return mount == "fs/cgroup"; }
  // Itself first. The root has no limits, and is left out.
  std::vector<std::string> with_ancestors() const;
};

// Where the process is in the hierarchy of that controller.
CgroupPlace cgroup_of(std::string_view cgroups, std::string_view controller);

}  // namespace rdma
