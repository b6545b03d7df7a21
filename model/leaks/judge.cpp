#include "model/leaks/judge.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <span>

#include "model/leaks/trend.hpp"

namespace rdma {
namespace {

using Cohorts = std::span<const Cohort>;

// These are in windows.
constexpr double kLeastHorizon = 1.0 / 12;
constexpr double kStartUp = 0.1;
constexpr double kLeastSupply = 1;
constexpr double kLeastSilence = 0.4;

// Of the objects that are older than the horizon, the share that may be freed while their age
// grows by a factor of e. Heavy-tailed lifetimes lose half or more, and a leak loses nothing.
constexpr double kMaxMortality = 0.25;
// Added to the frees that were seen, so that a few lucky survivors prove nothing.
constexpr double kAssumedFrees = 2;
constexpr double kStrayFrees = 3;
constexpr std::size_t kLeastSpells = 4;
// A supply has ended after a silence of this many times its longest pause.
constexpr double kSilenceInPauses = 2.5;
// A supply is new if it is this many times as fast as it was before.
constexpr double kOnset = 4;

// How much evidence a verdict needs.
struct Standard {
  double max_mortality;
  double least_trend;
};
constexpr Standard kToBegin{kMaxMortality, 0};
constexpr Standard kToStand{1.5 * kMaxMortality, -3};

Cohorts aged_between(Cohorts cohorts, double oldest, double youngest) {
  const auto first =
      std::ranges::partition_point(cohorts, [=](auto& one) { return one.age > oldest; });
  const auto end =
      std::ranges::partition_point(cohorts, [=](auto& one) { return one.age >= youngest; });
  return {first, std::max(first, end)};
}

// The age past which the owner's objects are safest from being freed.
struct Horizon {
  double age = 0;
  double mortality = HUGE_VAL;
};

// How much the cohorts have aged since they passed `age` without being freed.
double survival_past(Cohorts cohorts, double age) {
  double survival = 0;
  for (const Cohort& cohort : aged_between(cohorts, HUGE_VAL, age)) {
    survival += cohort.weight * std::log(cohort.age / age);
  }
  return survival;
}

Horizon horizon_of(Cohorts cohorts, const std::array<double, Lifetimes::kSteps>& frees,
                   double window, double max_mortality) {
  const double oldest = cohorts.front().age;
  Horizon best;
  for (std::size_t step = 0; step < Lifetimes::kSteps; ++step) {
    const double age = Lifetimes::age_of_step(step);
    if (age < kLeastHorizon * window) continue;
    if (age > oldest) break;
    // The oldest are left out: a large, early set-up must not vouch for what came later.
    const double survival =
        survival_past(aged_between(cohorts, oldest - (oldest - age) / 4, 0), age);
    const double mortality = (frees[step] + kAssumedFrees) / survival;
    // A cache frees nothing young, so objects must be safe at every age past the horizon.
    if (frees[step] - kStrayFrees > max_mortality * survival) best = {};
    if (oldest - age >= kLeastSupply * window && mortality < best.mortality)
      best = {age, mortality};
    if (frees[step] == 0) break;
  }
  return best;
}

// The survivors that are older than the horizon, over the period in which they were created.
class Survivors {
 public:
  Survivors(Cohorts cohorts, double horizon)
      : young_(aged_between(cohorts, horizon, 0)),
        cohorts_(aged_between(cohorts, HUGE_VAL, horizon)),
        horizon_(horizon) {
    for (const Cohort& cohort : cohorts_) supply_[bin_of(cohort)] += cohort.objects;
    supply_ = without_peaks(supply_);
  }

  double period() const { return cohorts_.front().age - horizon_; }
  const Supply& supply() const { return supply_; }

  // Whether they came in several spells, for long enough, and are still coming.
  bool keep_coming(double window) const {
    const Cohorts later = std::ranges::subrange(
        std::ranges::partition_point(cohorts_, [&](auto& one) { return bin_of(one) < 1; }),
        cohorts_.end());
    if (later.empty() || later.front().age - later.back().age < 0.75 * kLeastSupply * window)
      return false;
    std::size_t spells = 1;
    double spell_began = later.front().age;
    double longest_pause = 0;
    for (std::size_t at = 1; at < later.size(); ++at) {
      longest_pause = std::max(longest_pause, later[at - 1].age - later[at].age);
      if (spell_began - later[at].age < (later.front().age - horizon_) / 12) continue;
      spell_began = later[at].age;
      ++spells;
    }
    // Younger objects may yet be freed, but if there are none, the supply has ended.
    const double newest = young_.empty() ? later.back().age : young_.back().age;
    const double silence = std::max(later.back().age - horizon_, newest);
    const double first_pause = cohorts_.front().age - later.front().age;
    return spells >= kLeastSpells &&
           first_pause <= std::max(period() / 5, kSilenceInPauses * longest_pause) &&
           silence <= std::max(kLeastSilence * window, kSilenceInPauses * longest_pause);
  }

