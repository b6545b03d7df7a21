#include "exporter/views/failure_json.hpp"

#include "exporter/views/json_reading.hpp"

namespace rdma {
namespace {

using Figure = std::optional<std::uint64_t> FailedCalls::*;
constexpr auto kFigures = std::to_array<std::pair<const char*, Figure>>(
    {{"asked_bytes", &FailedCalls::asked_bytes},
     {"used", &FailedCalls::used},
     {"limit", &FailedCalls::limit},
     {"gid_index", &FailedCalls::gid_index},
     {"firmware_opcode", &FailedCalls::firmware_opcode},
     {"firmware_status", &FailedCalls::firmware_status},
     {"firmware_syndrome", &FailedCalls::firmware_syndrome},
     {"exit_status", &FailedCalls::exit_status},
     {"signal", &FailedCalls::signal}});
using Text = std::string FailedCalls::*;
constexpr auto kTexts =
    std::to_array<std::pair<const char*, Text>>({{"limiting_cgroup", &FailedCalls::limiting_cgroup},
                                                 {"peer", &FailedCalls::peer},
                                                 {"arguments", &FailedCalls::arguments}});

Json json_of_calls(const FailedCalls& calls) {
  Json entry = Json::object();
  put_text(entry, "device", calls.device);
  put_text(entry, "verb", calls.verb);
  put_text(entry, "errno", calls.error);
  put_text(entry, "cause", calls.cause);
  if (calls.count > 0) entry["count"] = calls.count;
  entry["last_time_seconds"] = calls.time;
  if (calls.harm_time) entry["last_harmful_time_seconds"] = *calls.harm_time;
  put_process(entry, calls.process);
  put_text(entry, "workload", calls.workload);
  for (const auto& [name, figure] : kFigures) {
    if (calls.*figure) entry[name] = *(calls.*figure);
  }
  for (const auto& [name, text] : kTexts) put_text(entry, name, calls.*text);
  const FailureWords words(calls);
  put_text(entry, "explanation", words.cause);
  put_text(entry, "outcome", words.outcome);
  put_text(entry, "fix", words.fix);
  return entry;
}

FailedCalls calls_in(const Json& entry) {
  FailedCalls calls{entry.value("device", ""), entry.at("workload"),
                    entry.at("verb"),          entry.at("errno"),
                    entry.at("cause"),         entry.value("count", std::uint64_t{0}),
                    owner_in(entry),           amount_in(entry.at("last_time_seconds"))};
  for (const auto& [name, figure] : kFigures) {
    if (entry.contains(name)) calls.*figure = entry.at(name).get<std::uint64_t>();
  }
  for (const auto& [name, text] : kTexts) calls.*text = entry.value(name, "");
  calls.is_followed = entry.contains("outcome");
  if (const auto time = entry.find("last_harmful_time_seconds"); time != entry.end()) {
    calls.harm_time = amount_in(*time);
  }
  return calls;
}

}  // namespace

std::string failures_json(const FailureReport& report, std::size_t top) {
  Json document = {{"source", printable(report.source)},
                   {"devices", json_of_texts(report.devices)}};
  Json& features = document["features"] = Json::array();
  for (const TraceFeature& feature : report.features) {
    Json& entry = features.emplace_back(
        Json{{"feature", printable(feature.name)}, {"attached", feature.is_attached()}});
    if (feature.is_waiting) entry["waiting"] = true;
    put_text(entry, "obstacle", feature.obstacle);
    put_text(entry, "fix", feature.fix);
  }
  if (!report.features.empty()) document["lost_events"] = report.lost_events;
  Json& failures = document["failures"] = Json::array();
  for (const FailedCalls& calls : report.failures) {
    if (failures.size() < top) failures.push_back(json_of_calls(calls));
  }
  return document.dump() + "\n";
}

Result<FailureReport> parse_failures_json(std::string_view text) {
  try {
    const Json document = parse_shallow_json(text);
    FailureReport report{document.at("source")};
    document.at("devices").get_to(report.devices);
    for (const Json& entry : document.at("features")) {
      report.features.push_back({entry.at("feature"), entry.value("obstacle", ""),
                                 entry.value("fix", ""), entry.value("waiting", false)});
    }
    report.lost_events = document.value("lost_events", std::uint64_t{0});
    for (const Json& entry : document.at("failures")) report.failures.push_back(calls_in(entry));
    return report;
  } catch (const std::exception&) {
    return fail(Reason::malformed, "the answer is not a list of failed calls");
  }
}

}  // namespace rdma
