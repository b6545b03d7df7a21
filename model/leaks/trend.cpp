#include "model/leaks/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace rdma {
namespace {

// Decay times, as fractions of the period. A supply that fades more slowly passes for a steady one.
constexpr std::array kDecays = {0.03, 0.045, 0.065, 0.09, 0.12, 0.155,
                                0.2,  0.25,  0.31,  0.38, 0.47, 0.6};
// A steady rate on top of a fading one has more freedom to fit, and must fit this much better.
constexpr double kPriceOfTwoParts = 2.5;

// The logarithm of the share of each bin, for a rate over the period from 0 to 1.
template <typename Rate>
Supply curve_of(const Rate& rate) {
  Supply curve{};
  for (std::size_t bin = kStartUpBins; bin < kSupplyBins; ++bin) {
    curve[bin] = rate((static_cast<double>(bin) + 0.5) / kSupplyBins);
  }
  const double sum = std::accumulate(curve.begin(), curve.end(), 0.0);
  for (std::size_t bin = kStartUpBins; bin < kSupplyBins; ++bin) {
    curve[bin] = std::log(curve[bin] / sum);
  }
  return curve;
}

// Set-up on first use: of equally popular peers, or of a few popular ones and a long tail.
std::vector<Supply> fading_curves() {
  std::vector<Supply> curves;
  for (const double decay : kDecays) {
    curves.push_back(curve_of([=](double t) { return std::exp(-t / decay); }));
  }
  for (const double power : {0.55, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0}) {
    for (const double delay : {0.0, 0.03, 0.08, 0.15, 0.3}) {
      if (delay < (power - 0.5) / 3)
        curves.push_back(curve_of([=](double t) { return std::pow(t + delay, -power); }));
    }
  }
  return curves;
}

// A leak beside such a set-up, which has ended by now.
std::vector<Supply> two_part_curves() {
  std::vector<Supply> curves;
  for (const double decay : kDecays) {
    for (int step = 0; step < 24; ++step) {
      const double height = std::exp2(step / 2.0);
      if (height * std::exp(-0.8 / decay) > 1) break;
      curves.push_back(curve_of([=](double t) { return 1 + height * std::exp(-t / decay); }));
    }
  }
  return curves;
}

double best_fit(const std::vector<Supply>& curves, const Supply& supply) {
  double best = -HUGE_VAL;
  for (const Supply& curve : curves) {
    best = std::max(best, std::inner_product(curve.begin(), curve.end(), supply.begin(), 0.0));
  }
  return best;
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
  static const std::vector<Supply> steady = {curve_of([](double) { return 1.0; })};
  static const std::vector<Supply> fading = fading_curves();
  static const std::vector<Supply> two_parts = two_part_curves();
  const double total = std::accumulate(supply.begin() + kStartUpBins, supply.end(), 0.0);
  double perfect_fit = 0;
  for (std::size_t bin = kStartUpBins; bin < kSupplyBins; ++bin) {
    if (supply[bin] > 0) perfect_fit += supply[bin] * std::log(supply[bin] / total);
  }
  const double of_steady = best_fit(steady, supply);
  const double of_fading = best_fit(fading, supply);
  const double of_two_parts = best_fit(two_parts, supply);
  // Bursts and changing load make the counts noisier than independent arrivals would be.
  const double misfit = perfect_fit - std::max({of_steady, of_fading, of_two_parts});
  const double noise = std::max(1.0, 2 * misfit / (kSupplyBins - kStartUpBins - 2));
  return std::max((of_steady - of_fading) / noise,
                  (of_two_parts - of_fading) / noise - kPriceOfTwoParts);
}

}  // namespace rdma
