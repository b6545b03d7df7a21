#include "model/leaks/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "model/leaks/policy.hpp"

namespace rdma {
namespace {

double mean_between(const Supply& supply, std::size_t first, std::size_t end) {
  const auto bins = std::span(supply).subspan(first, end - first);
  return std::accumulate(bins.begin(), bins.end(), 0.0) / static_cast<double>(bins.size());
}

// The variance of a bin over its mean. It is 1 for independent arrivals, and more for bursts.
double noise_of(const Supply& supply) {
  std::vector<double> errors;
  for (std::size_t bin = kStartUpBins + 1; bin + 1 < kSupplyBins; ++bin) {
    const double mean = (supply[bin - 1] + supply[bin] + supply[bin + 1]) / 3;
    if (mean > 0) errors.push_back(1.5 * std::pow(supply[bin] - mean, 2) / mean);
  }
  const double least =
      std::max(1.0, std::pow(kLeakPolicy.least_error, 2) * mean_from(supply, kStartUpBins));
  if (errors.size() <= 2) return least;
  // One sudden change is no noise, so the two largest are left out and the rest is scaled up.
  std::ranges::sort(errors);
  errors.resize(errors.size() - 2);
  const double sum = std::accumulate(errors.begin(), errors.end(), 0.0);
  return std::max(least, 1.5 * sum / static_cast<double>(errors.size()));
}

// A few stragglers at the end of a set-up fit a low floor as well as anything.
bool has_floor(const Supply& supply) {
  const auto later = std::span(supply).subspan(kSupplyBins / 2);
  const auto filled = std::ranges::count_if(later, [](double count) { return count > 0; });
  return static_cast<double>(filled) >= kLeakPolicy.least_floor_bins &&
         std::accumulate(later.begin(), later.end(), 0.0) >= kLeakPolicy.least_floor_objects;
}

}  // namespace

Supply without_peaks(Supply supply) {
  Supply sorted = supply;
  std::sort(sorted.begin() + kStartUpBins, sorted.end());
  const double third_highest = sorted[kSupplyBins - 3];
  for (std::size_t bin = kSupplyBins; bin-- > kStartUpBins;) {
    // The start of a falling curve is no peak.
    const double next = bin + 1 < kSupplyBins ? supply[bin + 1] : 0;
    supply[bin] = std::min(supply[bin], std::max(third_highest, 2 * next));
  }
  return supply;
}

std::optional<TwoRates> dying_away(const Supply& supply, bool is_standing) {
  const double doubt = kLeakPolicy.doubt;
  const double noise = noise_of(supply);
  // Whether the bins from `middle` on fall short of those before, by that many standard errors.
  const auto falls = [&](std::size_t first, std::size_t middle, double least_share, double errors) {
    const double least = least_share * mean_between(supply, first, middle);
    const double later = mean_from(supply, middle);
    const double variance = least_share * least / static_cast<double>(middle - first) +
                            later / static_cast<double>(kSupplyBins - middle);
    return later + errors * std::sqrt(noise * variance) < least;
  };
  constexpr std::size_t kMiddle = kSupplyBins / 2;
  if (!falls(kStartUpBins, kMiddle, kLeakPolicy.least_later_share, is_standing ? doubt : 0))
    return std::nullopt;
  // A leak can remain after something larger has ended.
  constexpr std::size_t kFloorBins = 7;
  if (has_floor(supply) && !falls(kSupplyBins - 2 * kFloorBins, kSupplyBins - kFloorBins,
                                  kLeakPolicy.least_floor_share, is_standing ? 0 : -doubt))
    return std::nullopt;
  return {{mean_between(supply, kStartUpBins, kMiddle), mean_from(supply, kMiddle)}};
}

double mean_from(const Supply& supply, std::size_t first_bin) {
  return mean_between(supply, first_bin, kSupplyBins);
}

double current_rate(const Supply& supply) {
  const double noise = noise_of(supply);
  double rate = mean_from(supply, kStartUpBins);
  // A longer time gives the steadier rate, unless the rate has clearly changed.
  for (const std::size_t bins : {kSupplyBins / 2, kSupplyBins / 4}) {
    const double recent = mean_from(supply, kSupplyBins - bins);
    const double error = std::sqrt(noise * rate / static_cast<double>(bins));
    if (recent > 0 && std::abs(recent - rate) > 2 * error) rate = recent;
  }
  return rate;
}

}  // namespace rdma
