// Made-up histories of one owner's objects, and the draws and shapes that they are built from.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <string_view>
#include <vector>

namespace rdma::histories {

inline constexpr double kMinute = 60, kHour = 3600, kNever = 1e18;
// How long a history is, unless its family says otherwise, and how long it can be.
inline constexpr double kEnd = 6 * kHour, kLongest = 30 * kHour;

// Seconds since the process started.
struct Life {
  double born;
  double freed = kNever;
  double bytes = 4096;
};

// One owner's objects of one kind, in any order.
using History = std::vector<Life>;
using Random = std::mt19937;

struct Family {
  std::string_view name;
  bool leaks;
  History (*make)(Random&);
  double end = kEnd;
};

// The draws use the generator's raw output, so every standard library gives the same histories.
// Make one draw in a statement: the order in which arguments are evaluated is not fixed.

// Never returns either bound.
inline double uniform(Random& random, double low = 0, double high = 1) {
  return low + (high - low) * (static_cast<double>(random()) + 0.5) / 4294967296.0;
}

inline double log_uniform(Random& random, double low, double high) {
  return low * std::pow(high / low, uniform(random));
}

// From low to high inclusive, with small counts the more likely.
inline int log_count(Random& random, int low, int high) {
  return static_cast<int>(log_uniform(random, low, high + 1));
}

inline bool chance(Random& random, double probability) { return uniform(random) < probability; }

inline double exponential(Random& random, double mean) { return -mean * std::log(uniform(random)); }

inline double log_normal(Random& random, double median, double sigma) {
  const double radius = std::sqrt(exponential(random, 2));
  return median * std::exp(sigma * radius * std::cos(uniform(random, 0, 2 * std::numbers::pi)));
}

inline double pareto(Random& random, double least, double shape) {
  return least * std::pow(uniform(random), -1 / shape);
}

// The value, give or take that share of it.
inline double jittered(Random& random, double value, double share) {
  return value * uniform(random, 1 - share, 1 + share);
}

// Random times in order, at a mean rate per second.
inline std::vector<double> arrivals(Random& random, double rate, double from = 0,
                                    double until = kEnd) {
  std::vector<double> times;
  double now = from + exponential(random, 1 / rate);
  while (now < std::min(until, kLongest)) {
    times.push_back(now);
    now += exponential(random, 1 / rate);
  }
  return times;
}

// The times of a timer whose period varies by the share `jitter`.
inline std::vector<double> ticks(Random& random, double period, double jitter, double from = 0,
                                 double until = kEnd) {
  std::vector<double> times;
  double now = from + jittered(random, period, jitter);
  while (now < std::min(until, kLongest)) {
    times.push_back(now);
    now += jittered(random, period, jitter);
  }
  return times;
}

// The first of the ordered times that is later than `now`, or kNever.
inline double next_after(const std::vector<double>& times, double now) {
  const auto next = std::upper_bound(times.begin(), times.end(), now);
  return next == times.end() ? kNever : *next;
}

inline void add_life(History& history, double born, double freed = kNever, double bytes = 4096) {
  history.push_back({born, std::max(born, freed), bytes});
}

// Objects made within `spread` seconds of `start` and freed together.
inline void add_batch(History& history, Random& random, int count, double start, double spread,
                      double freed = kNever) {
  for (int i = 0; i < count; ++i) add_life(history, start + uniform(random, 0, spread), freed);
}

// Up to `most` objects that are made at start-up and kept.
inline History start_up(Random& random, int most) {
  History history;
  const int count = log_count(random, 2, most);
  const double spread = log_uniform(random, 1, 2 * kMinute);
  add_batch(history, random, count, 0, spread);
  return history;
}

// Short-lived objects all through the run, as requests make them.
inline void add_churn(History& history, Random& random) {
  const double rate = log_uniform(random, 100, 8000) / kEnd;
  const double mean = log_uniform(random, 2, 3 * kMinute);
  for (const double born : arrivals(random, rate)) {
    add_life(history, born, born + exponential(random, mean));
  }
}

// Objects that are never freed, arriving at random from `from` to the end.
inline void add_drip(History& history, Random& random, double per_hour, double from = 0) {
  for (const double born : arrivals(random, per_hour / kHour, from)) add_life(history, born);
}

}  // namespace rdma::histories
