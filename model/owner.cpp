#include "model/owner.hpp"

namespace rdma {
namespace {

constexpr std::size_t kShortIdDigits = 12;

}  // namespace

const Workload& Owner::workload() const {
  static const Workload none;
  return details ? details->workload : none;
}

std::map<std::string, std::string> Owner::fields() const {
  const Workload& work = workload();
  std::map<std::string, std::string> all = {{"uid", details && uid ? std::to_string(*uid) : ""},
                                            {"cgroup", work.cgroup},
                                            {"unit", work.unit},
                                            {"container_id", work.container_id},
                                            {"container", work.container},
                                            {"pod", work.pod},
                                            {"pod_uid", work.pod_uid},
                                            {"namespace", work.name_space},
                                            {"hpc_job", work.hpc_job}};
  std::erase_if(all, [](const auto& field) { return field.second.empty(); });
  return all;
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
