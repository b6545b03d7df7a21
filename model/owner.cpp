#include "model/owner.hpp"

#include <algorithm>
#include <array>

namespace rdma {
namespace {

constexpr std::size_t kShortIdDigits = 12;

}  // namespace

const Workload& Owner::workload() const {
  static const Workload none;
  return details ? details->workload : none;
}

std::optional<double> Owner::memlock_share() const {
  if (!details || details->memlock_limit.value_or(0) == 0 || !pinned_bytes) return std::nullopt;
  return static_cast<double>(*pinned_bytes) / static_cast<double>(*details->memlock_limit);
}

std::map<std::string, std::string> Owner::fields() const {
  std::map<std::string, std::string> all;
  if (details && uid) all["uid"] = std::to_string(*uid);
  for (const auto& [name, part] : kWorkloadFields) {
    if (!(workload().*part).empty()) all.emplace(name, workload().*part);
  }
  return all;
}

// The recording rule rdma_owner:info gives the same names.
std::string Owner::workload_name() const {
  const Workload& work = workload();
  if (!work.hpc_job.empty()) return "job/" + work.hpc_job;
  if (!work.pod.empty()) return "pod/" + work.name_space + "/" + work.pod;
  if (!work.pod_uid.empty()) return "pod/" + work.pod_uid;
  if (!work.container_id.empty()) return "container/" + work.container_id.substr(0, kShortIdDigits);
  if (work.unit.ends_with(".service")) return work.unit;
  const std::string first_line = comm.substr(0, comm.find('\n'));
  if (first_line.empty()) return "[hidden]";
  // A process chooses its own comm, and must not pass for a job or a kernel module with it.
  const bool looks_like_another =
      first_line.ends_with(".service") ||
      std::ranges::any_of(std::array{"job/", "pod/", "container/", "["},
                          [&](const char* start) { return first_line.starts_with(start); });
  return id.is_process() && looks_like_another ? "process/" + first_line : first_line;
}

std::string Owner::workload_title() const {
  const Workload& work = workload();
  if (!work.hpc_job.empty()) return "job " + work.hpc_job;
  if (!work.pod.empty()) return "pod " + work.name_space + "/" + work.pod;
  if (!work.pod_uid.empty()) return "pod " + work.pod_uid;
  if (!work.container_id.empty()) return "container " + work.container_id.substr(0, kShortIdDigits);
  return work.unit;
}

std::string Owner::description() const {
  if (!id.is_process()) return comm;
  const std::string work = workload_title();
  return (comm.empty() ? "a process" : comm) + " (pid " + std::to_string(id.pid) +
         (work.empty() ? "" : ", " + work) + ")";
}

}  // namespace rdma
