#include <cmath>
#include <numeric>

#include "findings/forecast/forecast.hpp"
#include "findings/forecast/policy.hpp"

namespace rdma {
namespace {

class PoolForecaster {
 public:
  PoolForecaster(const HostView& view, const Pool& pool, bool is_standing, bool was_urgent)
      : view_(view),
        pool_(pool),
        window_(Seconds(view.leak_window).count()),
        is_standing_(is_standing),
        was_urgent_(was_urgent) {}

  // The pool's own level shows many owners that grow together. An owner's shows growth that the
  // coming and going of others hides.
  std::optional<Forecast> forecast() const {
    std::optional<Forecast> best = from(*pool_.level);
    for (const Draw& draw : pool_.draws) {
      if (best && best->is_urgent) break;
      auto own = draw.level != pool_.level ? from(*draw.level) : std::nullopt;
      if (own && (!best || own->is_urgent)) best = std::move(own);
    }
    return best;
  }

 private:
  // Growth is trusted to go on for a few times as long as it has lasted.
  double urgent_reach(const Rise& rise) const {
    const bool is_nearly_full = pool_.forecast.used > kHighUse * pool_.forecast.max;
    if (is_nearly_full && rise.seconds >= kForecastPolicy.windows_to_trust * window_)
      return HUGE_VAL;
    const bool is_young = rise.seconds < kForecastPolicy.young_in_least_times *
                                             ForecastPolicy::least_seconds(window_);
    return rise.seconds * (is_young ? kForecastPolicy.young_reach : kForecastPolicy.urgent_reach);
  }

  std::optional<Forecast> from(const LevelHistory& level) const {
    if (!level.has_moved()) return std::nullopt;
    const double slack = is_standing_ ? kForecastPolicy.slack_to_stand : 1;
    const double room = pool_.forecast.max - pool_.forecast.used;
    std::optional<Forecast> distant;
    for (const Rise& rise : level.rises(ForecastPolicy::least_seconds(window_), is_standing_)) {
      const double left = room / rise.per_second;
      const bool is_urgent = left <= std::min((was_urgent_ ? slack : 1) * urgent_reach(rise),
                                              kForecastPolicy.distant_seconds);
      const bool is_ahead = rise.seconds >= window_ &&
                            left <= slack * std::min(kForecastPolicy.distant_reach * rise.seconds,
                                                     kForecastPolicy.distant_seconds);
      if (!rise.is_new_ground || !(is_urgent || (is_ahead && !distant))) continue;
      auto made = explained(rise, is_urgent);
      if (made && is_urgent) return made;
      if (made) distant = std::move(made);
    }
    return distant;
  }

  bool leaks(const Draw& draw) const {
    return std::ranges::any_of(view_.devices, [&](const DeviceView& device) {
      return std::ranges::any_of(device.leaks, [&](const LeakView& leak) {
        return leak.owner.id == draw.holder->owner.id;
      });
    });
  }

  // How much of the growth is this owner's, and comes from its use of RDMA.
  double part_of(const Draw& draw, const Rise& rise) const {
    const double own = draw.level->gain(rise.seconds);
    if (draw.registered == nullptr) return own;
    const double registered = draw.registered->gain(rise.seconds);
    if (draw.pinned == nullptr) return registered > 0 ? own : 0;
    return registered >= kForecastPolicy.least_explained * own || leaks(draw) ? own : 0;
  }

  // Shared memory, and what was unmapped while registered, is pinned and charged but not anonymous.
  // VmPin also rises for one buffer that is registered again, so the two must agree.
  std::vector<double> parts_by_pinning(const Rise& rise, double gain) const {
    std::vector<double> parts;
    double sum = 0;
    for (const Draw& draw : pool_.draws)
      sum += parts.emplace_back(draw.pinned != nullptr ? draw.pinned->gain(rise.seconds) : 0);
    const bool agrees = std::abs(sum - gain) <= kForecastPolicy.least_explained * gain;
    return agrees ? parts : std::vector<double>(parts.size());
  }

  // Absent if it is not RDMA that grows, or if others give up as much as an owner gains.
  std::optional<Forecast> explained(const Rise& rise, bool is_urgent) const {
    const double gain = rise.per_second * rise.seconds;
    const bool is_memory = pool_.forecast.limit == limit::kMemory;
    if (!is_memory && 2 * pool_.level->gain(rise.seconds) < gain) return std::nullopt;
    std::vector<double> parts;
    parts.reserve(pool_.draws.size());
    for (const Draw& draw : pool_.draws) parts.push_back(part_of(draw, rise));
    if (is_memory &&
        std::reduce(parts.begin(), parts.end()) < kForecastPolicy.least_explained * gain)
      parts = parts_by_pinning(rise, gain);
    Forecast made = pool_.forecast;
    made.per_second = rise.per_second;
    made.steady_seconds = rise.seconds;
    made.is_urgent = is_urgent;
    name_growers(parts, gain, made);
    // Jobs that start one after another fill a device too, so growth without an owner must last.
    const bool has_lasted = rise.seconds >= kForecastPolicy.windows_to_trust * window_;
    if (made.growers.empty() && (made.device.empty() || !has_lasted)) return std::nullopt;
    return made;
  }

  // Each workload that explains enough of the gain. Of its ranks that grow alike, the first stands
  // for all.
  void name_growers(const std::vector<double>& parts, double gain, Forecast& made) const {
    std::map<std::string, std::vector<std::size_t>> by_workload;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (parts[at] > 0) by_workload[pool_.draws[at].holder->owner.workload_name()].push_back(at);
    }
    for (const auto& [workload, ranks] : by_workload) {
      double sum = 0;
      double largest = 0;
      for (const std::size_t at : ranks) {
        sum += parts[at];
        largest = std::max(largest, parts[at]);
      }
      if (sum < kForecastPolicy.least_explained * gain) continue;
      const Draw& draw = pool_.draws[*std::ranges::find_if(
          ranks, [&](auto at) { return 2 * parts[at] >= largest; })];
      made.growers.push_back({draw.holder->owner, draw.holder->device, std::string(draw.resource)});
    }
  }

  const HostView& view_;
  const Pool& pool_;
  const double window_;
  const bool is_standing_;
  const bool was_urgent_;
};

}  // namespace

std::vector<Forecast> forecast_growth(const HostView& view, const std::vector<Pool>& pools,
                                      History& history) {
  constexpr Duration kStanding = std::chrono::minutes(10);
  std::vector<Forecast> forecasts;
  for (const Pool& pool : pools) {
    if (pool.forecast.used < kForecastPolicy.share_worth_watching * pool.forecast.max) continue;
    const HistoryKey key = pool.key.with("forecast");
    auto made = PoolForecaster(view, pool, history.has_held(key, false, kStanding),
                               history.has_held(key.with("urgent"), false, kStanding))
                    .forecast();
    if (!made) continue;
    history.has_held(key, true, kStanding);
    history.has_held(key.with("urgent"), made->is_urgent, kStanding);
    forecasts.push_back(std::move(*made));
  }
  return forecasts;
}

}  // namespace rdma
