#include "exporter/metrics/owner_cap.hpp"

#include <algorithm>

namespace rdma {
namespace {

// An owner that is shown gives way only to a clearly larger one, so that series do not flicker.
constexpr double kIncumbentAdvantage = 1.25;

// They are two thirds of an owner's series, and matter mostly once it is in trouble.
bool is_detail(const Metric* metric) {
  using namespace metrics;
  return metric == &kProcessAgedMrs || metric == &kProcessAgedMrBytes ||
         metric == &kProcessUnusedResources || metric == &kProcessCqEntries ||
         metric == &kProcessImplicitOdpMrs;
}

}  // namespace

std::vector<const Holder*> OwnerCap::rank(const DeviceView& device) const {
  std::multimap<double, const Holder*, std::greater<>> by_weight;
  for (const Holder& holder : device.holders) {
    const double advantage = shown_.contains(holder.owner.id) ? kIncumbentAdvantage : 1;
    by_weight.emplace(holder.weight * advantage, &holder);
  }
  std::vector<const Holder*> ranked;
  ranked.reserve(by_weight.size());
  for (const auto& [weight, holder] : by_weight) ranked.push_back(holder);
  return ranked;
}

void OwnerCap::track_counters(const OwnerId& owner, const std::vector<Sample>& samples,
                              bool is_folded) {
  for (const auto& [metric, labels, value, histogram] : samples) {
    if (!metric->is_counter()) continue;
    double& last = last_counters_[owner][{metric, labels}];
    if (is_folded) other_counters_[{metric, labels}] += std::max(value - last, 0.0);
    last = std::max(last, value);
  }
}

void OwnerCap::fold(const std::vector<Sample>& samples, Sums& other) {
  for (const auto& [metric, labels, value, histogram] : samples) {
    double& sum = other[{metric, labels}];
    sum = metric->is_counter() ? other_counters_[{metric, labels}] : sum + value;
  }
}

void OwnerCap::fold_details(std::vector<Sample>& samples, Sums& other) {
  std::erase_if(samples, [&](const Sample& sample) {
    if (is_detail(sample.metric)) other[{sample.metric, sample.labels}] += sample.value;
    return is_detail(sample.metric);
  });
}

void OwnerCap::forget_counters_of_the_gone(const DeviceView& device) {
  // A process that has only counter sets is absent from a scrape that leaves those out.
  const auto is_of_set = [](const auto& series) {
    return series.first.first == &metrics::kProcessHwStat;
  };
  std::erase_if(last_counters_, [&](const auto& last) {
    return device.holder(last.first) == nullptr &&
           (device.counter_sets || std::ranges::none_of(last.second, is_of_set));
  });
}

CappedOwners OwnerCap::apply(const DeviceView& device, SampleMaker samples_of,
                             const OwnerQuota& quota, const std::set<OwnerId>& spared,
                             std::size_t& series_left) {
  CappedOwners capped;
  std::set<OwnerId> shown;
  std::size_t places = 0;
  Sums other;
  for (const Holder* const holder : rank(device)) {
    const OwnerId& owner = holder->owner.id;
    OwnerSamples own = samples_of(*holder);
    std::vector<Sample>& samples = own.samples();
    if (!quota.has_details && owner.is_process() && !spared.contains(owner))
      fold_details(samples, other);
    const bool takes_place =
        owner.is_process() || (!quota.is_only_for_processes && !owner.is_unknown());
    const bool has_place = !takes_place || places < quota.owners;
    if (has_place && samples.size() > series_left) capped.ran_out_of_series = true;
    // [unknown] is never folded: it is how an operator sees that the exporter is blind.
    const bool is_shown =
        owner.is_unknown() || spared.contains(owner) || (has_place && !capped.ran_out_of_series);
    track_counters(owner, samples, !is_shown);
    if (is_shown) {
      if (!owner.is_unknown()) shown.insert(owner);
      if (takes_place) ++places;
      series_left -= std::min(series_left, samples.size());
      capped.shown.emplace_back(holder, std::move(own));
      continue;
    }
    ++capped.folded;
    fold(samples, other);
  }
  for (const auto& [series, value] : other) {
    capped.other.samples().push_back({series.first, series.second, value});
  }
  shown_ = std::move(shown);
  forget_counters_of_the_gone(device);
  return capped;
}

}  // namespace rdma
