#pragma once

#include <array>
#include <cstddef>
#include <vector>

// The shapes that a supply of objects can have over a period.
namespace rdma {

inline constexpr std::size_t kSupplyBins = 24;
// The first bins hold whatever the owner made at start-up, and say nothing about the trend.
inline constexpr std::size_t kStartUpBins = 2;

struct Curve {
  std::size_t first_bin = 0;  // it makes no claim about the bins before
  double log_prior = 0;
  std::array<float, kSupplyBins> log_shares{};
};

struct Curves {
  std::vector<Curve> plain;     // a leak alone, through the whole period
  std::vector<Curve> compound;  // a leak that remains after something larger has ended
  std::vector<Curve> fading;    // no leak
};

const Curves& supply_curves();

}  // namespace rdma
