#include "exporter/views/leak_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporter/formats/terminal.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

std::string plural_of(const std::string& kind) {
  const nldev::Table* const table = nldev::find_table(kind);
  if (table != nullptr) return std::string(table->noun) + "s";
  if (kind == "ah") return "address handles";
  return kind == "mw" ? "memory windows" : kind + " objects";
}

// In the shortest unit of time in which at least one object is leaked.
std::string rate_of(const LeakView& view) {
  constexpr auto kUnits = std::to_array<std::pair<double, const char*>>(
      {{60, "a minute"}, {3600, "an hour"}, {86400, "a day"}});
  const auto* unit = kUnits.begin();
  while (view.leak.objects_per_second * unit->first < 1 && unit + 1 != kUnits.end()) ++unit;
  const double objects = view.leak.objects_per_second * unit->first;
  return fmt::format(
      "{:.{}f} {}{} {}", objects, objects < 10 ? 1 : 0, plural_of(view.kind),
      view.has_bytes ? " (" + format_bytes(view.leak.size_per_second * unit->first) + ")" : "",
      unit->second);
}

std::string limit_in_words(const LeakView& view) {
  const Exhaustion& end = *view.exhaustion;
  if (end.limit == "memlock") return "its memlock limit of " + format_bytes(end.value);
  if (end.limit == kMrBytes) return "the device's ceiling of " + format_bytes(end.value);
  if (end.limit == "cgroup") {
    return fmt::format("its cgroup's limit of {} {}", format_count(end.value),
                       view.kind == "ctx" ? "contexts" : "objects");
  }
  return fmt::format("the device's limit of {} {}", format_count(end.value), plural_of(view.kind));
}

std::string time_left_of(const LeakView& view) {
  if (!view.exhaustion) return "no limit is known";
  if (view.exhaustion->seconds == 0) return "none, it has reached " + limit_in_words(view);
  return format_duration(view.exhaustion->seconds) + " until " + limit_in_words(view);
}

std::string evidence_of(const LeakView& view) {
  const std::string since = format_duration(view.leak.duration);
  if (!view.leak.longest_lifetime) {
    return fmt::format("It has kept creating {} for {}, and has not been seen to free one.",
                       plural_of(view.kind), since);
  }
  return fmt::format("It normally frees {} within {}, but older ones have kept piling up for {}.",
                     plural_of(view.kind), format_duration(*view.leak.longest_lifetime), since);
}

std::vector<double> heights_of(const Leak& leak) {
  std::vector<double> heights(leak.ages.begin(), leak.ages.end());
  std::vector<double> filled = heights;
  std::erase(filled, 0.0);
  if (filled.empty()) return heights;
  std::ranges::sort(filled);
  const double full = 2 * filled[filled.size() / 2];
  for (double& height : heights) height = std::clamp(height / full, 0.0, 1.0);
  return heights;
}

std::string line_of(const CallFrame& frame) {
  if (!frame.function.empty() && !frame.source.empty())
    return frame.function + " at " + frame.source;
  std::string line =
      frame.function.empty() ? frame.place() : frame.function + " in " + frame.place();
  if (!frame.source.empty()) line += " at " + frame.source;
  return frame.build_id.empty() ? line : line + " (build id " + frame.build_id + ")";
}

std::vector<std::vector<std::string>> stacks_of(const LeakView& view) {
  constexpr std::size_t kStacksShown = 3;
  std::vector<std::vector<std::string>> stacks;
  for (const auto& [site, objects] : view.sites) {
    if (stacks.size() == kStacksShown) break;
    stacks.push_back({fmt::format("{} of the leaked {} come from", format_count(objects),
                                  plural_of(view.kind))});
    for (const CallFrame& frame : site->frames) stacks.back().push_back(line_of(frame));
  }
  return stacks;
}

// Objects without an owner get no verdict, and neither do kinds that nobody reads.
void add_blind_spots(const HostView& view, const DeviceView& device, LeakReport& report) {
  const auto holds = [&](bool (OwnerId::*is_kind)() const) {
    return std::ranges::any_of(device.holders, [&](const Holder& holder) {
      return (holder.owner.id.*is_kind)() && holder.holds_objects();
    });
  };
  if (holds(&OwnerId::is_unknown)) {
    if (holds(&OwnerId::is_process)) {
      report.notes.push_back(device.name +
                             ": some objects have no known owner, and get no verdict");
    } else {
      report.unknowns.push_back(device.name +
                                ": the owners of its objects cannot be seen, so they get no "
                                "verdict; run doctor beside the exporter");
    }
  }
  for (const nldev::Table* table : nldev::kTables) {
    const auto has_run = [&](const CollectorView& one) { return one.name == table->name; };
    const std::string note =
        fmt::format("{}s are not judged, since the {} collector is off", table->noun, table->name);
    if (std::ranges::none_of(view.collectors, has_run) &&
        std::ranges::count(report.notes, note) == 0) {
      report.notes.push_back(note);
    }
  }
}

}  // namespace

void LeakReport::keep_devices(const std::function<bool(std::string_view)>& is_wanted) {
  for (const std::string& name : devices) {
    if (!is_wanted(name)) excluded_devices.insert(name);
  }
  std::erase_if(devices, std::not_fn(is_wanted));
  std::erase_if(leaks, [&](const LeakView& leak) { return !is_wanted(leak.device); });
  const auto is_about_excluded = [&](const std::string& sentence) {
    const std::string subject = sentence.substr(0, sentence.find(':'));  // "mr on mlx5_0"
    return excluded_devices.contains(subject.substr(subject.rfind(' ') + 1));
  };
  std::erase_if(unknowns, is_about_excluded);
  std::erase_if(notes, is_about_excluded);
}

std::string LeakReport::sentence_without_leaks() const {
  if (devices.empty()) {
    return excluded_devices.empty() ? "There is no RDMA device." : "Every device is excluded.";
  }
  if (has_enough_history()) {
    return fmt::format("No leak in {} of history. A process has no verdict in its first {}.",
                       format_duration(watched_seconds), format_duration(window_seconds));
  }
  return fmt::format("No verdict yet: scrapes cover {} so far, and a verdict needs at least {}.",
                     format_duration(watched_seconds), format_duration(window_seconds));
}

LeakReport leak_report_of(const HostView& view) {
  LeakReport report{std::string(view.source()), Seconds(view.leak_window).count()};
  for (const DeviceView& device : view.devices) {
    report.watched_seconds = std::max(report.watched_seconds, device.watched_seconds);
    report.devices.push_back(device.name);
    report.leaks.insert(report.leaks.end(), device.leaks.begin(), device.leaks.end());
    add_blind_spots(view, device, report);
  }
  report.excluded_devices = view.excluded_devices;
  for (const Fault& fault : view.faults) {
    const bool hides_objects =
        fault.collector == "devices" || nldev::find_table(fault.collector) != nullptr;
    if (hides_objects && !fault.is_absent_feature() && !fault.is_partial) {
      report.unknowns.push_back(fault.description());
    }
  }
  return report;
}

LeakWords::LeakWords(const LeakView& view)
    : deed(fmt::format("leaks {} on {}", plural_of(view.kind), view.device)),
      amount(fmt::format("{} of its {} {}{}", format_count(view.leak.objects),
                         format_count(view.held), plural_of(view.kind),
                         view.has_bytes ? " (" + format_bytes(view.leak.size) + ")" : "")),
      rate(rate_of(view)),
      time_left(time_left_of(view)),
      evidence(evidence_of(view)),
      ages(heights_of(view.leak)),
      stacks(stacks_of(view)) {}

}  // namespace rdma
