#pragma once

#include <optional>
#include <variant>

#include "model/leaks/cohort.hpp"
#include "model/leaks/level.hpp"
#include "model/leaks/lifetimes.hpp"

// Decides whether one owner leaks one kind of object. docs/leaks.md explains the method. All
// times are in seconds.
namespace rdma {

struct Leak {
  double objects = 0;
  double size = 0;
  double objects_per_second = 0;
  double size_per_second = 0;
  double duration = 0;  // for how long it has been going on, as far as is known
  // The owner seldom or never frees an object older than this. Absent if it has lately freed none,
  // apart from a pool or objects from its start-up.
  std::optional<double> longest_lifetime;
  // All the owner's objects by age, in equal steps from `duration` down to 0.
  std::array<double, 16> ages{};
  // For how long the supply has been too slow or still for a verdict. The figures are from before.
  double lull = 0;
};

// The rule by which an owner does not leak, and what was measured against what.
struct Acquittal {
  // In the order in which they are applied.
  enum class Rule : std::uint8_t {
    few_arrivals,
    too_young,       // the age of its oldest, and the window
    frees_old_ones,  // the age up to which it has freed, and that of its oldest
    few_survivors,   // how many it holds, and the age of its oldest
    few_spells,      // how many, and how many it takes
    short_supply,    // for how long they came, and how long it takes
    supply_ended,    // the silence, and the longest that a leak may have
    slowing,         // the later rate, and the earlier
    replacement,     // the rate of new ones, and that at which old ones go
    level_count,     // how far the count has moved, and how far a leak would move it
    queue_buffers,   // the rate of MRs, and that of leaked queues
  };

  Rule rule = Rule::few_arrivals;
  double figure = 0;
  double against = 0;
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

using LeakVerdict = std::variant<Acquittal, Leak>;

// An uneven leak has lulls, through which its verdict stands while the objects stay.
std::optional<Leak> through_a_lull(Leak before, const Acquittal& now, Cohorts cohorts,
                                   double elapsed, double window);

LeakVerdict judge_leak(Cohorts cohorts, const LeakEvidence& evidence, bool reuses_ids,
                       double window);

}  // namespace rdma
