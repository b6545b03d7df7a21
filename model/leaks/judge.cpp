#include "model/leaks/judge.hpp"

#include <numeric>

#include "model/leaks/policy.hpp"
#include "model/leaks/trend.hpp"

namespace rdma {
namespace {

using Frees = std::array<double, Lifetimes::kSteps>;

using Rule = Acquittal::Rule;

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
    if (age < kLeakPolicy.least_horizon * window) continue;
    if (age > oldest) break;
    // The oldest are left out: a large, early set-up must not vouch for what came later.
    const double survival =
        survival_past(aged_between(cohorts, oldest - (oldest - age) / 12, 0), age);
    const double risked = frees[step] + kLeakPolicy.assumed_frees;
    if (frees[step] - kLeakPolicy.stray_frees > max_mortality * survival) {
      // A cache frees nothing young, so objects must be safe at every age past the horizon.
      horizon.reset();
      least_mortality = max_mortality;
    } else if (oldest - age >= kLeakPolicy.least_supply * window &&
               risked < least_mortality * survival) {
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
  const double before = std::min(3 * span, all.front().age - kLeakPolicy.pool_set_up * window);
  return before > 1.1 * span &&
         rate_between(span, horizon) > kLeakPolicy.onset * rate_between(before, span);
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

  // Absent if they came in several spells, for long enough, and are still coming.
  std::optional<Acquittal> doubt_supply(double window, bool is_standing) const {
    const LeakPolicy& policy = kLeakPolicy;
    if (later_.empty()) return {{Rule::few_spells, 0, policy.least_even_spells}};
    const double first_pause = old_.front().age - later_.front().age;
    const bool is_even =
        std::max(first_pause, longest_pause_) <= policy.longest_even_pause * period_;
    const double least_spells =
        is_even || is_standing ? policy.least_even_spells : policy.least_spells;
    if (spells() < least_spells) return {{Rule::few_spells, spells(), least_spells}};
    const double lasted = later_.front().age - later_.back().age;
    const double least = 0.7 * policy.least_supply * window;
    if (lasted < least) return {{Rule::short_supply, lasted, least}};
    // A later span begins with the supply.
    if (first_pause > std::max(period_ / 5, policy.silence_in_pauses * longest_pause_))
      return Acquittal();
    // Younger objects may yet be freed, but if there are none, nothing has come.
    const double silence = std::max(later_.back().age - horizon_, all_.back().age);
    const double longest =
        std::max(policy.least_silence * window, policy.silence_in_pauses * longest_pause_);
    if (silence > longest) return {{Rule::supply_ended, silence, longest}};
    return std::nullopt;
  }

  double per_second(double in_a_bin) const { return in_a_bin * kSupplyBins / period_; }

  // Only for survivors that keep coming.
  Leak measure() const {
    const double in_a_bin = current_rate(supply_);
    Leak leak{.objects_per_second = per_second(in_a_bin), .duration = old_.front().true_age};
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
  double spells() const {
    const double longest_spell = (later_.front().age - horizon_) / 12;
    double count = 0;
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
std::optional<Acquittal> doubt_rise(const Level& level, double rate, double longest_pause,
                                    double window) {
  const double least = rate * (Level::kSpan * window - 2 * longest_pause) / 3;
  if (level.swing() >= least) return std::nullopt;
  return {{Rule::level_count, level.swing(), least}};
}

// Whether the new objects only take the place of those from start-up, or from before the exporter.
bool is_replacement(const LeakEvidence& evidence, const Leak& leak, double window) {
  const double share = evidence.freed.drain_rate(window) / leak.objects_per_second;
  const bool is_same_count =
      std::abs(evidence.freed.drained() - leak.objects) < kLeakPolicy.same_count * leak.objects;
  const double factor = (is_same_count ? 2 : 1) * kLeakPolicy.same_rate;
  return (is_same_count || !evidence.is_leaking) && share > 1 / factor && share < factor;
}

Acquittal without_horizon(Cohorts cohorts, const Frees& frees) {
  const auto oldest_freed = std::ranges::find_if(frees, [](double weight) { return weight < 1; });
  const double age = Lifetimes::age_of_step(static_cast<std::size_t>(oldest_freed - frees.begin()));
  const double oldest = cohorts.front().true_age;
  if (oldest_freed != frees.begin() && 4 * age > oldest) return {Rule::frees_old_ones, age, oldest};
  return {Rule::few_survivors, sum_of(cohorts, &Cohort::true_objects), oldest};
}

struct Trial {
  Cohorts all;
  const LeakEvidence& evidence;
  bool reuses_ids = false;
  double window = 0;
  Frees frees = evidence.freed.at_or_after();

  // Judges the objects that are no older than `span`.
  LeakVerdict judge(double span) const {
    const LeakPolicy& policy = kLeakPolicy;
    const bool is_standing = evidence.is_leaking;
    const Cohorts recent = aged_between(all, span, 0);
    if (static_cast<double>(recent.size()) <= policy.least_even_spells) return Acquittal();
    const bool is_whole = recent.size() == all.size();
    const auto horizon = horizon_of(recent, frees, window,
                                    is_standing ? policy.mortality_to_stand : policy.mortality);
    if (!horizon) return is_whole ? without_horizon(recent, frees) : Acquittal();
    if (!is_whole && !has_onset(all, span, *horizon, window)) return Acquittal();
    const Survivors survivors(recent, *horizon);
    if (const auto doubt = survivors.doubt_supply(window, is_standing)) return *doubt;
    if (const auto rates = dying_away(survivors.supply(), is_standing)) {
      return Acquittal{Rule::slowing, survivors.per_second(rates->later),
                       survivors.per_second(rates->earlier)};
    }
    Leak leak = survivors.measure();
    if (is_replacement(evidence, leak, window))
      return Acquittal{Rule::replacement, leak.objects_per_second,
                       evidence.freed.drain_rate(window)};
    if (const auto doubt =
            doubt_rise(evidence.level, leak.objects_per_second, survivors.longest_pause(), window);
        doubt && reuses_ids) {
      return *doubt;
    }
    if (frees[0] > 0) leak.longest_lifetime = horizon;
    return leak;
  }
};

}  // namespace

std::optional<Leak> through_a_lull(Leak before, const Acquittal& now, Cohorts cohorts,
                                   double elapsed, double window) {
  const double freed =
      std::reduce(before.ages.begin(), before.ages.end()) - sum_of(cohorts, &Cohort::true_objects);
  const double lasted = before.duration - before.lull;
  before.duration += elapsed;
  before.lull += elapsed;
  const bool is_cache = now.rule == Rule::frees_old_ones || now.rule == Rule::replacement;
  if (is_cache || 2 * freed > before.objects ||
      before.lull >
          std::min(kLeakPolicy.lull_in_durations * lasted, kLeakPolicy.longest_lull * window))
    return std::nullopt;
  return before;
}

LeakVerdict judge_leak(Cohorts cohorts, const LeakEvidence& evidence, bool reuses_ids,
                       double window) {
  if (static_cast<double>(cohorts.size()) <= kLeakPolicy.least_even_spells) return Acquittal();
  const double oldest = cohorts.front().age;
  if (oldest <= window) return Acquittal{Rule::too_young, oldest, window};
  const Trial trial{cohorts, evidence, reuses_ids, window};
  Acquittal furthest;
  // First the owner's whole life, and then ever shorter ends of it, for a leak that began late.
  for (int step = 0; oldest * std::exp2(-step / 4.0) > window; ++step) {
    LeakVerdict verdict = trial.judge(oldest * std::exp2(-step / 4.0));
    const auto* const acquittal = std::get_if<Acquittal>(&verdict);
    if (acquittal == nullptr) return verdict;
    if (acquittal->rule > furthest.rule) furthest = *acquittal;
  }
  return furthest;
}

}  // namespace rdma
