#include "exporter/views/selection.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "base/printable.hpp"
#include "base/strings.hpp"
#include "collectors/processes/schedulers.hpp"
#include "collectors/processes/workload.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

template <typename Value, typename Test>
bool is_unset_or_any(const std::vector<Value>& filter, const Test& test) {
  return filter.empty() || std::any_of(filter.begin(), filter.end(), test);
}

std::optional<double> start_time_of(const Owner& process) {
  return process.details ? process.details->start_time : std::nullopt;
}

bool equals_in_any_case(const std::string& left, const std::string& right) {
  return ::strcasecmp(left.c_str(), right.c_str()) == 0;
}

Result<void> check_states(const std::vector<std::string>& states, const std::string& kind) {
  const auto name_of_state = kind == kQp.name ? nldev::qp_state_name : nldev::cm_id_state_name;
  std::vector<std::string> known;
  for (std::uint32_t state = 0; !parse_number(name_of_state(state)); ++state) {
    known.push_back(name_of_state(state));
  }
  for (const std::string& state : states) {
    const auto is_it = [&](const std::string& name) { return equals_in_any_case(name, state); };
    if (parse_number(state) || std::any_of(known.begin(), known.end(), is_it)) continue;
    return fail(Reason::malformed, fmt::format("--state '{}': the states of a {} are {}", state,
                                               kind, fmt::join(known, ", ")));
  }
  return {};
}

}  // namespace

std::vector<std::string> kinds_of_objects() {
  std::vector<std::string> kinds;
  kinds.reserve(nldev::kTables.size() + 5);
  for (const nldev::Table* table : nldev::kTables) kinds.emplace_back(table->name);
  kinds.emplace_back(kCountersKind);
  kinds.emplace_back(kLeaksKind);
  kinds.emplace_back(kFailuresKind);
  kinds.emplace_back(kFindingsKind);
  kinds.emplace_back(kConnectionsKind);
  return kinds;
}

std::vector<std::string_view> held_resources() {
  std::vector<std::string_view> resources;
  resources.reserve(nldev::kTables.size() + 1);
  for (const nldev::Table* table : nldev::kTables) resources.push_back(table->name);
  resources.push_back(kMrBytes);
  return resources;
}

Result<void> Selection::check_fits(const std::string& kind) const {
  const ObjectKind& traits = kind_of_object(kind);
  std::string fitting = "--device, --pid, --comm, --job, --pod";
  std::string misfit;
  for (const auto& [flag, is_given, fits] :
       {std::tuple("--port", !ports.empty(), traits.has_states || kind == kCountersKind),
        {"--state", !states.empty(), traits.has_states},
        {"--rkey", !rkeys.empty(), traits.is_memory},
        {"--lkey", !lkeys.empty(), traits.is_memory}}) {
    if (fits) fitting.append(", ").append(flag);
    if (is_given && !fits) misfit = flag;
  }
  if (misfit.empty()) return check_states(states, kind);
  return fail(Reason::malformed, fmt::format("{} is not a filter of show{}{}; its filters are {}",
                                             misfit, kind.empty() ? "" : " ", kind, fitting));
}

std::vector<std::string> Selection::missing_devices(const HostView& view) const {
  std::vector<std::string> missing = devices;
  std::erase_if(missing, [&](const std::string& name) { return view.device(name) != nullptr; });
  return missing;
}

bool Selection::matches_device(const std::string& name) const {
  return is_unset_or_any(devices, [&](const std::string& device) { return device == name; });
}

