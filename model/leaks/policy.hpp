#pragma once

#include <cstddef>

namespace rdma {

// Every figure that decides whether an owner leaks. docs/leaks.md explains the rules. Times
// are in windows.
struct LeakPolicy {
  // Which frees show what an owner normally does.
  double memory_of_frees = 8;  // or that many of the object's own lifetimes
  double pool_objects = 8;     // freed together, after at least `long_life`
  double long_life = 0.25;
  double pool_set_up = 0.1;
  double pool_release = 0.25;
  double between_pools = 2;
  double first_objects = 0.25;  // those from start-up
  double memory_of_drain = 0.5;

  // 1. There is an age past which it hardly frees anything.
  double least_horizon = 1.0 / 12;
  // The share that may be freed while their age grows by a factor of e. Heavy-tailed lifetimes lose
  // half or more, and a leak loses nothing.
  double mortality = 0.35;
  double mortality_to_stand = 0.55;
  double assumed_frees = 2;  // so that a few lucky survivors prove nothing
  double stray_frees = 3;

  // 2. Objects past that age keep coming.
  double least_supply = 1;
  double least_spells = 6;
  double least_even_spells = 4;
  double longest_even_pause = 0.3;  // as a share of the period
  double least_silence = 0.4;
  double silence_in_pauses = 2.5;
  double onset = 3;  // a supply that began late is this many times as fast as the one before

  // 3. The supply does not die away: its later half has this share of the earlier one's rate.
  double least_later_share = 0.7;
  double doubt = 1;           // in standard errors
  double least_error = 0.05;  // no real program is steadier, however many objects it makes
  // What the later half must hold to be a leak that remains after something larger.
  double least_floor_share = 0.8;
  double least_floor_bins = 5;
  double least_floor_objects = 18;

  // 4. The new objects do not just replace old ones: those go at another rate, by this factor.
  double same_rate = 2.5;
  double same_count = 0.15;

  // A verdict stands through a lull that is no longer than either.
  double longest_lull = 2;
  double lull_in_durations = 0.5;

  // On irdma, a queue has one MR and a CQ can have two. This allows for error.
  double buffers_of_a_queue = 2.2;

  // A time without scrapes is a gap if it is longer than both.
  double least_gap = 0.2;
  double least_gap_in_steps = 3;

  // A verdict with no limit in reach becomes a warning when it has stood for this long.
  double standing_to_warn = 10;
};

inline constexpr LeakPolicy kLeakPolicy;

}  // namespace rdma
