#include <utility>

#include "base/strings.hpp"
#include "collectors/processes/boot_time.hpp"
#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/processes/workload.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

// A capability counts against the memlock limit only in the initial user namespace, which maps
// every id to itself. Kernels without user namespaces have no map.
bool is_in_first_user_namespace(Host& host, std::uint32_t pid) {
  const auto map = host.read_file(process_file(pid, "uid_map"));
  return !map || trim(*map).ends_with(" 4294967295");
}

std::optional<std::uint64_t> binding_memlock_limit(Host& host, const Owner& process) {
  const std::string limits = host.read_file(process_file(process.id.pid, "limits")).value_or("");
  const auto limit = labelled_number(limits, "Max locked memory");
  if (limit && process.has_ipc_lock && is_in_first_user_namespace(host, process.id.pid)) {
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
    std::vector<Member> members;
    for (Owner& process : context.processes.running()) {
      if (!process.id.start_ticks || !context.proc.is_running(process.id)) continue;
      CgroupWorkload workload =
          workload_of_process(context.proc.cgroups(process.id.pid), context.settings.job_pattern);
      members.push_back({std::move(process), std::move(workload)});
    }
    find_job_ids(context.host, members);
    std::optional<PodNames> pod_names;  // listed only if there is a pod
    std::vector<ProcessDetails> all;
    all.reserve(members.size());
    for (const Member& member : members) all.push_back(details_of(context.host, member, pod_names));
    if (const auto readable = context.proc.status(); !readable) return fail(readable.error());
    for (std::size_t at = 0; at < members.size(); ++at) {
      context.processes.describe(members[at].process.id, std::move(all[at]));
    }
    return Report();
  }

 private:
  struct Member {
    Owner process;
    CgroupWorkload workload;
  };

  ProcessDetails details_of(Host& host, const Member& member, std::optional<PodNames>& pod_names) {
    Workload workload = static_cast<const Workload&>(member.workload);
    workload.hpc_job = job_of(workload);
    if (!workload.pod_uid.empty()) {
      if (!pod_names) pod_names.emplace(host);
      const PodName name = pod_names->find(workload.pod_uid, workload.container_id);
      workload.name_space = name.name_space;
      workload.pod = name.pod;
      workload.container = name.container;
    }
    return {std::move(workload),
            boot_time_.seconds_since_epoch(host, *member.process.id.start_ticks),
            binding_memlock_limit(host, member.process)};
  }

  // The daemon of any step knows the job's id. It is cached, since the daemon can exit first.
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
