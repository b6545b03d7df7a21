#include <cmath>

#include "findings/forecast/policy.hpp"
#include "findings/kind.hpp"
#include "findings/leak_words.hpp"
#include "findings/subjects.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

constexpr std::string_view kPageForAnOwner = "exhaustion_predicted";

bool is_in_bytes(std::string_view name) {
  return name == kMrBytes || name == limit::kMemlock || name == limit::kMemory;
}

bool is_soon(const Forecast& end, const Inquiry& inquiry) {
  return end.is_urgent && end.seconds_left() < inquiry.threshold;
}

bool is_nearly_full(const Forecast& end) { return end.used > kHighUse * end.max; }

std::string whose_limit(const Forecast& end) {
  if (!end.cgroup.empty()) return "The cgroup " + end.cgroup;
  if (!end.device.empty()) return end.device;
  return end.limit == limit::kMemory ? "The host" : "The process";
}

std::string growth_in_words(const Forecast& end) {
  const auto amount =
      is_in_bytes(end.limit) || is_in_bytes(end.resource) ? format_bytes : format_count;
  return fmt::format("{} uses {} of {}, and has steadily gained {} an hour for at least {}.",
                     whose_limit(end), amount(end.used), amount(end.max),
                     amount(std::round(end.per_second * 3600)),
                     format_duration(end.steady_seconds));
}

void report_growth(Inquiry& inquiry, const Forecast& end, const Forecast::Grower& grower) {
  const bool is_of_mrs = grower.resource == kMrBytes;
  About about = about_owner_on(grower.owner, grower.device, grower.resource, inquiry.view);
  about[Part::limit] = end.limit;
  inquiry
      .report(
          std::move(about), std::round(end.seconds_left()),
          fmt::format(
              "{} keeps {} on {}, and will reach the {} limit in {}.", grower.owner.description(),
              is_of_mrs ? "registering more memory" : "adding " + plural_of(grower.resource),
              grower.device, end.limit, format_duration(end.seconds_left())),
          growth_in_words(end))
      .process = grower.owner;
}

bool names(const Findings& findings, const OwnerId& owner,
           const std::function<bool(const Finding&)>& is_meant) {
  return std::ranges::any_of(findings, [&](const Finding& one) {
    return one.process && one.process->id == owner && is_meant(one);
  });
}

// A leak's rate is an average over its life, so a forecast from the last minutes comes first.
void find_owners_near_their_end(Inquiry& inquiry) {
  for (const Forecast& end : inquiry.view.forecasts) {
    for (const Forecast::Grower& grower : end.growers) {
      const auto is_same = [&](const Finding& one) { return one.part(Part::limit) == end.limit; };
      if (is_soon(end, inquiry) && !names(inquiry.found, grower.owner.id, is_same))
        report_growth(inquiry, end, grower);
    }
  }
  const Findings by_growth = inquiry.found;
  for (const DeviceView& device : inquiry.view.devices) {
    for (const LeakView* leak : most_urgent_first(device.leaks)) {
      if (!leak->exhaustion || leak->exhaustion->seconds >= inquiry.threshold ||
          leak->leak.lull > 0)
        continue;
      const auto& [name, value, seconds] = *leak->exhaustion;
      const std::string shown(name == kMrBytes ? limit::kDevice : name);
      const bool is_of_bytes = is_in_bytes(name) && leak->kind == kMr.name;
      About about = about_owner_on(leak->owner, device.name, is_of_bytes ? kMrBytes : leak->kind,
                                   inquiry.view);
      about[Part::limit] = shown;
      if (names(by_growth, leak->owner.id, [&](const Finding& one) {
            return one.part(Part::limit) == shown && one.part(Part::device) == device.name &&
                   one.part(Part::resource) == about[Part::resource];
          }))
        continue;
      const LeakWords words(*leak);
      inquiry
          .report(
              std::move(about), seconds,
              fmt::format("{} {}, and will reach the {} limit in {}.", leak->owner.description(),
                          words.deed, shown, format_duration(seconds)),
              words.evidence + " Time left: " + words.time_left + ".")
          .process = leak->owner;
    }
  }
}

