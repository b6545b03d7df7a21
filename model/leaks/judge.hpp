#pragma once

#include <optional>
#include <vector>

#include "model/leaks/lifetimes.hpp"

// Decides whether one owner leaks one kind of object. docs/leaks.md explains the method. All times
// are in seconds.
namespace rdma {

// Objects that were first seen at about the same time, and are still there.
struct Cohort {
  double age = 0;
  double objects = 0;
  double size = 0;
  double weight = 0;  // the sum of the weights of its batches
};

struct Leak {
  double objects = 0;
  double size = 0;
  double objects_per_second = 0;
  double size_per_second = 0;
  double duration = 0;  // for how long it has been going on, as far as is known
  // The owner seldom or never frees an object older than this. Absent if it has freed none at all.
  std::optional<double> longest_lifetime;
  // All the owner's objects by age, in equal steps from `duration` down to 0.
  std::array<double, 16> ages{};
};

// `cohorts` are sorted with the oldest first. A standing verdict needs a little less evidence, so
// that it does not flicker.
std::optional<Leak> judge_leak(const std::vector<Cohort>& cohorts, const Lifetimes& freed,
                               double window, bool is_standing);

}  // namespace rdma
