#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

// Below this share of its limit a level is not remembered, which spares nearly all of them.
constexpr double kShareWorthWatching = 0.02;
constexpr int kSteadyMinutes = 3;

struct Forecast {
  double seconds = 0;
  double per_second = 0;
};

std::optional<Forecast> within_threshold(const Inquiry& inquiry, double room, double per_second) {
  const double seconds = std::max(room, 0.0) / per_second;
  return seconds < inquiry.threshold ? std::optional<Forecast>({seconds, per_second})
                                     : std::nullopt;
}

// Absent unless the level is nearly at its limit, and grows steadily enough to reach it soon.
std::optional<Forecast> forecast(Inquiry& inquiry, HistoryKey key, double used, double limit) {
  if (used < kShareWorthWatching * limit) return std::nullopt;
  inquiry.history.note_level(key, used);
  if (used <= kHighUse * limit) return std::nullopt;
  const SteadyGrowth growth = inquiry.history.growth(key, used, limit / 2);
  if (growth.minutes < kSteadyMinutes) return std::nullopt;
  return within_threshold(inquiry, limit - used, growth.per_second);
}

std::string growth_in_words(std::string_view resource, double used, double limit,
                            const Forecast& end) {
  return fmt::format("It has {} of {}, and has steadily gained {} an hour.",
                     amount_in_words(resource, used), amount_in_words(resource, limit),
                     amount_in_words(resource, end.per_second * 3600));
}

// A leak's own finding is more exact, and names its owner.
bool is_explained(const Inquiry& inquiry, const std::function<bool(const LeakView&)>& draws_on_it) {
  return std::ranges::any_of(inquiry.view.devices, [&](const DeviceView& device) {
    return std::ranges::any_of(device.leaks, [&](const LeakView& leak) {
      return leak.exhaustion && leak.exhaustion->seconds < inquiry.threshold && draws_on_it(leak);
    });
  });
}

void forecast_devices(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const Use& use : device.uses) {
      if (!use.current || use.limit() <= 0.0) continue;
      const auto end =
          forecast(inquiry, inquiry.key(device.name, use.resource), *use.current, *use.limit());
      const auto draws_on_it = [&](const LeakView& leak) {
        const std::string& limit = leak.exhaustion->limit;
        return leak.device == device.name &&
               use.resource == (limit == "device" ? leak.kind : limit);
      };
      if (!end || is_explained(inquiry, draws_on_it)) continue;
      inquiry.report({{Part::device, device.name}, {Part::resource, use.resource}}, end->seconds,
                     fmt::format("{} will reach its {} limit in {}.", device.name, use.resource,
                                 format_duration(end->seconds)),
                     growth_in_words(use.resource, *use.current, *use.limit(), *end) +
                         largest_workload(inquiry.view, device.name, use.resource));
    }
  }
}

void forecast_memlocks(Inquiry& inquiry) {
  for (const Owner* owner : processes_of(inquiry.view)) {
    if (!owner->memlock_share()) continue;
    const auto pinned = static_cast<double>(*owner->pinned_bytes);
    const auto limit = static_cast<double>(*owner->details->memlock_limit);
    const auto end = forecast(
        inquiry, inquiry.key(owner->id.pid, owner->id.start_ticks.value_or(0)), pinned, limit);
    const auto draws_on_it = [&](const LeakView& leak) {
      return leak.owner.id == owner->id && leak.exhaustion->limit == "memlock";
    };
    if (!end || is_explained(inquiry, draws_on_it)) continue;
    inquiry
        .report(about_owner(*owner), end->seconds,
                fmt::format("{} will reach its memlock limit in {}.", owner->description(),
                            format_duration(end->seconds)),
                growth_in_words(kMrBytes, pinned, limit, *end))
        .process = *owner;
  }
}

// Null if none of its processes leaks what the cgroup is charged for.
const LeakView* slowest_leak_in(const CgroupUse& use, const HostView& view) {
  const DeviceView* const device = view.device(use.device);
  if (device == nullptr) return nullptr;
  const LeakView* slowest = nullptr;
  for (const LeakView& leak : device->leaks) {
    if (!use.cgroup.pids.contains(leak.owner.id.pid) ||
        kind_of_object(leak.kind).charged_as != use.resource)
      continue;
    if (slowest == nullptr || leak.leak.objects_per_second < slowest->leak.objects_per_second)
      slowest = &leak;
  }
  return slowest;
}

// A cgroup that grows along with a leak need not be nearly full.
void forecast_cgroups(Inquiry& inquiry) {
  for (const CgroupUse& use : cgroup_uses(inquiry.view)) {
    if (use.resource != kCgroupObjects) continue;
    const HistoryKey key = inquiry.key(use.cgroup.path, use.device);
    inquiry.history.note_level(key, use.used);
    const LeakView* const leak = slowest_leak_in(use, inquiry.view);
    if (leak == nullptr && use.share() <= kHighUse) continue;
    const SteadyGrowth growth = inquiry.history.growth(key, use.used, 0);
    const bool follows_leak =
        leak != nullptr && growth.per_second >= leak->leak.objects_per_second / 2;
    if (growth.minutes == 0 ||
        (!follows_leak && (growth.minutes < kSteadyMinutes || use.share() <= kHighUse)))
      continue;
    const auto end = within_threshold(inquiry, use.limit - use.used, growth.per_second);
    if (!end) continue;
    Finding& finding =
        inquiry.report(about_cgroup(use), end->seconds,
                       fmt::format("The cgroup {} will reach its limit on {} in {}.",
                                   use.cgroup.path, use.device, format_duration(end->seconds)),
                       growth_in_words(use.resource, use.used, use.limit, *end));
    if (const Holder* const largest = largest_holder(use, inquiry.view))
      finding.process = largest->owner;
    if (leak == nullptr) continue;
    finding.process = leak->owner;
    finding.evidence += " " + leak->owner.description() + " leaks in it.";
  }
}

}  // namespace

FindingKinds kinds_of_forecasts() {
  const Threshold soon{Threshold::Unit::seconds, 4 * 3600, "left"};
  return {
      {.name = "device_exhaustion_predicted",
       .severity = Severity::critical,
       .find = forecast_devices,
       .threshold = soon,
       .meaning = "A device is over 80% full, has grown steadily for 45 minutes, and at that rate "
                  "reaches its limit soon. No leak verdict explains it.",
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
       .meaning = "A process has pinned over 80% of its memlock limit, has pinned more for 45 "
                  "minutes, and at that rate reaches the limit soon. No leak verdict explains it.",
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
       .meaning = "A cgroup grows steadily, and reaches its `hca_object` limit soon. Either it "
                  "grows along with a leak in it, or it is over 80% full.",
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
