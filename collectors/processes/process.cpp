#include <utility>

#include "base/strings.hpp"
#include "collectors/metrics.hpp"
#include "collectors/owners/process_cache.hpp"
#include "collectors/processes/boot_time.hpp"
#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/workload.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

// A capability counts against the memlock limit only in the first user namespace, which maps every
// id to itself. Kernels without user namespaces have no map.
bool is_in_first_user_namespace(Host& host, std::uint32_t pid) {
  const auto map = host.read_file(process_file(pid, "uid_map"));
  return !map || trim(*map).ends_with(" 4294967295");
}

std::optional<std::uint64_t> binding_memlock_limit(Host& host, const Owner& process) {
  const std::string limits = host.read_file(process_file(process.pid, "limits")).value_or("");
  const auto limit = labelled_number(limits, "Max locked memory");
  if (limit && process.has_ipc_lock && is_in_first_user_namespace(host, process.pid)) {
    return std::nullopt;
  }
  return limit;
}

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

class ProcessCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    std::optional<PodNames> pod_names;  // listed only if there is a pod
    std::vector<Member> members;
    for (const OwnerRef& exported : context.found.exported_processes) {
      if (!exported->start_ticks) continue;
      // The owner may come from an older result, and its pid be another's by now.
      const OwnerRef process =
          context.processes.still_running(exported->pid, *exported->start_ticks);
      if (!process) continue;
      members.push_back({process, workload_of_process(context.processes.cgroups(process->pid))});
    }
    find_job_ids(context.host, members);
    for (const auto& [process, workload] : members) {
      Holding& holding = report.holdings.emplace_back();
      holding.claim.owner = process;
      add_info(context.host, *process, workload, pod_names, holding.samples);
      add_figures(context.host, *process, holding.samples);
    }
    return report;
  }

 private:
  struct Member {
    OwnerRef process;
    Workload workload;
  };

  void add_info(Host& host, const Owner& process, const Workload& workload,
                std::optional<PodNames>& pod_names, Samples& samples) const {
    PodName pod;
    if (!workload.pod_uid.empty()) {
      if (!pod_names) pod_names.emplace(host);
      pod = pod_names->find(workload.pod_uid, workload.container_id);
    }
    samples.add(metrics::kProcessInfo,
                {process.uid ? std::to_string(*process.uid) : "", workload.cgroup, workload.unit,
                 workload.container_id, pod.container, pod.pod, workload.pod_uid, pod.name_space,
                 job_of(workload)},
                1);
  }

  void add_figures(Host& host, const Owner& process, Samples& samples) {
    if (const auto start = boot_time_.seconds_since_epoch(host, *process.start_ticks)) {
      samples.add(metrics::kProcessStartTime, {}, *start);
    }
    if (process.pinned_bytes) samples.add(metrics::kProcessPinnedBytes, {}, *process.pinned_bytes);
    if (const auto limit = binding_memlock_limit(host, process)) {
      samples.add(metrics::kProcessMemlockLimit, {}, *limit);
    }
  }

  // Any step's daemon names the whole job. The id is kept, so that the label outlasts the daemon.
  void find_job_ids(Host& host, const std::vector<Member>& members) {
    auto previous = std::exchange(job_ids_, {});
    for (const auto& [process, workload] : members) {
      if (workload.slurm_step.empty()) continue;
      std::string& id = job_ids_[workload.hpc_job];
      if (id.empty()) id = previous[workload.hpc_job];
      if (id.empty()) id = job_id_of_step(host, workload.slurm_step);
    }
  }

  std::string job_of(const Workload& workload) const {
    const auto id = job_ids_.find(workload.hpc_job);
    return id == job_ids_.end() || id->second.empty() ? workload.hpc_job : id->second;
  }

  BootTime boot_time_;
  std::map<std::string, std::string> job_ids_;  // by the name of the job's directory
};

}  // namespace

std::unique_ptr<Collector> make_process_collector() { return std::make_unique<ProcessCollector>(); }

}  // namespace rdma
