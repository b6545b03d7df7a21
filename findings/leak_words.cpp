#include "findings/leak_words.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/figures.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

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
    return fmt::format(
        "its cgroup's limit of {} {}", format_count(end.value),
        kind_of_object(view.kind).charged_as == kCgroupContexts ? "contexts" : "objects");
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

}  // namespace

std::string plural_of(const std::string& kind) {
  const nldev::Table* const table = nldev::find_table(kind);
  if (table != nullptr) return std::string(table->noun) + "s";
  if (kind == "ah") return "address handles";
  return kind == "mw" ? "memory windows" : kind + " objects";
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
