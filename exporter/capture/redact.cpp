#include "exporter/capture/redact.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/workload.hpp"
#include "netlink/keys.hpp"

namespace rdma {
namespace {

// In /proc/PID/stat, the fields after the start time include stack and argument addresses.
void cut_after_start_time(std::string& stat) {
  constexpr int kFieldsAfterComm = 20;
  std::size_t end = stat.rfind(')');
  for (int field = 0; field <= kFieldsAfterComm && end != std::string::npos; ++field) {
    end = stat.find(' ', end + 1);
  }
  if (end != std::string::npos) stat.resize(end);
}

// The pod UIDs and container ids in the cgroup files that this pass read.
std::vector<std::string> workload_ids_in(const RecordedPass& pass) {
  std::vector<std::string> ids;
  for (const auto& [question, answer] : pass.calls) {
    if (question.operation != "read" || !question.subject.ends_with("/cgroup")) continue;
    for (const std::string& part : answer.parts) {
      const Workload workload = workload_of_process(part);
      if (!workload.pod_uid.empty()) ids.push_back(workload.pod_uid);
      if (!workload.container_id.empty())
        ids.push_back(workload.container_id.substr(0, kShortContainerId));
    }
  }
  return ids;
}

// Drops the log entries of pods and containers that own no RDMA object. Only the kubelet's names
// for those contain an underscore, so entries without one are kept.
std::string without_other_pods(std::string_view listing, const std::vector<std::string>& ids) {
  std::string kept;
  for (const std::string_view name : split(listing, '\0')) {
    const auto has = [&](std::string_view text) {
      return name.find(text) != std::string_view::npos;
    };
    if (!has("_") || std::any_of(ids.begin(), ids.end(), has)) append_item(kept, name);
  }
  return kept;
}

void redact_part(const Question& question, const std::vector<std::string>& workload_ids,
                 std::string& part) {
  if (question.is_netlink()) return nldev::blank_keys(question.subject, part);
  if (question.operation == "list" && question.subject.starts_with("pod-logs/")) {
    part = without_other_pods(part, workload_ids);
  }
  if (question.operation != "read" || !question.subject.starts_with("proc/")) return;
  if (question.subject.ends_with("/cmdline")) {
    const std::string job = job_in_step_title(part);
    part = job.empty() ? "" : std::string(kStepTitlePrefix) + job;
  } else if (question.subject.ends_with("/stat") && question.subject != "proc/stat") {
    cut_after_start_time(part);
  }
}

}  // namespace

void redact(RecordedPass& pass) {
  const std::vector<std::string> workload_ids = workload_ids_in(pass);
  for (auto& [question, answer] : pass.calls) {
    for (std::string& part : answer.parts) redact_part(question, workload_ids, part);
  }
}

}  // namespace rdma
