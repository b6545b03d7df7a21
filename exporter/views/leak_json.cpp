#include "exporter/views/leak_json.hpp"

#include "exporter/views/json_archive.hpp"
#include "model/urgency.hpp"

namespace rdma {

template <typename Archive>
void fields(Archive& json, CallFrame& frame) {
  json("function", frame.function);
  json("source", frame.source);
  json("file", frame.file);
  json("build_id", frame.build_id);
  json("offset", frame.offset);
}

template <typename Archive>
void fields(Archive& json, LeakSite& one) {
  CallSite site = one.site ? *one.site : CallSite();
  json.derived("site", site.label());
  json("objects", Whole{one.objects});
  json("stack", site.frames);
  one.site = std::make_shared<const CallSite>(std::move(site));
}

template <typename Archive>
void ages_of(Archive& json, Leak& leak) {
  std::vector<std::uint64_t> ages;
  if constexpr (std::is_same_v<Archive, JsonWriter>) {
    for (const double objects : leak.ages)
      ages.push_back(static_cast<std::uint64_t>(std::llround(objects)));
  }
  json("ages", ages);
  for (std::size_t step = 0; step < leak.ages.size(); ++step)
    leak.ages[step] = static_cast<double>(ages.at(step));
}

template <typename Archive>
void fields(Archive& json, LeakView& view) {
  Leak& leak = view.leak;
  json("device", view.device);
  json("resource", view.kind);
  fields(json, view.owner);
  json.derived("workload", view.owner.workload_name());
  json("objects", Whole{leak.objects});
  json("held_objects", Whole{view.held});
  json("objects_per_second", leak.objects_per_second);
  view.has_bytes = json.has("bytes", view.has_bytes);
  if (view.has_bytes) {
    json("bytes", Whole{leak.size});
    json("bytes_per_second", leak.size_per_second);
  }
  if (json.has("limit", view.exhaustion.has_value())) {
    Exhaustion& end = view.exhaustion.emplace(view.exhaustion.value_or(Exhaustion()));
    json("limit", end.limit);
    json("limit_value", Whole{end.value});
    json("exhaustion_seconds", Whole{end.seconds});
  }
  json.derived("evidence", LeakWords(view).evidence);
  json("duration_seconds", Whole{leak.duration});
  json("longest_lifetime_seconds", leak.longest_lifetime);
  if (json.has("lull_seconds", leak.lull > 0)) json("lull_seconds", Whole{leak.lull});
  if (json.has("unseen_limits", !view.unseen_limits.empty()))
    json("unseen_limits", view.unseen_limits);
  json("why_sites_are_missing", view.why_sites_are_missing);
  ages_of(json, leak);
  if (json.has("sites", !view.sites.empty())) json("sites", view.sites);
}

template <typename Archive>
void fields(Archive& json, ClearedOwner& one) {
  json("device", one.device);
  json("resource", one.kind);
  fields(json, one.owner);
  json("held_objects", Whole{one.held});
  json("rule", one.rule);
  json("reason", one.reason);
}

template <typename Archive>
void fields(Archive& json, LeakGap& gap) {
  json("device", gap.device);
  json("sentence", gap.sentence);
  json("unknown", gap.is_unknown);
}

template <typename Archive>
void fields(Archive& json, LeakReport& report) {
  json("source", report.source);
  json("window_seconds", Whole{report.window_seconds});
  json("watched_seconds", Whole{report.watched_seconds});
  json("devices", report.devices);
  if (json.has("excluded_devices", !report.excluded_devices.empty()))
    json("excluded_devices", report.excluded_devices);
  json.derived("unknowns", report.unknowns());
  if (!report.notes().empty()) json.derived("notes", report.notes());
  json("gaps", report.gaps);
  json("leaks", report.leaks);
  if (json.has("cleared", !report.cleared.empty())) json("cleared", report.cleared);
}

std::string leaks_json(const LeakReport& report, std::size_t top) {
  LeakReport shown = report;
  shown.leaks.clear();
  for (const LeakView* leak : most_urgent_first(report.leaks)) {
    if (shown.leaks.size() < top) shown.leaks.push_back(*leak);
  }
  return write_report(std::move(shown));
}

Result<LeakReport> parse_leaks_json(std::string_view text) {
  return read_report<LeakReport>(text, "a list of leaks");
}

}  // namespace rdma