// Null unless a leak that draws on this limit is known.
const LeakView* leak_behind(const Forecast& end, const HostView& view) {
  for (const DeviceView& device : view.devices) {
    for (const LeakView& leak : device.leaks) {
      const auto is_it = [&](const Forecast::Grower& one) { return one.owner.id == leak.owner.id; };
      if (leak.exhaustion && leak.exhaustion->seconds <= 3 * end.seconds_left() &&
          std::ranges::any_of(end.growers, is_it))
        return &leak;
    }
  }
  return nullptr;
}

void find_distant_ends(Inquiry& inquiry) {
  const auto is_page = [](const Finding& one) { return one.kind == kPageForAnOwner; };
  for (const Forecast& end : inquiry.view.forecasts) {
    if (leak_behind(end, inquiry.view) != nullptr) continue;
    for (const Forecast::Grower& grower : end.growers) {
      if (!names(inquiry.view.findings, grower.owner.id, is_page) &&
          !names(inquiry.found, grower.owner.id, [](const Finding&) { return true; }))
        report_growth(inquiry, end, grower);
    }
  }
}

void forecast_devices(Inquiry& inquiry) {
  for (const Forecast& end : inquiry.view.forecasts) {
    if (end.limit != limit::kDevice || !is_soon(end, inquiry) ||
        !(end.growers.empty() || is_nearly_full(end)) || leak_behind(end, inquiry.view) != nullptr)
      continue;
    inquiry.report({{Part::device, end.device}, {Part::resource, end.resource}}, end.seconds_left(),
                   fmt::format("{} will reach its {} limit in {}.", end.device, end.resource,
                               format_duration(end.seconds_left())),
                   growth_in_words(end) + largest_workload(inquiry.view, end.device, end.resource));
  }
}

void forecast_memlocks(Inquiry& inquiry) {
  for (const Forecast& end : inquiry.view.forecasts) {
    if (end.limit != limit::kMemlock || !is_soon(end, inquiry) || !is_nearly_full(end) ||
        leak_behind(end, inquiry.view) != nullptr)
      continue;
    const Owner& owner = end.growers.at(0).owner;
    inquiry
        .report(about_owner(owner), end.seconds_left(),
                fmt::format("{} will reach its memlock limit in {}.", owner.description(),
                            format_duration(end.seconds_left())),
                growth_in_words(end))
        .process = owner;
  }
}

void forecast_cgroups(Inquiry& inquiry) {
  for (const Forecast& end : inquiry.view.forecasts) {
    if (end.resource != kCgroupObjects || end.seconds_left() >= inquiry.threshold) continue;
    const LeakView* const leak = leak_behind(end, inquiry.view);
    if (leak == nullptr && !(end.is_urgent && (end.growers.empty() || is_nearly_full(end))))
      continue;
    Finding& finding = inquiry.report(
        {{Part::cgroup, end.cgroup}, {Part::device, end.device}, {Part::resource, end.resource}},
        end.seconds_left(),
        fmt::format("The cgroup {} will reach its limit on {} in {}.", end.cgroup, end.device,
                    format_duration(end.seconds_left())),
        growth_in_words(end) +
            (leak != nullptr ? " " + leak->owner.description() + " leaks in it." : ""));
    if (!end.growers.empty())
      finding.process = leak != nullptr ? leak->owner : end.growers[0].owner;
  }
}

}  // namespace

