#include "exporter/views/failure_report.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdma {

std::vector<const FailedCalls*> FailureReport::harmful_first() const {
  std::vector<const FailedCalls*> all;
  all.reserve(failures.size());
  for (const FailedCalls& calls : failures) all.push_back(&calls);
  std::ranges::stable_sort(all, std::greater(), &FailedCalls::harm_time);
  return all;
}

bool FailureReport::sees_failures() const {
  return std::ranges::any_of(features, &TraceFeature::sees_failures);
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
    if (!matters || feature.is_attached() || feature.is_waiting ||
        !obstacles.insert(feature.obstacle).second)
      continue;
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
  for (const FailedCalls& calls : report.failures) {
    if (!calls.device.empty() && std::ranges::count(report.devices, calls.device) == 0) {
      report.devices.push_back(calls.device);
    }
  }
  return report;
}

}  // namespace rdma
