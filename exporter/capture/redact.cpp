#include "exporter/capture/redact.hpp"

#include <algorithm>
#include <span>

#include "base/strings.hpp"
#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/workload.hpp"
#include "host/trace/digest.hpp"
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

// Each text of /proc/PID/cgroup that this pass read, or that tracing gave.
std::vector<std::string> cgroups_in(const RecordedPass& pass) {
  std::vector<std::string> texts;
  for (const auto& [question, answer] : pass.calls) {
    const bool is_file = question.operation == "read" && question.subject.ends_with("/cgroup");
    for (const std::string& part : answer.parts) {
      if (is_file) texts.push_back(part);
      if (!question.is_trace()) continue;
      std::ranges::move(decode_digest(part).value_or(TraceDigest()).places,
                        std::back_inserter(texts));
    }
  }
  return texts;
}

// The pod UIDs and container ids of those cgroups.
std::vector<std::string> workload_ids_in(const RecordedPass& pass) {
  std::vector<std::string> ids;
  for (const std::string& text : cgroups_in(pass)) {
    const Workload workload = workload_of_process(text);
    if (!workload.pod_uid.empty()) ids.push_back(workload.pod_uid);
    if (!workload.container_id.empty())
      ids.push_back(workload.container_id.substr(0, kShortContainerId));
  }
  return ids;
}

// The build id and the offset stay, from which the program's owner can find the line.
std::string without_symbols(std::string_view events) {
  auto digest = decode_digest(events);
  if (!digest) return {};
  for (CallSite& site : digest->sites) {
    std::vector<CallFrame> kept;
    // Without the names of files, the first frame is taken for the application's.
    for (const CallFrame& frame : std::span(site.frames).subspan(site.first_own_frame())) {
      // Inlined functions share one address.
      if (!kept.empty() && kept.back().offset == frame.offset) continue;
      kept.push_back({.build_id = frame.build_id, .offset = frame.offset});
    }
    site.frames = std::move(kept);
  }
  return encode_digest(*digest);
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

void redact(RecordedPass& pass, bool keeps_symbols) {
  const std::vector<std::string> workload_ids = workload_ids_in(pass);
  for (auto& [question, answer] : pass.calls) {
    for (std::string& part : answer.parts) {
      redact_part(question, workload_ids, part);
      if (question.is_trace() && !keeps_symbols) part = without_symbols(part);
    }
  }
}

}  // namespace rdma