FindingKinds kinds_of_forecasts() {
  const Threshold soon{Threshold::Unit::seconds, kSoon, "left"};
  const std::string growth =
      joined(kOwnerOnHost,
             " keeps adding {{ $labels.resource }} on {{ $labels.device }}, and will reach the "
             "{{ $labels.limit }} limit in {{ $value | humanizeDuration }}.");
  const char* const commands =
      "rdma-resource-exporter show leaks --pid $PID\nprlimit --pid $PID --memlock --nofile   # as "
      "root, --memlock=BYTES raises it";
  return {
      {.name = std::string(kPageForAnOwner),
       .severity = Severity::critical,
       .find = find_owners_near_their_end,
       .threshold = soon,
       .meaning =
           "An owner leaks or grows steadily, and soon reaches the limit named in `limit`. At "
           "`memory` the kernel kills a process, and a device's limit fails every process on it. "
           "Where many ranks grow alike, one stands for its job.",
       .fix = "Checkpoint and restart the process. If it is a registration cache, cap it. A higher "
              "limit buys time.",
       .commands = commands,
       .alert = {"leaks", "", "A leak will soon reach a limit.", growth, "", Bridge::outage},
       .is_leak = true},
      {.name = "growth_toward_limit",
       .severity = Severity::warning,
       .find = find_distant_ends,
       .meaning =
           "An owner has grown steadily for a window or more, and at that rate reaches the limit "
           "named in `limit` within a day. It has no leak verdict: it may be a cache, or one MR "
           "that is registered ever longer.",
       .fix = "See whether the growth will end in time. Otherwise cap it, or raise the limit.",
       .commands = commands,
       .alert = {"leaks", "15m", "A process grows toward a limit.", growth}},
      {.name = "device_exhaustion_predicted",
       .severity = Severity::critical,
       .find = forecast_devices,
       .threshold = soon,
       .meaning = "A device grows steadily, and at that rate reaches its limit soon. It is over "
                  "80% full, or no owner can be named. No leak verdict explains it.",
       .fix = "Start no more jobs there, and see who grows.",
       .commands = "rdma-resource-exporter show --device $DEV --watch",
       .alert = {"leaks", "5m", "A nearly full RDMA device will soon reach its limit.",
                 joined("{{ $labels.device }} on {{ $labels.instance }} will reach its {{ "
                        "$labels.resource }} limit in {{ $value | humanizeDuration }}.",
                        kLargestWorkload)}},
      {.name = "memlock_exhaustion_predicted",
       .severity = Severity::critical,
       .find = forecast_memlocks,
       .threshold = soon,
       .meaning = "A process has pinned over 80% of its memlock limit, keeps pinning more, "
                  "and at that rate reaches the limit soon. No leak verdict explains it.",
       .fix = "Cap its registration cache, or raise the limit.",
       .commands = "prlimit --pid $PID --memlock   # as root, --memlock=BYTES raises it",
       .alert = {"leaks", "5m", "A process near its memlock limit will soon reach it.",
                 joined(kOwnerOnHost,
                        " keeps pinning more memory, and will reach its memlock limit in {{ $value "
                        "| humanizeDuration }}.")}},
      {.name = "cgroup_exhaustion_predicted",
       .severity = Severity::critical,
       .find = forecast_cgroups,
       .threshold = soon,
       .meaning =
           "A cgroup grows steadily, and reaches its `hca_object` limit soon. Either it "
           "grows along with a leak in it, or it is over 80% full, or no owner can be named.",
       .fix = "Restart the process that grows, or raise the cgroup's rdma.max.",
       .commands = "cat /sys/fs/cgroup$CGROUP/rdma.{current,max}",
       .alert =
           {"leaks", "2m", "A cgroup will soon reach its RDMA limit.",
            "{{ $labels.cgroup }} on {{ $labels.instance }} will reach its hca_object limit on {{ "
            "$labels.device }} in {{ $value | humanizeDuration }}."
            R"({{ range printf "topk(1, rdma_owner:leak:rate{job=%q,instance=%q,device=%q} and on )"
            R"x((job, instance, pid) rdma_owner:info{cgroup=~%q})" $labels.job $labels.instance )x"
            R"x($labels.device (print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }})x"
            " {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) leaks in it.{{ "
            "end }}"}},
  };
}

}  // namespace rdma
