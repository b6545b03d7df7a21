#include "exporter/views/failure_json.hpp"

#include "exporter/views/json_archive.hpp"

namespace rdma {

template <typename Archive>
void fields(Archive& json, FailedCalls& calls) {
  json("device", calls.device);
  json("verb", calls.verb);
  json("errno", calls.error);
  json("cause", calls.cause);
  if (json.has("count", calls.count > 0)) json("count", calls.count);
  json("last_time_seconds", calls.time);
  json("last_harmful_time_seconds", calls.harm_time);
  fields(json, calls.process);
  json("workload", calls.workload);
  json("asked_bytes", calls.asked_bytes);
  json("used", calls.used);
  json("limit", calls.limit);
  json("gid_index", calls.gid_index);
  json("firmware_opcode", calls.firmware_opcode);
  json("firmware_status", calls.firmware_status);
  json("firmware_syndrome", calls.firmware_syndrome);
  json("exit_status", calls.exit_status);
  json("signal", calls.signal);
  json("limiting_cgroup", calls.limiting_cgroup);
  json("peer", calls.peer);
  json("arguments", calls.arguments);
  calls.is_followed = json.has("outcome", calls.is_followed);
  const FailureWords words(calls);
  json.derived("explanation", words.cause);
  json.derived("outcome", words.outcome);
  json.derived("fix", words.fix);
}

template <typename Archive>
void fields(Archive& json, TraceFeature& feature) {
  json("feature", feature.name);
  json.derived("attached", feature.is_attached());
  if (json.has("waiting", feature.is_waiting)) json("waiting", feature.is_waiting);
  json("obstacle", feature.obstacle);
  json("fix", feature.fix);
}

template <typename Archive>
void fields(Archive& json, FailureReport& report) {
  json("source", report.source);
  json("devices", report.devices);
  json("features", report.features);
  if (json.has("lost_events", !report.features.empty())) json("lost_events", report.lost_events);
  json("failures", report.failures);
}

std::string failures_json(FailureReport report, std::size_t top) {
  report.failures.resize(std::min(report.failures.size(), top));
  return write_report(std::move(report));
}

Result<FailureReport> parse_failures_json(std::string_view text) {
  return read_report<FailureReport>(text, "a list of failed calls");
}

}  // namespace rdma
