#include "exporter/views/leak_json.hpp"

#include "base/strings.hpp"
#include "exporter/views/json_fields.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

Json json_of_leak(const LeakView& view) {
  const Leak& leak = view.leak;
  Json entry = {{"device", printable(view.device)}, {"resource", printable(view.kind)}};
  put_process(entry, view.owner);
  put_text(entry, "workload", view.owner.workload_name());
  put_number(entry, "objects", leak.objects);
  put_number(entry, "held_objects", view.held);
  entry["objects_per_second"] = leak.objects_per_second;
  if (view.has_bytes) {
    put_number(entry, "bytes", leak.size);
    entry["bytes_per_second"] = leak.size_per_second;
  }
  if (view.exhaustion) {
    put_text(entry, "limit", view.exhaustion->limit);
    put_number(entry, "limit_value", view.exhaustion->value);
    put_number(entry, "exhaustion_seconds", view.exhaustion->seconds);
  }
  put_text(entry, "evidence", LeakWords(view).evidence);
  put_number(entry, "duration_seconds", leak.duration);
  if (leak.longest_lifetime) entry["longest_lifetime_seconds"] = *leak.longest_lifetime;
  Json& ages = entry["ages"] = Json::array();
  for (const double objects : leak.ages) ages.push_back(std::llround(objects));
  return entry;
}

// The text comes from a port that any user may have opened, so no number is taken on trust.
double amount_in(const Json& value) {
  const auto amount = value.get<double>();
  if (!(amount >= 0 && amount < 1e30)) throw std::out_of_range("an amount is out of range");
  return amount;
}

Owner owner_in(const Json& entry) {
  Owner owner{.comm = entry.value("comm", "")};
  owner.id.pid = entry.at("pid").get<std::uint32_t>();
  owner.id.kind = owner.id.pid != 0 ? OwnerId::Kind::process : OwnerId::Kind::kernel;
  owner.uid = parse_number<std::uint32_t>(entry.value("uid", ""));
  ProcessDetails details;
  for (const auto& [name, part] : kWorkloadFields) {
    details.workload.*part = entry.value(std::string(name), "");
  }
  owner.details = std::make_shared<const ProcessDetails>(std::move(details));
  return owner;
}

LeakView leak_in(const Json& entry) {
  const auto amount = [&](const char* name) { return amount_in(entry.at(name)); };
  LeakView view{entry.at("device"), entry.at("resource"), owner_in(entry)};
  view.held = amount("held_objects");
  view.has_bytes = entry.contains("bytes");
  view.leak = {.objects = amount("objects"),
               .size = view.has_bytes ? amount("bytes") : 0,
               .objects_per_second = amount("objects_per_second"),
               .size_per_second = view.has_bytes ? amount("bytes_per_second") : 0,
               .duration = amount("duration_seconds")};
  if (entry.contains("longest_lifetime_seconds")) {
    view.leak.longest_lifetime = amount("longest_lifetime_seconds");
  }
  for (std::size_t step = 0; step < view.leak.ages.size(); ++step) {
    view.leak.ages[step] = amount_in(entry.at("ages").at(step));
  }
  if (entry.contains("limit")) {
    view.exhaustion = {entry.at("limit"), amount("limit_value"), amount("exhaustion_seconds")};
  }
  return view;
}

}  // namespace

std::string leaks_json(const LeakReport& report, std::size_t top) {
  Json document = {{"source", printable(report.source)}};
  put_number(document, "window_seconds", report.window_seconds);
  put_number(document, "watched_seconds", report.watched_seconds);
  document["devices"] = json_of_texts(report.devices);
  document["unknowns"] = json_of_texts(report.unknowns);
  if (!report.notes.empty()) document["notes"] = json_of_texts(report.notes);
  Json& leaks = document["leaks"] = Json::array();
  for (const LeakView* leak : most_urgent_first(report.leaks)) {
    if (leaks.size() < top) leaks.push_back(json_of_leak(*leak));
  }
  return document.dump() + "\n";
}

Result<LeakReport> parse_leaks_json(std::string_view text) {
  // The library copies a value recursively, so deep nesting would overflow the stack.
  const auto refuse_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 8) throw std::out_of_range("it is nested too deeply");
    return true;
  };
  try {
    const Json document = Json::parse(text, refuse_depth);
    LeakReport report{document.at("source"), amount_in(document.at("window_seconds")),
                      amount_in(document.at("watched_seconds"))};
    document.at("devices").get_to(report.devices);
    document.at("unknowns").get_to(report.unknowns);
    for (const Json& entry : document.at("leaks")) report.leaks.push_back(leak_in(entry));
    return report;
  } catch (const std::exception&) {
    return fail(Reason::malformed, "the answer is not a list of leaks");
  }
}

}  // namespace rdma
