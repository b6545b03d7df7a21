#include "collectors/processes/workload_names.hpp"

#include <utility>

#include "base/strings.hpp"
#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/proc_reader.hpp"

namespace rdma {
namespace {

// Empty if the step's daemon cannot be found.
std::string job_id_of_step(Host& host, const std::string& step) {
  if (step.starts_with("/../")) return {};
  const std::string members =
      host.read_file({Root::sysfs, "fs/cgroup" + step + "/slurm/cgroup.procs"}).value_or("");
  for (const std::string_view member : split(members, '\n')) {
    const auto pid = parse_number<std::uint32_t>(member);
    if (!pid) continue;
    const std::string title = host.read_file(process_file(*pid, "cmdline")).value_or("");
    if (std::string job = job_in_step_title(title); !job.empty()) return job;
  }
  return {};
}

}  // namespace

// The daemon of any step knows the job's id. It is cached, since the daemon can exit first.
void WorkloadNames::find_job_ids(Host& host, const std::vector<CgroupWorkload>& found) {
  auto previous = std::exchange(job_ids_, {});
  for (const CgroupWorkload& workload : found) {
    if (workload.slurm_step.empty()) continue;
    std::string& id = job_ids_[workload.hpc_job];
    if (id.empty()) id = previous[workload.hpc_job];
    if (id.empty()) id = job_id_of_step(host, workload.slurm_step);
  }
}

std::vector<Workload> WorkloadNames::complete(Host& host,
                                              const std::vector<CgroupWorkload>& found) {
  find_job_ids(host, found);
  std::optional<PodNames> pod_names;  // listed only if there is a pod
  std::vector<Workload> workloads(found.begin(), found.end());
  for (Workload& workload : workloads) {
    const auto id = job_ids_.find(workload.hpc_job);
    if (id != job_ids_.end() && !id->second.empty()) workload.hpc_job = id->second;
    if (workload.pod_uid.empty()) continue;
    if (!pod_names) pod_names.emplace(host);
    const PodName name = pod_names->find(workload.pod_uid, workload.container_id);
    workload.name_space = name.name_space;
    workload.pod = name.pod;
    workload.container = name.container;
  }
  return workloads;
}

}  // namespace rdma
