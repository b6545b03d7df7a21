#include "tests/leaks/families.hpp"

namespace rdma::histories {
namespace {

// Each of `peers` is connected on first use.
void add_first_uses(History& history, Random& random, int peers, double mean, double from = 0) {
  for (int peer = 0; peer < peers; ++peer) add_life(history, from + exponential(random, mean));
}

// A full cache evicts its oldest entry, or any one.
void add_basic_cache(History& history, Random& random, double fills_in, bool evicts_oldest) {
  const auto capacity = static_cast<std::size_t>(log_count(random, 30, 1000));
  std::vector<std::size_t> entries;
  std::size_t evictions = 0;
  for (const double now : arrivals(random, static_cast<double>(capacity) / fills_in)) {
    if (entries.size() < capacity) {
      entries.push_back(history.size());
    } else {
      std::size_t& entry = entries[(evicts_oldest ? evictions++ : random()) % capacity];
      history[entry].freed = now;
      entry = history.size();
    }
    add_life(history, now);
  }
}

History checkpoint_leak(Random& random) {
  History history = start_up(random, 200);
  const int each = log_count(random, 5, 200);
  const double period = uniform(random, 15, 70) * kMinute;
  for (const double now : ticks(random, period, 0.1)) add_batch(history, random, each, now, 30);
  return history;
}

History leak_beside_a_freed_pool(Random& random) {
  History history = start_up(random, 20);
  const double freed = log_uniform(random, 10 * kMinute, 5 * kHour);
  add_batch(history, random, log_count(random, 100, 3000), 0, kMinute, freed);
  add_drip(history, random, log_uniform(random, 15, 300));
  return history;
}

History leak_beside_a_pool(Random& random) {
  History history = start_up(random, 6000);
  add_drip(history, random, log_uniform(random, 6, 300));
  return history;
}

History leak_under_churn(Random& random) {
  History history = start_up(random, 500);
  add_churn(history, random);
  const double rate = log_uniform(random, 15, 300);
  add_drip(history, random, rate, uniform(random, 0, 4 * kHour));
  return history;
}

History leak_beside_a_cache(Random& random) {
  History history = start_up(random, 50);
  const double fills_in = uniform(random, 15, 90) * kMinute;
  add_basic_cache(history, random, fills_in, chance(random, 0.5));
  add_drip(history, random, log_uniform(random, 30, 300));
  return history;
}

History leak_beside_first_uses(Random& random) {
  History history = start_up(random, 50);
  const int peers = log_count(random, 50, 1500);
  add_first_uses(history, random, peers, uniform(random, 10, 60) * kMinute);
  add_drip(history, random, log_uniform(random, 40, 300));
  return history;
}

History first_uses(Random& random) {
  History history = start_up(random, 500);
  if (chance(random, 0.5)) add_churn(history, random);
  const double from = chance(random, 0.3) ? uniform(random, 0, 3 * kHour) : 0;
  const int peers = log_count(random, 40, 3000);
  add_first_uses(history, random, peers, uniform(random, 0.03, 0.33) * (kEnd - from), from);
  return history;
}

History basic_cache(Random& random) {
  History history = start_up(random, 200);
  const double fills_in = uniform(random, 15, 260) * kMinute;
  add_basic_cache(history, random, fills_in, chance(random, 0.5));
  return history;
}

History long_tailed_sessions(Random& random) {
  History history = start_up(random, 50);
  const double least = log_uniform(random, 10, 10 * kMinute);
  const double shape = uniform(random, 0.9, 2);
  const int each = log_count(random, 1, 8);
  for (const double born : arrivals(random, log_uniform(random, 50, 3000) / kEnd)) {
    add_batch(history, random, each, born, 1, born + pareto(random, least, shape));
  }
  return history;
}

History flushed_cache(Random& random) {
  History history = start_up(random, 100);
  const std::vector<double> flushes = ticks(random, uniform(random, 0.3, 3.5) * kHour, 0.2);
  for (const double born : arrivals(random, log_uniform(random, 100, 4000) / kEnd)) {
    add_life(history, born, next_after(flushes, born));
  }
  return history;
}

History a_few_steps(Random& random) {
  History history = start_up(random, 500);
  add_churn(history, random);
  for (int steps = log_count(random, 1, 3); steps > 0; --steps) {
    const int count = log_count(random, 5, 1000);
    const double spread = log_uniform(random, 1, 8 * kMinute);
    add_batch(history, random, count, uniform(random, 0, kEnd), spread);
  }
  return history;
}

History finished_ramp(Random& random) {
  History history = start_up(random, 100);
  const double until = uniform(random, 0.5, 4.5) * kHour;
  for (const double born : arrivals(random, log_uniform(random, 100, 3000) / until, 0, until)) {
    add_life(history, born);
  }
  return history;
}

}  // namespace

std::vector<Family> basic_families() {
  return {{"leak at each checkpoint", true, checkpoint_leak},
          {"leak beside a freed pool", true, leak_beside_a_freed_pool},
          {"leak beside a pool", true, leak_beside_a_pool},
          {"late leak under churn", true, leak_under_churn},
          {"leak beside a cache", true, leak_beside_a_cache},
          {"leak beside first uses", true, leak_beside_first_uses},
          {"first uses", false, first_uses},
          {"cache", false, basic_cache},
          {"long-tailed sessions", false, long_tailed_sessions},
          {"flushed cache", false, flushed_cache},
          {"a few steps", false, a_few_steps},
          {"finished ramp", false, finished_ramp}};
}

}  // namespace rdma::histories
