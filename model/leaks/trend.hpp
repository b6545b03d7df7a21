#pragma once

#include <array>
#include <optional>

namespace rdma {

inline constexpr std::size_t kSupplyBins = 24;
// The first bins hold whatever the owner made at start-up, and say nothing about the trend.
inline constexpr std::size_t kStartUpBins = 2;

// How many of the objects that are still there were created in each equal part of a period.
using Supply = std::array<double, kSupplyBins>;

// Cuts down up to two lone peaks, such as a pool that was made in mid-life.
Supply without_peaks(Supply supply);

// Objects in a bin, in each half of the period.
struct TwoRates {
  double earlier = 0;
  double later = 0;
};

// Absent if the supply lasts. A standing verdict has the benefit of the doubt.
std::optional<TwoRates> dying_away(const Supply& supply, bool is_standing);

// The mean of the bins from `first_bin` on.
double mean_from(const Supply& supply, std::size_t first_bin);

// How many objects come in a bin by now.
double current_rate(const Supply& supply);

}  // namespace rdma
