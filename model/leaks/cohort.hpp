#pragma once

#include <algorithm>
#include <span>

namespace rdma {

// Objects that were first seen at about the same time, and are still there.
struct Cohort {
  double age = 0;      // less the gaps between scrapes
  double objects = 0;  // of those from a gap, only a share
  double size = 0;
  double weight = 0;  // the sum of the weights of its batches
  double true_age = 0;
  double true_objects = 0;
};

// Sorted with the oldest first.
using Cohorts = std::span<const Cohort>;

inline Cohorts aged_between(Cohorts cohorts, double oldest, double youngest) {
  const auto first =
      std::ranges::partition_point(cohorts, [=](auto& one) { return one.age > oldest; });
  const auto end =
      std::ranges::partition_point(cohorts, [=](auto& one) { return one.age >= youngest; });
  return {first, std::max(first, end)};
}

inline double sum_of(Cohorts cohorts, double Cohort::*member) {
  double sum = 0;
  for (const Cohort& cohort : cohorts) sum += cohort.*member;
  return sum;
}

}  // namespace rdma
