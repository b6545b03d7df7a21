#include "model/leaks/judge.hpp"

#include "model/leaks/trend.hpp"

namespace rdma {
namespace {

using Frees = std::array<double, Lifetimes::kSteps>;

// These are in windows.
constexpr double kLeastHorizon = 1.0 / 12;
constexpr double kStartUp = 0.1;
constexpr double kLeastSupply = 1;
constexpr double kLeastSilence = 0.4;
// The start of a slow set-up fits a leak too, so a supply that slows is given this long to flatten.
constexpr double kPatience = 1.9;

// Added to the frees that were seen, so that a few lucky survivors prove nothing.
constexpr double kAssumedFrees = 2;
constexpr double kStrayFrees = 3;
// A few spells may be chance, unless no pause between them takes up much of the period.
constexpr std::size_t kLeastSpells = 6;
constexpr std::size_t kLeastEvenSpells = 4;
constexpr double kLongestEvenPause = 0.3;
// A supply has ended after a silence of this many times its longest pause.
constexpr double kSilenceInPauses = 2.5;
// A supply is new if it is this many times as fast as it was before.
constexpr double kOnset = 3;
// A supply replaces the objects from start-up if they go at its own rate, within this factor. If as
// many have gone as it has made, within this share, the rates may differ twice as much.
constexpr double kSameRate = 2.5;
constexpr double kSameCount = 0.15;

// How much evidence a verdict needs. A standing one needs less, so that it does not flicker.
struct Standard {
  // Of the objects that are older than the horizon, the share that may be freed while their age
  // grows by a factor of e. Heavy-tailed lifetimes lose half or more, and a leak loses nothing.
  double max_mortality;
  double least_trend;
};
constexpr Standard kToBegin{0.35, 1.5};
constexpr Standard kToStand{0.55, -1};

// How much the cohorts have aged since they passed `age` without being freed.
double survival_past(Cohorts cohorts, double age) {
  double survival = 0;
  for (const Cohort& cohort : aged_between(cohorts, HUGE_VAL, age)) {
    survival += cohort.weight * std::log(cohort.age / age);
  }
  return survival;
}

// The age past which the owner's objects are safest from being freed, if they are safe enough.
std::optional<double> horizon_of(Cohorts cohorts, const Frees& frees, double window,
                                 double max_mortality) {
  const double oldest = cohorts.front().age;
  std::optional<double> horizon;
  double least_mortality = max_mortality;
  for (std::size_t step = 0; step < Lifetimes::kSteps; ++step) {
    const double age = Lifetimes::age_of_step(step);
    if (age < kLeastHorizon * window) continue;
    if (age > oldest) break;
    // The oldest are left out: a large, early set-up must not vouch for what came later.
    const double survival =
        survival_past(aged_between(cohorts, oldest - (oldest - age) / 12, 0), age);
    const double risked = frees[step] + kAssumedFrees;
    if (frees[step] - kStrayFrees > max_mortality * survival) {
      // A cache frees nothing young, so objects must be safe at every age past the horizon.
      horizon.reset();
      least_mortality = max_mortality;
    } else if (oldest - age >= kLeastSupply * window && risked < least_mortality * survival) {
      horizon = age;
      least_mortality = risked / survival;
    }
    if (frees[step] == 0) break;
  }
  return horizon;
}

// Whether the supply since `span` ago is much faster than it was in the time before.
bool has_onset(Cohorts all, double span, double horizon, double window) {
  const auto rate_between = [&](double oldest, double youngest) {
    return sum_of(aged_between(all, oldest, youngest), &Cohort::weight) / (oldest - youngest);
  };
  const double before = std::min(3 * span, all.front().age - kStartUp * window);
  return before > 1.1 * span && rate_between(span, horizon) > kOnset * rate_between(before, span);
}

// The objects that are older than the horizon, over the period in which they were created.
class Survivors {
 public:
  Survivors(Cohorts cohorts, double horizon)
      : all_(cohorts),
        old_(aged_between(cohorts, HUGE_VAL, horizon)),
        horizon_(horizon),
        period_(cohorts.front().age - horizon) {
    std::size_t from_start_up = 0;
    for (const Cohort& cohort : old_) {
      const double share = (old_.front().age - cohort.age) / period_;
      const auto bin = std::min(static_cast<std::size_t>(share * kSupplyBins), kSupplyBins - 1);
      supply_[bin] += cohort.objects;
      if (bin < kStartUpBins) ++from_start_up;
    }
    supply_ = without_peaks(supply_);
    later_ = old_.subspan(from_start_up);
    for (std::size_t at = 1; at < later_.size(); ++at) {
      longest_pause_ = std::max(longest_pause_, later_[at - 1].age - later_[at].age);
    }
  }

  const Supply& supply() const { return supply_; }
  double longest_pause() const { return longest_pause_; }

