#include "model/leaks/curves.hpp"

#include <cmath>
#include <functional>

namespace rdma {
namespace {

// Rates over a time that runs from 0 to 1.
using Shapes = std::vector<std::function<double(double)>>;

// A supply that fades more slowly than these decay times passes for a lasting one.
constexpr std::array kDecays = {0.03, 0.045, 0.065, 0.09, 0.12, 0.155,
                                0.2,  0.25,  0.31,  0.38, 0.47, 0.6};
// An owner can change its ways, so a curve may begin late, at a price for each bin that it skips.
constexpr std::size_t kLatestFirstBin = 16;
constexpr double kPriceOfABin = 2.5;

Shapes steady() {
  return {[](double) { return 1.0; }};
}

// A leak that follows the load, or feeds itself.
Shapes drifting() {
  Shapes shapes;
  for (const double growth : {-0.75, 1.0, 2.0, 4.0}) {
    shapes.emplace_back([=](double t) { return std::exp(growth * t); });
  }
  return shapes;
}

Shapes stepping_down() {
  Shapes shapes;
  for (const double step : {0.25, 0.33, 0.42, 0.5, 0.58, 0.67, 0.75}) {
    for (const double height : {2.5, 5.0}) {
      shapes.emplace_back([=](double t) { return t < step ? height : 1; });
    }
  }
  return shapes;
}

// A leak beside a set-up that has been the smaller of the two for a while.
Shapes fading_to_a_floor() {
  Shapes shapes;
  for (const double decay : kDecays) {
    for (int step = 0; step < 16; ++step) {
      const double height = std::exp2(step / 2.0);
      if (height * std::exp(-0.7 / decay) > 1) break;
      shapes.emplace_back([=](double t) { return 1 + height * std::exp(-t / decay); });
    }
  }
  return shapes;
}

// Set-up on first use: of equally popular peers, of unequal ones, or of an endless tail of them.
Shapes fading() {
  Shapes shapes;
  for (const double decay : kDecays) {
    shapes.emplace_back([=](double t) { return std::exp(-t / decay); });
    if (decay < 0.15) continue;
    for (const double power : {0.25, 0.5, 0.75, 1.0, 1.4}) {
      shapes.emplace_back(
          [=](double t) { return std::pow(t, -power) * std::exp(-t / (1.3 * decay)); });
    }
  }
  for (const double power : {0.55, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0}) {
    for (const double delay : {0.0, 0.03, 0.08, 0.15, 0.3}) {
      if (delay >= (power - 0.5) / 3) break;
      shapes.emplace_back([=](double t) { return std::pow(t + delay, -power); });
    }
  }
  return shapes;
}

// Each kind of shape is equally likely, so a kind gains nothing by having many members.
void add_kind(std::vector<Curve>& curves, const Shapes& shapes, std::size_t first_bin) {
  const auto skipped = static_cast<double>(first_bin - kStartUpBins);
  for (const auto& shape : shapes) {
    Curve curve{first_bin, -kPriceOfABin * skipped - std::log(static_cast<double>(shapes.size()))};
    std::array<double, kSupplyBins> rates{};
    double sum = 0;
    for (std::size_t bin = first_bin; bin < kSupplyBins; ++bin) {
      rates[bin] = shape((static_cast<double>(bin) + 0.5 - skipped) / (kSupplyBins - skipped));
      sum += rates[bin];
    }
    for (std::size_t bin = first_bin; bin < kSupplyBins; ++bin) {
      curve.log_shares[bin] = static_cast<float>(std::log(rates[bin] / sum));
    }
    curves.push_back(curve);
  }
}

Curves make_curves() {
  Curves curves;
  for (std::size_t bin = kStartUpBins; bin <= kLatestFirstBin; bin += 2) {
    std::vector<Curve>& even = bin == kStartUpBins ? curves.plain : curves.compound;
    add_kind(even, steady(), bin);
    add_kind(even, drifting(), bin);
    add_kind(curves.compound, stepping_down(), bin);
    add_kind(curves.compound, fading_to_a_floor(), bin);
    add_kind(curves.fading, fading(), bin);
  }
  return curves;
}

}  // namespace

const Curves& supply_curves() {
  static const Curves curves = make_curves();
  return curves;
}

}  // namespace rdma
