#include "exporter/views/leak_json.hpp"

#include "exporter/views/json_reading.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

Json json_of_site(const LeakSite& one) {
  Json entry = {{"site", printable(one.site->label())}};
  put_number(entry, "objects", one.objects);
  Json& stack = entry["stack"] = Json::array();
  for (const CallFrame& frame : one.site->frames) {
    Json& row = stack.emplace_back(Json::object());
    put_text(row, "function", frame.function);
    put_text(row, "source", frame.source);
    put_text(row, "file", frame.file);
    put_text(row, "build_id", frame.build_id);
    row["offset"] = frame.offset;
  }
  return entry;
}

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
  for (const LeakSite& site : view.sites) entry["sites"].push_back(json_of_site(site));
  return entry;
}

LeakSite site_in(const Json& entry) {
  CallSite site;
  for (const Json& frame : entry.at("stack")) {
    site.frames.push_back({frame.value("function", ""), frame.value("source", ""),
                           frame.value("file", ""), frame.value("build_id", ""),
                           frame.at("offset").get<std::uint64_t>()});
  }
  return {std::make_shared<const CallSite>(std::move(site)), amount_in(entry.at("objects"))};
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
  for (const Json& site : entry.value("sites", Json::array())) view.sites.push_back(site_in(site));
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
  try {
    const Json document = parse_shallow_json(text);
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
