#pragma once

#include <optional>

#include "model/leaks/cohort.hpp"
#include "model/leaks/level.hpp"
#include "model/leaks/lifetimes.hpp"

// Decides whether one owner leaks one kind of object. docs/leak-method.md explains the method. All
// times are in seconds.
namespace rdma {

struct Leak {
  double objects = 0;
  double size = 0;
  double objects_per_second = 0;
  double size_per_second = 0;
  double duration = 0;  // for how long it has been going on, as far as is known
  // The owner seldom or never frees an object older than this. Absent if it has freed none, apart
  // from a pool or objects from its start-up.
  std::optional<double> longest_lifetime;
  // All the owner's objects by age, in equal steps from `duration` down to 0.
  std::array<double, 16> ages{};
};

// What is remembered of an owner from one walk to the next.
struct LeakEvidence {
  Lifetimes freed{0};
  Level level;
  bool is_leaking = false;

  template <typename Archive>
  friend void transfer(Archive& archive, LeakEvidence& evidence) {
    archive(evidence.freed, evidence.level, evidence.is_leaking);
  }
};

std::optional<Leak> judge_leak(Cohorts cohorts, const LeakEvidence& evidence, bool reuses_ids,
                               double window);

}  // namespace rdma
