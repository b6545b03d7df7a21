#pragma once

#include <array>

namespace rdma {

// How many of the objects that are still there were created in each equal part of a period.
inline constexpr std::size_t kSupplyBins = 24;
using Supply = std::array<double, kSupplyBins>;

// The first bins hold whatever the owner made at start-up, and say nothing about the trend.
inline constexpr std::size_t kStartUpBins = 2;

// Cuts down up to two lone peaks, such as a pool that was made in mid-life.
Supply without_peaks(Supply supply);

// How much better a lasting rate explains the supply than the best curve that dies away does, as a
// log-likelihood ratio scaled to the noise. Negative if the supply flattens.
double evidence_of_lasting_rate(const Supply& supply);

}  // namespace rdma
