// Histories written without sight of the leak verdict's code: the first set.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <list>
#include <map>
#include <numbers>
#include <vector>

#include "tests/leaks/history.hpp"

namespace rdma::histories {
namespace {

// A registration cache with popular and unpopular buffers that evicts the least recently used.
// Popular entries may stay for the whole run.
void add_lru_cache(History& history, Random& random, double fill_time) {
  struct Entry {
    int key;
    double born;
  };
  const int capacity = log_count(random, 30, 600);
  const double keys = capacity * log_uniform(random, 5, 100);
  const double skew = uniform(random, 1, 3);
  std::list<Entry> entries;  // The least recently used comes first.
  std::map<int, std::list<Entry>::iterator> by_key;
  for (const double now : arrivals(random, capacity / fill_time)) {
    const int key = static_cast<int>(keys * std::pow(uniform(random), skew));
    if (const auto hit = by_key.find(key); hit != by_key.end()) {
      entries.splice(entries.end(), entries, hit->second);
      continue;
    }
    if (static_cast<int>(entries.size()) == capacity) {
      add_life(history, entries.front().born, now);
      by_key.erase(entries.front().key);
      entries.pop_front();
    }
    by_key[key] = entries.insert(entries.end(), {key, now});
  }
  for (const Entry& entry : entries) add_life(history, entry.born);
}

// Leak: requests free their buffer by a timeout at the latest, but a rare error path forgets to.
History error_path_under_churn(Random& random) {
  History history = start_up(random, 2000);
  const double requests = log_uniform(random, 3000, 25000);
  const double lost = log_uniform(random, 60, 1000) / requests;
  const double median = log_uniform(random, 1, 2 * kMinute);
  const double timeout = median * uniform(random, 3, 10);
  for (const double born : arrivals(random, requests / kEnd)) {
    const double life = std::min(log_normal(random, median, 1), timeout);
    add_life(history, born, chance(random, lost) ? kNever : born + life);
  }
  return history;
}

// Leak: a peer goes down at irregular times, and every failed reconnect leaves a QP behind.
History reconnect_storms(Random& random) {
  History history = start_up(random, 500);
  if (chance(random, 0.5)) add_churn(history, random);
  const double gap = uniform(random, 15, 45) * kMinute;
  const double retry = log_uniform(random, 1, 10);
  for (const double outage : ticks(random, gap, 0.7)) {
    const double length = log_uniform(random, 30, 6 * kMinute);
    for (const double born : ticks(random, retry, 0.2, outage, outage + length)) {
      add_life(history, born);
    }
  }
  return history;
}

// Leak: a full, evicting cache, and beside it registrations that bypass it and are never freed.
History drip_beside_lru_cache(Random& random) {
  History history = start_up(random, 300);
  add_lru_cache(history, random, uniform(random, 8, 25) * kMinute);
  add_drip(history, random, log_uniform(random, 30, 400));
  return history;
}

// Leak: a periodic flush frees everything but the entries whose reference count is stuck.
History flush_misses_some(Random& random) {
  History history = start_up(random, 500);
  const std::vector<double> flushes = ticks(random, log_uniform(random, 8, 70) * kMinute, 0.15);
  const double total = log_uniform(random, 2500, 18000);
  const double stuck = log_uniform(random, 0.025, 0.2);
  for (const double born : arrivals(random, total / kEnd)) {
    add_life(history, born, chance(random, stuck) ? kNever : next_after(flushes, born));
  }
  return history;
}

// Leak: a storage target keeps one QP from each discovery probe, which comes every few minutes.
History slow_probe(Random& random) {
  History history = start_up(random, 4000);
  if (chance(random, 0.5)) add_churn(history, random);
  for (const double born : ticks(random, log_uniform(random, 2, 10) * kMinute, 0.05)) {
    add_life(history, born);
  }
  return history;
}

// Leak: healthy for hours, until a change of configuration starts a steady loss.
History late_onset(Random& random) {
  History history = start_up(random, 3000);
  if (chance(random, 0.7)) add_churn(history, random);
  const double onset = uniform(random, 1.5, 3.5) * kHour;
  add_drip(history, random, log_uniform(random, 25, 900), onset);
  return history;
}

// Leak: lost objects cause more timeouts, which lose more objects, ever faster.
History accelerating(Random& random) {
  History history = start_up(random, 1000);
  if (chance(random, 0.5)) add_churn(history, random);
  const int total = log_count(random, 200, 6000);
  const double scale = uniform(random, 1.2, 4) * kHour;
  for (int i = 0; i < total; ++i) {
    add_life(history, scale * std::log1p(uniform(random) * std::expm1(kEnd / scale)));
  }
  return history;
}

// Leak: load rises and falls like a day's, and a fixed share of the connections is never closed.
History share_of_daily_load(Random& random) {
  History history = start_up(random, 500);
  const double peak = log_uniform(random, 5000, 25000) / kEnd;
  const double period = log_uniform(random, 1.5, 24) * kHour;
  const double phase = uniform(random, 0, 2 * std::numbers::pi);
  const double swing = uniform(random, 0.15, 0.35);
  const double mean = log_uniform(random, 20, 8 * kMinute);
  const double lost = log_uniform(random, 0.03, 0.15);
  for (const double born : arrivals(random, peak)) {
    const double load = 1 - swing + swing * std::sin(phase + 2 * std::numbers::pi * born / period);
    if (!chance(random, load)) continue;
    const double life = exponential(random, mean);
    add_life(history, born, chance(random, lost) ? kNever : born + life);
  }
  return history;
}

// Healthy: pools are set up in stages, one for each library or model shard, and then kept.
History staged_start_up(Random& random) {
  History history = start_up(random, 500);
  if (chance(random, 0.6)) add_churn(history, random);
  const double ready = log_uniform(random, 10, 120) * kMinute;
  const int stages = log_count(random, 2, 8);
  for (int stage = 0; stage < stages; ++stage) {
    const int count = log_count(random, 8, 800);
    const double start = uniform(random, 0, ready);
    add_batch(history, random, count, start, log_uniform(random, 1, 5 * kMinute));
  }
  return history;
}

// Healthy: a bounded cache that fills, perhaps slowly, and then evicts the least recently used.
History lru_cache(Random& random) {
  History history = start_up(random, 1000);
  add_lru_cache(history, random, log_uniform(random, 8, 100) * kMinute);
  return history;
}

// Healthy: entries expire after a fixed time, which may be hours, when a sweep finds them.
History ttl_cache(Random& random) {
  History history = start_up(random, 500);
  if (chance(random, 0.4)) add_churn(history, random);
  const double ttl = log_uniform(random, 10, 180) * kMinute;
  const double rate = log_uniform(random, 200, 10000) / kEnd;
  const std::vector<double> sweeps = ticks(random, log_uniform(random, 5, 10 * kMinute), 0);
  for (const double born : arrivals(random, rate)) {
    add_life(history, born, next_after(sweeps, born + ttl));
  }
  return history;
}

// Healthy: most connections last seconds or minutes, a few last hours, and all of them close.
History heavy_tailed_connections(Random& random) {
  History history = start_up(random, 200);
  const double rate = log_uniform(random, 500, 25000) / kEnd;
  const bool power_law = chance(random, 0.5);
  const double typical = log_uniform(random, 10, 4 * kMinute);
  const double shape = uniform(random, 1.1, 2);
  for (const double born : arrivals(random, rate)) {
    const double life =
        power_law ? pareto(random, typical, shape) : log_normal(random, typical, shape);
    add_life(history, born, born + life);
  }
  return history;
}

// Healthy: registrations pile up until a flush, minutes or hours apart, frees them all.
History flush_sawtooth(Random& random) {
  History history = start_up(random, 1000);
  if (chance(random, 0.4)) add_churn(history, random);
  const std::vector<double> flushes = ticks(random, log_uniform(random, 15, 160) * kMinute, 0.15);
  for (const double born : arrivals(random, log_uniform(random, 300, 12000) / kEnd)) {
    add_life(history, born, next_after(flushes, born));
  }
  return history;
}

// Healthy: a rank connects to each peer on first use, to near peers soon and to far ones later.
History lazy_peers(Random& random) {
  History history = start_up(random, 100);
  if (chance(random, 0.4)) add_churn(history, random);
  const int peers = log_count(random, 32, 1800);
  const int rails = log_count(random, 1, 4);
  const double slowest = log_uniform(random, 15, 80) * kMinute;
  const double fastest = slowest / log_uniform(random, 1, 30);
  for (int peer = 0; peer < peers; ++peer) {
    const double first_use = exponential(random, log_uniform(random, fastest, slowest));
    add_batch(history, random, rails, first_use, 0.1);
  }
  return history;
}

// Healthy: a pool follows waves of load, giving back its newest or its oldest members.
History autoscaled_pool(Random& random) {
  History history = start_up(random, 200);
  const double size = log_uniform(random, 30, 1200);
  const double period = uniform(random, 0.7, 4) * kHour;
  const double phase = uniform(random, 0, 2 * std::numbers::pi);
  const double swing = uniform(random, 0.3, 0.9);
  const bool newest_first = chance(random, 0.6);
  std::list<double> members;
  for (const double now : ticks(random, uniform(random, 1, 8) * kMinute, 0)) {
    const double load = 1 + swing * std::sin(phase + 2 * std::numbers::pi * now / period);
    const auto wanted = static_cast<std::size_t>(jittered(random, size * load, 0.06));
    while (members.size() < wanted) members.push_back(now);
    while (members.size() > wanted) {
      const auto member = newest_first ? --members.end() : members.begin();
      add_life(history, *member, now);
      members.erase(member);
    }
  }
  for (const double born : members) add_life(history, born);
  return history;
}

// Healthy: a solver works in phases of different sizes. Each registers some buffers at once and
// more as it goes, and frees them all when it ends.
History solver_phases(Random& random) {
  History history = start_up(random, 500);
  const double typical = log_uniform(random, 20, 90) * kMinute;
  const double size = log_uniform(random, 20, 800);
  double start = uniform(random, 0, 5 * kMinute);
  while (start < kEnd) {
    const double length = jittered(random, typical, 0.5);
    const double count = size * log_uniform(random, 0.4, 2.5);
    const double at_once = uniform(random, 0.2, 1);
    add_batch(history, random, static_cast<int>(count * at_once), start, 20, start + length);
    add_batch(history, random, static_cast<int>(count * (1 - at_once)), start, length,
              start + length);
    start += length + exponential(random, kMinute);
  }
  return history;
}

}  // namespace

std::vector<Family> first_blind_families() {
  return {
      {"error_path_under_churn", true, error_path_under_churn},
      {"reconnect_storms", true, reconnect_storms},
      {"drip_beside_lru_cache", true, drip_beside_lru_cache},
      {"flush_misses_some", true, flush_misses_some},
      {"slow_probe", true, slow_probe},
      {"late_onset", true, late_onset},
      {"accelerating", true, accelerating},
      {"share_of_daily_load", true, share_of_daily_load},
      {"staged_start_up", false, staged_start_up},
      {"lru_cache", false, lru_cache},
      {"ttl_cache", false, ttl_cache},
      {"heavy_tailed_connections", false, heavy_tailed_connections},
      {"flush_sawtooth", false, flush_sawtooth},
      {"lazy_peers", false, lazy_peers},
      {"autoscaled_pool", false, autoscaled_pool},
      {"solver_phases", false, solver_phases},
  };
}

}  // namespace rdma::histories
