#include <cmath>

#include "findings/forecast/forecast.hpp"
#include "findings/forecast/policy.hpp"

namespace rdma {
namespace {

// What a level gains while the leak lasts. It is measured, since neither the length of an MR nor
// the size of a page tells how much is pinned or resident. `expected` serves for an uneven level.
double measured_rate(const LevelHistory& level, const Leak& leak, double expected) {
  const std::vector<Rise> rises = level.rises(0, true);
  const auto longest = std::ranges::partition_point(
      rises, [&](const Rise& one) { return one.seconds <= leak.duration; });
  if (longest != rises.begin() && 4 * (longest - 1)->seconds >= leak.duration)
    return (longest - 1)->per_second;
  return expected > 0 && level.keeps_up_with(expected, leak.duration) ? expected : 0;
}

// Memory that is not anonymous shows only in that its cgroup grows just as fast as the process
// pins.
double memory_rate(const Pool& pool, const Draw& draw, const Leak& leak, double bytes) {
  const double own = measured_rate(*draw.level, leak, bytes);
  if (draw.pinned == nullptr || pool.forecast.cgroup.empty()) return own;
  const double all = measured_rate(*pool.level, leak, bytes);
  const double pinned = measured_rate(*draw.pinned, leak, bytes);
  return std::abs(pinned - all) < kForecastPolicy.least_explained * all ? std::max(own, all) : own;
}

// How fast the leak uses up the pool.
double rate_of(const LeakView& view, const Pool& pool) {
  const Forecast& subject = pool.forecast;
  const Leak& leak = view.leak;
  const double bytes = view.has_bytes ? leak.size_per_second : 0;
  if (subject.limit == limit::kDevice) {
    if (subject.device != view.device) return 0;
    if (subject.resource == kMrBytes) return bytes;
    return subject.resource == listed_twin_of(view.kind) ? leak.objects_per_second : 0;
  }
  const auto draw = std::ranges::find(pool.draws, view.owner.id,
                                      [](const Draw& one) { return one.holder->owner.id; });
  if (draw == pool.draws.end()) return 0;
  if (subject.limit == limit::kCgroup) {
    const bool is_charged =
        subject.device == view.device && kind_of_object(view.kind).charged_as == subject.resource;
    return is_charged ? leak.objects_per_second : 0;
  }
  if (subject.limit == limit::kMemlock) return measured_rate(*draw->level, leak, bytes);
  if (subject.limit == limit::kMemory) return memory_rate(pool, *draw, leak, bytes);
  return measured_rate(*draw->level, leak,
                       draw->resource == view.kind ? leak.objects_per_second : 0);
}

void add_pool(const Pool& pool, const std::vector<LeakView*>& leaks) {
  const Forecast& subject = pool.forecast;
  // A measured rate is that of the whole process, however many kinds it leaks.
  const bool is_measured = subject.device.empty();
  std::map<OwnerId, double> rates;
  std::vector<LeakView*> drawing;
  for (LeakView* leak : leaks) {
    const double rate = rate_of(*leak, pool);
    if (rate <= 0) continue;
    double& own = rates[leak->owner.id];
    own = is_measured ? std::max(own, rate) : own + rate;
    drawing.push_back(leak);
  }
  double sum = 0;
  for (const auto& [owner, rate] : rates) sum += rate;
  for (LeakView* leak : drawing) {
    // Any process's memory creeps a little, which does not make it part of another's leak.
    const double own = rates.at(leak->owner.id);
    const bool is_bystander =
        subject.limit == limit::kMemory &&
        own * static_cast<double>(rates.size()) < kForecastPolicy.least_explained * sum;
    const double seconds =
        std::round(std::max(subject.max - subject.used, 0.0) / (is_bystander ? own : sum));
    if (leak->exhaustion && leak->exhaustion->seconds <= seconds) continue;
    leak->exhaustion = {std::string(subject.resource == kMrBytes ? kMrBytes : subject.limit),
                        subject.max, seconds};
  }
}

void note_unseen_limits(const HostView& view, LeakView& leak) {
  if (!leak.owner.id.is_process()) return;
  const auto is_seen = [&](std::string_view name) {
    bool is_any = false;
    for (const OsLimit& one : view.os_limits) {
      if (one.name != name ||
          !(one.pids.empty() || std::ranges::binary_search(one.pids, leak.owner.id.pid)))
        continue;
      if (!one.is_seen()) return false;
      is_any = true;
    }
    return is_any;
  };
  const auto check = [&](std::string_view name) {
    if (!is_seen(name)) leak.unseen_limits.emplace_back(name);
  };
  check(limit::kMemory);
  if (leak.kind == kMr.name) check(limit::kMappings);
  if (leak.kind == kContext.name) check(limit::kOpenFiles);
}

// Whether the time left holds only on a host with an implausible amount of memory.
bool needs_unseen_memory(const LeakView& leak) {
  return leak.exhaustion && leak.has_bytes &&
         std::ranges::count(leak.unseen_limits, limit::kMemory) > 0 &&
         leak.exhaustion->limit != limit::kMemory &&
         leak.exhaustion->seconds > kForecastPolicy.distant_seconds &&
         leak.exhaustion->seconds * leak.leak.size_per_second > kForecastPolicy.least_host_bytes;
}

}  // namespace

void forecast_leaks(HostView& view, const std::vector<Pool>& pools) {
  std::vector<LeakView*> all;
  std::map<OwnerId, std::vector<LeakView*>> by_owner;
  for (DeviceView& device : view.devices) {
    for (LeakView& leak : device.leaks) by_owner[leak.owner.id].push_back(all.emplace_back(&leak));
  }
  if (all.empty()) return;
  for (const Pool& pool : pools) {
    const bool is_of_one = pool.forecast.device.empty() && pool.draws.size() == 1;
    add_pool(pool, is_of_one ? by_owner[pool.draws[0].holder->owner.id] : all);
  }
  for (LeakView* leak : all) {
    note_unseen_limits(view, *leak);
    if (needs_unseen_memory(*leak)) leak->exhaustion.reset();
  }
}

}  // namespace rdma