bool Selection::matches(const Owner& process, std::optional<std::uint32_t> thread) const {
  constexpr std::size_t kCommBytes = 15;  // the kernel cuts a longer name
  const Workload& work = process.workload();
  const std::string name = printable(process.comm);
  const auto is_pid = [&](std::uint32_t pid) { return pid == process.id.pid || pid == thread; };
  const auto is_comm = [&](const std::string& comm) {
    return name == printable(comm) || name == printable(comm.substr(0, kCommBytes)) ||
           (process.id.pid == 0 && name == "[" + comm + "]");
  };
  const auto is_job = [&](const std::string& job) { return names_job(job, work.hpc_job); };
  const auto is_pod = [&](const std::string& pod) {
    return pod == work.pod || pod == work.pod_uid ||
           (!work.pod.empty() && pod == work.name_space + "/" + work.pod);
  };
  const auto is_uid = [&](std::uint32_t uid) { return process.uid == uid; };
  if (started_after && start_time_of(process) < static_cast<double>(*started_after)) return false;
  if (is_outside_jobs && (work.cgroup.empty() || !work.hpc_job.empty())) return false;
  return is_unset_or_any(uids, is_uid) && is_unset_or_any(pids, is_pid) &&
         is_unset_or_any(comms, is_comm) && is_unset_or_any(jobs, is_job) &&
         is_unset_or_any(pods, is_pod);
}

bool Selection::cannot_judge(const Owner& process) const {
  if (!process.id.is_process()) return process.id.is_unknown();
  const Workload& work = process.workload();
  const bool is_hidden = work.cgroup.empty();
  // Only a step's daemon knows the job number behind one of Slurm's opaque ids, and it has exited.
  const bool has_opaque_job = is_opaque_job_id(work.hpc_job);
  // Some cgroups name an array, and not which of its elements they hold.
  const bool may_be_the_element = std::ranges::any_of(
      jobs, [&](const std::string& job) { return job.starts_with(work.hpc_job + "["); });
  const bool has_nameless_pod = !work.pod_uid.empty() && work.pod.empty();
  Selection judged = *this;
  if (process.comm.empty()) judged.comms.clear();
  if (is_hidden || has_opaque_job || may_be_the_element) judged.jobs.clear();
  if (is_hidden || has_nameless_pod) judged.pods.clear();
  if (!process.uid) judged.uids.clear();
  if (!start_time_of(process)) judged.started_after.reset();
  if (is_hidden) judged.is_outside_jobs = false;
  return judged.matches(process) && !matches(process);
}

std::string Selection::sentence_of_doubt(const std::string& device, const Owner& process) {
  return (device.empty() ? "" : device + ": ") + process.description() +
         " may be one of the chosen processes too";
}

bool Selection::may_include(const std::string& workload) const {
  constexpr std::string_view kJob = "job/";
  if (workload == "[hidden]") return true;
  if (workload.starts_with(kJob)) {
    const std::string id = workload.substr(kJob.size());
    const auto is_it = [&](const std::string& job) {
      return names_job(job, id) || is_opaque_job_id(id) || job.starts_with(id + "[");
    };
    return !is_outside_jobs && is_unset_or_any(jobs, is_it);
  }
  // The name of a pod's workload has either its name or its uid, and the filter may be the other.
  const auto is_it = [&](const std::string& pod) {
    const bool is_uid = pod.size() == 36 && pod[8] == '-';
    return workload.ends_with("/" + pod) || is_uid == (std::ranges::count(workload, '/') == 2);
  };
  return !workload.empty() && jobs.empty() &&
         (pods.empty() || (workload.starts_with("pod/") && std::ranges::any_of(pods, is_it)));
}

bool Selection::matches(const nldev::Details& object) const {
  const auto has = [&](std::string_view name, const nldev::Detail::Value& value) {
    return std::any_of(object.begin(), object.end(), [&](const nldev::Detail& detail) {
      if (detail.name != name) return false;
      const auto* const text = std::get_if<std::string>(&detail.value);
      return text != nullptr ? equals_in_any_case(*text, std::get<std::string>(value))
                             : detail.value == value;
    });
  };
  const auto has_key = [&](std::string_view name) {
    return [&has, name](std::uint32_t key) { return has(name, fmt::format("{:#x}", key)); };
  };
  return is_unset_or_any(ports, [&](std::uint64_t port) { return has("port", port); }) &&
         is_unset_or_any(states, [&](const std::string& state) { return has("state", state); }) &&
         is_unset_or_any(rkeys, has_key("rkey")) && is_unset_or_any(lkeys, has_key("lkey"));
}

}  // namespace rdma
