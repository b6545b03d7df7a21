#include "exporter/views/failure_report.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "exporter/formats/terminal.hpp"

namespace rdma {
namespace {

std::string function_of(const FailedCalls& calls) {
  const bool has_prefix = calls.verb.starts_with("rdma_") || calls.verb.starts_with("mlx5dv_");
  return has_prefix ? calls.verb : "ibv_" + calls.verb;
}

std::string bytes_of(std::uint64_t count) { return format_bytes(static_cast<double>(count)); }

std::string deed_of(const FailedCalls& calls) {
  const std::string where = calls.device.empty() ? "" : " on " + calls.device;
  if (!calls.asked_bytes) return "failed in " + function_of(calls) + where;
  const bool registers = calls.verb.find("reg") != std::string::npos;
  return fmt::format("could not {} {}{}", registers ? "register" : "pin",
                     bytes_of(*calls.asked_bytes), where);
}

std::string call_of(const FailedCalls& calls) {
  constexpr double kLastYear9999 = 253402300799;
  const auto time = static_cast<std::time_t>(std::min(calls.time, kLastYear9999));
  return fmt::format("{} failed with {}{} at {:%F %T} UTC", function_of(calls), calls.error,
                     calls.count > 1 ? fmt::format(" {} times, last", calls.count) : "",
                     fmt::gmtime(time));
}

std::pair<std::string, std::string> explain_memlock(const FailedCalls& calls) {
  return {fmt::format("Its memlock limit is {}, of which it had pinned {}.",
                      bytes_of(calls.limit.value_or(0)), bytes_of(calls.used.value_or(0))),
          "Raise it with ulimit -l, or with LimitMEMLOCK=infinity in the unit that starts the job, "
          "such as slurmd's or the container runtime's."};
}

std::pair<std::string, std::string> explain_cgroup(const FailedCalls& calls) {
  const bool is_context = calls.verb == "open_device";
  const std::string& path = calls.limiting_cgroup;
  std::string cause = "Its cgroup, or one above it, was at its limit.";
  if (calls.limit) {
    cause = fmt::format("{} was at its limit of {} {}.",
                        path.empty() ? "Its cgroup, or one above it," : "The cgroup " + path,
                        *calls.limit, is_context ? "contexts" : "objects");
  }
  return {cause, fmt::format("Raise {} for {} in that cgroup's rdma.max.",
                             is_context ? "hca_handle" : "hca_object", calls.device)};
}

std::pair<std::string, std::string> explain(const FailedCalls& calls) {
  if (calls.cause == "memlock") return explain_memlock(calls);
  if (calls.cause == "cgroup") return explain_cgroup(calls);
  if (calls.cause == "address") {
    return {"That memory cannot be pinned.",
            "Check that the whole range is mapped, and writable if the MR is. GPU memory needs "
            "dmabuf or the vendor's peer-memory module."};
  }
  if (calls.cause == "device") {
    return {
        "The driver or the firmware refused: the device is full, or the request is beyond its "
        "limits.",
        "Compare the device's use in `show` and the request with `ibv_devinfo -v`, and look in "
        "the kernel log."};
  }
  return {"No limit is known to have been met.", "Look up the error in the call's manual page."};
}

}  // namespace

FailureWords::FailureWords(const FailedCalls& calls) : deed(deed_of(calls)), call(call_of(calls)) {
  std::tie(cause, fix) = explain(calls);
}

bool FailureReport::sees_failures() const {
  return std::ranges::any_of(features, [](const TraceFeature& feature) {
    return feature.name == "verbs_failures" && feature.is_attached();
  });
}

std::string FailureReport::sentence_without_failures() const {
  if (features.empty()) return "Failed calls are seen only with --trace.";
  return sees_failures() ? "No call has failed." : "Failed calls cannot be seen.";
}

std::vector<std::string> FailureReport::blind_spots() const {
  std::vector<std::string> sentences;
  std::set<std::string> obstacles;
  for (const TraceFeature& feature : features) {
    const bool matters = feature.name.ends_with("_failures") || feature.name.ends_with("_causes");
    if (!matters || feature.is_attached() || !obstacles.insert(feature.obstacle).second) continue;
    sentences.push_back(
        fmt::format("{} are not traced: {}; {}", feature.name, feature.obstacle, feature.fix));
  }
  if (lost_events > 0) {
    sentences.push_back(fmt::format("tracing has had no room for {} events", lost_events));
  }
  return sentences;
}

FailureReport failure_report_of(const HostView& view) {
  FailureReport report{std::string(view.source())};
  for (const DeviceView& device : view.devices) report.devices.push_back(device.name);
  if (view.trace) {
    report.features = view.trace->features;
    report.lost_events = view.trace->lost_events;
    report.failures = view.trace->failures;
  }
  return report;
}

}  // namespace rdma
