#include "model/leaks/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace rdma {
namespace {

// No curve matches a real program more closely than this, however many objects there are.
constexpr double kLeastError = 0.05;
// What the later half must hold before it can be a leak that remains after something larger.
constexpr std::ptrdiff_t kLeastFloorBins = 5;
constexpr double kLeastFloorObjects = 18;
constexpr double kSlowingErrors = 1.5;  // standard errors

// The variance of a bin over its mean. It is 1 for independent arrivals, and more for bursts.
double noise_of(const Supply& supply) {
  std::vector<double> errors;
  for (std::size_t bin = kStartUpBins + 1; bin + 1 < kSupplyBins; ++bin) {
    const double mean = (supply[bin - 1] + supply[bin] + supply[bin + 1]) / 3;
    if (mean > 0) errors.push_back(1.5 * std::pow(supply[bin] - mean, 2) / mean);
  }
  const double least = std::max(1.0, kLeastError * kLeastError * mean_from(supply, kStartUpBins));
  if (errors.size() <= 2) return least;
  // One sudden change is no noise, so the two largest are left out and the rest is scaled up.
  std::ranges::sort(errors);
  errors.resize(errors.size() - 2);
  const double sum = std::accumulate(errors.begin(), errors.end(), 0.0);
  return std::max(least, 1.5 * sum / static_cast<double>(errors.size()));
}

// For each first bin, the log-likelihood of a curve that matches every bin from there on.
Supply perfect_fits(const Supply& supply) {
  Supply fits{};
  double total = 0;
  double sum = 0;
  for (std::size_t bin = kSupplyBins; bin-- > 0;) {
    total += supply[bin];
    if (supply[bin] > 0) sum += supply[bin] * std::log(supply[bin]);
    if (total > 0) fits[bin] = sum - total * std::log(total);
  }
  return fits;
}

// The logarithm of a sum, from those of its terms.
double log_sum(double left, double right) {
  return std::max(left, right) + std::log1p(std::exp(-std::abs(left - right)));
}

double log_likelihood(const std::vector<Curve>& curves, const Supply& supply, double noise) {
  const Supply perfect = perfect_fits(supply);
  double sum = -HUGE_VAL;
  for (const Curve& curve : curves) {
    const double fit =
        std::inner_product(supply.begin(), supply.end(), curve.log_shares.begin(), 0.0);
    sum = log_sum(sum, curve.log_prior + (fit - perfect[curve.first_bin]) / noise);
  }
  return sum;
}

// A few stragglers at the end of a set-up fit a low floor as well as anything.
bool has_floor(const Supply& supply) {
  const auto later = std::span(supply).subspan(kSupplyBins / 2);
  return std::ranges::count_if(later, [](double count) { return count > 0; }) >= kLeastFloorBins &&
         std::accumulate(later.begin(), later.end(), 0.0) >= kLeastFloorObjects;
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

double evidence_of_lasting_rate(const Supply& supply) {
  const Curves& curves = supply_curves();
  const double noise = noise_of(supply);
  double lasting = log_likelihood(curves.plain, supply, noise);
  if (has_floor(supply)) lasting = log_sum(lasting, log_likelihood(curves.compound, supply, noise));
  return lasting - log_likelihood(curves.fading, supply, noise);
}

bool is_slowing(const Supply& supply) {
  constexpr std::size_t kBins = kSupplyBins - kStartUpBins;
  const double mean = mean_from(supply, kStartUpBins);
  return mean - mean_from(supply, kSupplyBins - kBins / 2) >
         kSlowingErrors * std::sqrt(noise_of(supply) * mean / kBins);
}

double mean_from(const Supply& supply, std::size_t first_bin) {
  const auto bins = std::span(supply).subspan(first_bin);
  return std::accumulate(bins.begin(), bins.end(), 0.0) / static_cast<double>(bins.size());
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
