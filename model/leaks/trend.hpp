#pragma once

#include "model/leaks/curves.hpp"

namespace rdma {

// How many of the objects that are still there were created in each equal part of a period.
using Supply = std::array<double, kSupplyBins>;

// Cuts down up to two lone peaks, such as a pool that was made in mid-life.
Supply without_peaks(Supply supply);

// The logarithm of the odds that the supply lasts and does not die away.
double evidence_of_lasting_rate(const Supply& supply);

// Whether the later half holds fewer objects than chance explains.
bool is_slowing(const Supply& supply);

// The mean of the bins from `first_bin` on.
double mean_from(const Supply& supply, std::size_t first_bin);

// How many objects come in a bin by now.
double current_rate(const Supply& supply);

}  // namespace rdma
