#include "findings/leak_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/figures.hpp"
#include "model/leaks/policy.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

// In the shortest unit of time in which at least one object is made.
std::string rate_in_words(const std::string& kind, double objects_per_second,
                          std::optional<double> bytes_per_second = {}) {
  constexpr auto kUnits = std::to_array<std::pair<double, const char*>>(
      {{60, "a minute"}, {3600, "an hour"}, {86400, "a day"}});
  const auto* unit = kUnits.begin();
  while (objects_per_second * unit->first < 1 && unit + 1 != kUnits.end()) ++unit;
  const double objects = objects_per_second * unit->first;
  return fmt::format(
      "{:.{}f} {}{} {}", objects, objects < 10 ? 1 : 0, plural_of(kind),
      bytes_per_second ? " (" + format_bytes(*bytes_per_second * unit->first) + ")" : "",
      unit->second);
}

std::string limit_in_words(const LeakView& view) {
  const Exhaustion& end = *view.exhaustion;
  if (end.limit == limit::kMemlock) return "its memlock limit of " + format_bytes(end.value);
  if (end.limit == limit::kMemory) return "the memory limit of " + format_bytes(end.value);
  if (end.limit == limit::kMappings) return "its limit of " + counted(end.value, "mapping");
  if (end.limit == limit::kOpenFiles) return "its limit of " + counted(end.value, "open file");
  if (end.limit == kMrBytes) return "the device's ceiling of " + format_bytes(end.value);
  if (end.limit == limit::kCgroup) {
    return fmt::format(
        "its cgroup's limit of {} {}", format_count(end.value),
        kind_of_object(view.kind).charged_as == kCgroupContexts ? "contexts" : "objects");
  }
  return fmt::format("the device's limit of {} {}", format_count(end.value),
                     plural_of(std::string(listed_twin_of(view.kind))));
}

std::string known_time_left_of(const LeakView& view) {
  if (!view.exhaustion) return "no limit is known";
  if (view.exhaustion->seconds == 0) return "none, it has reached " + limit_in_words(view);
  return format_duration(view.exhaustion->seconds) + " until " + limit_in_words(view) +
         (view.leak.lull > 0 ? ", if it goes on" : "");
}

std::string time_left_of(const LeakView& view) {
  if (view.unseen_limits.empty()) return known_time_left_of(view);
  return fmt::format("{} (not seen: {})", known_time_left_of(view),
                     fmt::join(view.unseen_limits, ", "));
}

std::string evidence_of(const LeakView& view) {
  const Leak& leak = view.leak;
  const std::string since = format_duration(leak.duration - leak.lull);
  const std::string pause = leak.lull > 0 ? " For the last " + format_duration(leak.lull) +
                                                " it has been slower or still."
                                          : "";
  if (!leak.longest_lifetime) {
    return fmt::format("It has kept creating {} for {}, and these have stayed.{}",
                       plural_of(view.kind), since, pause);
  }
  return fmt::format("It normally frees {} within {}, but older ones have kept piling up for {}.{}",
                     plural_of(view.kind), format_duration(*leak.longest_lifetime), since, pause);
}

std::string why_sites_are_missing(const std::optional<TraceView>& trace) {
  if (!trace) return "tracing is off (--trace)";
  const auto sites = std::ranges::find(trace->features, "call_sites", &TraceFeature::name);
  if (sites != trace->features.end() && !sites->is_attached()) return sites->obstacle;
  return fmt::format(
      "they are older than the tracing, or their stacks have not been unwound{}",
      trace->dropped_samples > 0
          ? fmt::format("; {} dropped",
                        counted(static_cast<double>(trace->dropped_samples), "stack sample"))
          : "");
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
  if (!view.why_sites_are_missing.empty()) {
    stacks.push_back({(stacks.empty() ? "Not known: " : "The rest is not known: ") +
                      view.why_sites_are_missing});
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

void explain_missing_sites(HostView& view) {
  constexpr double kNearlyAll = 0.9;
  for (DeviceView& device : view.devices) {
    for (LeakView& leak : device.leaks) {
      double with_site = 0;
      for (const LeakSite& site : leak.sites) with_site += site.objects;
      if (leak.owner.id.is_process() && with_site < kNearlyAll * leak.leak.objects)
        leak.why_sites_are_missing = why_sites_are_missing(view.trace);
    }
  }
}

std::string_view name_of(Acquittal::Rule rule) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"few_arrivals", "too_young", "frees_old_ones", "few_survivors", "few_spells", "short_supply",
       "supply_ended", "slowing", "replacement", "level_count", "queue_buffers"});
  return kNames.at(static_cast<std::size_t>(rule));
}

std::string reason_of(const Acquittal& acquittal, const std::string& kind) {
  using Rule = Acquittal::Rule;
  const auto& [rule, figure, against] = acquittal;
  switch (rule) {
    case Rule::few_arrivals:
      return fmt::format("They were first seen at no more than {} different times, as a pool is.",
                         kLeakPolicy.least_even_spells);
    case Rule::too_young:
      return fmt::format("The oldest has been watched for {}, and a verdict needs {}.",
                         format_duration(figure), format_duration(against));
    case Rule::frees_old_ones:
      return fmt::format(
          "It frees them at ages of up to {}, as a cache does. Its oldest is {} old.",
          format_duration(figure), format_duration(against));
    case Rule::few_survivors:
      return fmt::format(
          "Too few of these {} have grown old to rule out chance. The oldest is {} old.",
          format_count(figure), format_duration(against));
    case Rule::few_spells:
      return fmt::format("After its start-up, those that stay came in {}, and a verdict needs {}.",
                         counted(figure, "spell"), against);
    case Rule::short_supply:
      return fmt::format("Those that stay have come for {}, and a verdict needs {}.",
                         format_duration(figure), format_duration(against));
    case Rule::supply_ended:
      return fmt::format("None that stays has come for {}, and a leak would pause for at most {}.",
                         format_duration(figure), format_duration(against));
    case Rule::slowing:
      return fmt::format(
          "Those that stay come ever more slowly, as in a set-up: {} lately, and {} before.",
          rate_in_words(kind, figure), rate_in_words(kind, against));
    case Rule::replacement:
      return fmt::format("New ones replace old ones: {} come, and {} go.",
                         rate_in_words(kind, figure), rate_in_words(kind, against));
    case Rule::queue_buffers:
      return fmt::format("They are the buffers of the queues that it leaks: {} for {}.",
                         rate_in_words(kind, figure), rate_in_words("queue", against));
    case Rule::level_count:
      break;
  }
  return fmt::format("Their number has lately moved by {}, and a leak would move it by {} or more.",
                     format_count(figure), format_count(against));
}

LeakWords::LeakWords(const LeakView& view)
    : deed(fmt::format("leaks {} on {}", plural_of(view.kind), view.device)),
      amount(fmt::format("{} of its {} {}{}", format_count(view.leak.objects),
                         format_count(view.held), plural_of(view.kind),
                         view.has_bytes ? " (" + format_bytes(view.leak.size) + ")" : "")),
      rate(rate_in_words(view.kind, view.leak.objects_per_second,
                         view.has_bytes ? std::optional(view.leak.size_per_second) : std::nullopt)),
      time_left(time_left_of(view)),
      evidence(evidence_of(view)),
      ages(heights_of(view.leak)),
      stacks(stacks_of(view)) {}

}  // namespace rdma