  // Whether they came in several spells, for long enough, and are still coming.
  bool keep_coming(double window) const {
    if (later_.empty() || later_.front().age - later_.back().age < 0.7 * kLeastSupply * window)
      return false;
    const double first_pause = old_.front().age - later_.front().age;
    const bool is_even = std::max(first_pause, longest_pause_) <= kLongestEvenPause * period_;
    // Younger objects may yet be freed, but if there are none, the supply has ended.
    const double silence = std::max(later_.back().age - horizon_, all_.back().age);
    return spells() >= (is_even ? kLeastEvenSpells : kLeastSpells) &&
           first_pause <= std::max(period_ / 5, kSilenceInPauses * longest_pause_) &&
           silence <= std::max(kLeastSilence * window, kSilenceInPauses * longest_pause_);
  }

  // Only for survivors that keep coming.
  Leak measure() const {
    const double in_a_bin = current_rate(supply_);
    Leak leak{.objects_per_second = in_a_bin * kSupplyBins / period_,
              .duration = old_.front().true_age};
    // The leak is taken to run among the first and the youngest objects too, if there are enough.
    const double usual = std::min(in_a_bin, mean_from(supply_, kStartUpBins));
    const double first = sum_of(old_.first(old_.size() - later_.size()), &Cohort::objects);
    const double young = sum_of(all_.subspan(old_.size()), &Cohort::objects);
    // And through the gaps between scrapes, as far as objects came in them.
    const double unwatched =
        std::min(sum_of(all_, &Cohort::true_objects) - sum_of(all_, &Cohort::objects),
                 leak.objects_per_second * (leak.duration - old_.front().age));
    leak.objects =
        std::round(std::min(first, usual * kStartUpBins) + usual * (kSupplyBins - kStartUpBins) +
                   std::min(young, leak.objects_per_second * horizon_) + unwatched);
    leak.size = std::min(std::round(leak.objects * usual_size()), sum_of(all_, &Cohort::size));
    leak.size_per_second = leak.objects_per_second * usual_size();
    for (const Cohort& cohort : all_) {
      const auto step =
          static_cast<std::size_t>((1 - cohort.true_age / leak.duration) * leak.ages.size());
      leak.ages[std::min(step, leak.ages.size() - 1)] += cohort.true_objects;
    }
    return leak;
  }

 private:
  std::size_t spells() const {
    const double longest_spell = (later_.front().age - horizon_) / 12;
    std::size_t count = 0;
    double began = HUGE_VAL;
    for (const Cohort& cohort : later_) {
      if (began - cohort.age < longest_spell) continue;
      began = cohort.age;
      ++count;
    }
    return count;
  }

  // Recent and small batches count most, since they are the least likely to be part of a set-up.
  double usual_size() const {
    double weights = 0;
    double size = 0;
    for (const Cohort& cohort : later_) {
      const double weight = cohort.weight / cohort.age;
      weights += weight;
      size += weight * cohort.size / cohort.true_objects;
    }
    return size / weights;
  }

  Cohorts all_;
  Cohorts old_;
  Cohorts later_;  // the old ones that came after start-up
  double horizon_;
  double period_;
  double longest_pause_ = 0;
  Supply supply_{};
};

// Where ids are reused, a new object can hide behind an old one's age, so the count must rise too.
bool has_risen(const Level& level, double rate, double longest_pause, double window) {
  return level.swing() >= rate * (Level::kSpan * window - 2 * longest_pause) / 3;
}

// Whether the new objects only take the place of those from start-up, or from before the exporter.
bool is_replacement(const LeakEvidence& evidence, const Leak& leak, double window) {
  const double share = evidence.freed.drain_rate(window) / leak.objects_per_second;
  const bool is_same_count =
      std::abs(evidence.freed.drained() - leak.objects) < kSameCount * leak.objects;
  const double factor = is_same_count ? 2 * kSameRate : kSameRate;
  return (is_same_count || !evidence.is_leaking) && share > 1 / factor && share < factor;
}

}  // namespace

std::optional<Leak> judge_leak(Cohorts cohorts, const LeakEvidence& evidence, bool reuses_ids,
                               double window) {
  if (cohorts.size() <= kLeastEvenSpells) return std::nullopt;
  const Frees frees = evidence.freed.at_or_after();
  const Standard& standard = evidence.is_leaking ? kToStand : kToBegin;
  // First the owner's whole life, and then ever shorter ends of it, for a leak that began late.
  for (int step = 0;; ++step) {
    const double span = cohorts.front().age * std::exp2(-step / 4.0);
    const Cohorts recent = aged_between(cohorts, span, 0);
    if (span <= window || recent.size() <= kLeastEvenSpells) break;
    const auto horizon = horizon_of(recent, frees, window, standard.max_mortality);
    if (!horizon || (step > 0 && !has_onset(cohorts, span, *horizon, window))) continue;
    const Survivors survivors(recent, *horizon);
    if (!survivors.keep_coming(window) ||
        evidence_of_lasting_rate(survivors.supply()) < standard.least_trend) {
      continue;
    }
    if (!evidence.is_leaking && span < kPatience * window && is_slowing(survivors.supply()))
      continue;
    Leak leak = survivors.measure();
    if (is_replacement(evidence, leak, window) ||
        (reuses_ids &&
         !has_risen(evidence.level, leak.objects_per_second, survivors.longest_pause(), window)))
      continue;
    if (frees[0] > 0) leak.longest_lifetime = horizon;
    return leak;
  }
  return std::nullopt;
}

}  // namespace rdma