  Leak measure() const {
    const auto mean_from = [&](std::size_t bin) {
      return std::accumulate(supply_.begin() + static_cast<std::ptrdiff_t>(bin), supply_.end(),
                             0.0) /
             static_cast<double>(kSupplyBins - bin);
    };
    // The whole period gives the steadier rate, unless the rate has clearly changed.
    const double overall = mean_from(kStartUpBins);
    const double recent = mean_from(kSupplyBins / 2);
    const bool has_changed = recent > 0 && std::abs(std::log(recent / overall)) > 0.2;
    const double in_a_bin = has_changed ? recent : overall;
    double objects = 0;
    double size = 0;
    for (const Cohort& cohort : cohorts_) {
      if (bin_of(cohort) < kStartUpBins) continue;
      const double weight = cohort.weight / cohort.age;
      objects += weight;
      size += weight * cohort.size / cohort.objects;
    }
    Leak leak{.objects = std::round(std::min(in_a_bin, overall) * kSupplyBins),
              .objects_per_second = in_a_bin * kSupplyBins / period(),
              .duration = cohorts_.front().age};
    leak.size = std::round(leak.objects * size / objects);
    leak.size_per_second = leak.objects_per_second * size / objects;
    return leak;
  }

 private:
  std::size_t bin_of(const Cohort& cohort) const {
    const double share = (cohorts_.front().age - cohort.age) / period();
    return std::min(static_cast<std::size_t>(share * kSupplyBins), kSupplyBins - 1);
  }

  Cohorts young_;
  Cohorts cohorts_;
  double horizon_;
  Supply supply_{};
};

double weight_of(Cohorts cohorts) {
  double weight = 0;
  for (const Cohort& cohort : cohorts) weight += cohort.weight;
  return weight;
}

// Whether the supply since `span` ago is much faster than it was in the time before.
bool has_onset(Cohorts all, double span, double horizon, double window) {
  const double before = std::min(3 * span, all.front().age - kStartUp * window);
  const double earlier_rate = weight_of(aged_between(all, before, span)) / (before - span);
  return before > 1.1 * span &&
         weight_of(aged_between(all, span, horizon)) / (span - horizon) > kOnset * earlier_rate;
}

}  // namespace

std::optional<Leak> judge_leak(const std::vector<Cohort>& cohorts, const Lifetimes& freed,
                               double window, bool is_standing) {
  if (cohorts.size() <= kLeastSpells) return std::nullopt;
  const auto frees = freed.at_or_after();
  const Standard& standard = is_standing ? kToStand : kToBegin;
  // First the owner's whole life, and then ever shorter ends of it, for a leak that began late.
  double span = cohorts.front().age;
  for (bool is_whole = true; span > window;
       span /= std::sqrt(std::numbers::sqrt2), is_whole = false) {
    const Cohorts recent = aged_between(cohorts, span, 0);
    if (recent.size() <= kLeastSpells) break;
    const Horizon horizon = horizon_of(recent, frees, window, standard.max_mortality);
    if (horizon.mortality > standard.max_mortality) continue;
    if (!is_whole && !has_onset(cohorts, span, horizon.age, window)) continue;
    const Survivors survivors(recent, horizon.age);
    if (!survivors.keep_coming(window) ||
        evidence_of_lasting_rate(survivors.supply()) < standard.least_trend) {
      continue;
    }
    Leak leak = survivors.measure();
    if (frees[0] > 0) leak.longest_lifetime = horizon.age;
    for (const Cohort& cohort : recent) {
      const auto step =
          static_cast<std::size_t>((1 - cohort.age / leak.duration) * leak.ages.size());
      leak.ages[std::min(step, leak.ages.size() - 1)] += cohort.objects;
    }
    return leak;
  }
  return std::nullopt;
}

}  // namespace rdma
