#include <utility>

#include "base/strings.hpp"
#include "collectors/processes/boot_time.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/processes/workload_names.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

// A capability counts against the memlock limit only in the initial user namespace, which maps
// every id to itself. Kernels without user namespaces have no map.
bool is_in_first_user_namespace(Host& host, std::uint32_t pid) {
  const auto map = host.read_file(process_file(pid, "uid_map"));
  return !map || trim(*map).ends_with(" 4294967295");
}

std::optional<std::uint64_t> binding_memlock_limit(const Context& context, const Owner& process) {
  Host& host = context.host;
  const std::string& limits = context.proc.limits(host, process.id.pid);
  const auto limit = labelled_number(limits, "Max locked memory");
  if (limit && process.has_ipc_lock && is_in_first_user_namespace(host, process.id.pid)) {
    return std::nullopt;
  }
  return limit;
}

class ProcessCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    std::vector<Owner> processes;
    std::vector<CgroupWorkload> found;
    for (Owner& process : context.processes.running()) {
      if (!process.id.start_ticks || !context.proc.is_running(process.id)) continue;
      found.push_back(
          workload_of_process(context.proc.cgroups(process.id.pid), context.settings.job_pattern));
      processes.push_back(std::move(process));
    }
    std::vector<ProcessDetails> all;
    all.reserve(processes.size());
    for (Workload& workload : names_.complete(context.host, found)) {
      const Owner& process = processes[all.size()];
      all.push_back({std::move(workload),
                     boot_time_.seconds_since_epoch(context.host, *process.id.start_ticks),
                     binding_memlock_limit(context, process),
                     context.proc.allowed_cpus(process.id.pid)});
    }
    if (const auto readable = context.proc.status(); !readable) return fail(readable.error());
    for (std::size_t at = 0; at < processes.size(); ++at) {
      context.processes.describe(processes[at].id, std::move(all[at]));
    }
    return Report();
  }

 private:
  BootTime boot_time_;
  WorkloadNames names_;
};

}  // namespace

std::unique_ptr<Collector> make_process_collector() { return std::make_unique<ProcessCollector>(); }

}  // namespace rdma
