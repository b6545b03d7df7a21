// Histories written without sight of the leak verdict's code: the second set.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <vector>

#include "tests/leaks/history.hpp"

namespace rdma::histories {
namespace {

// Leak: a training job rebuilds its communicator now and then, and each teardown misses a part.
History rebuild_leaves_remnant(Random& random) {
  History history = start_up(random, 300);
  const int size = log_count(random, 64, 800);
  const int missed = std::max(4, static_cast<int>(size * log_uniform(random, 0.02, 0.3)));
  const double period = log_uniform(random, 12, 50) * kMinute;
  double start = uniform(random, 0, 3 * kMinute);
  while (start < kEnd) {
    const double teardown = start + jittered(random, period, 0.3);
    add_batch(history, random, size - missed, start, 15, teardown);
    add_batch(history, random, missed, start, 15);
    start = teardown + log_uniform(random, 1, kMinute);
  }
  return history;
}

// Leak: connections made on first use flatten out, but onto a steady loss and not a plateau.
History warm_up_onto_a_slope(Random& random) {
  History history = start_up(random, 200);
  if (chance(random, 0.4)) add_churn(history, random);
  const int peers = log_count(random, 200, 4000);
  const double mean = log_uniform(random, 5, 35) * kMinute;
  for (int peer = 0; peer < peers; ++peer) add_life(history, exponential(random, mean));
  add_drip(history, random, log_uniform(random, 30, 300));
  return history;
}

// Leak: a server drains its first clients over hours, so that the count may fall while it leaks.
History drip_behind_a_drain(Random& random) {
  History history = start_up(random, 200);
  const int clients = log_count(random, 500, 5000);
  const double drained = uniform(random, 1.5, 4) * kHour;
  for (int client = 0; client < clients; ++client) {
    const double born = uniform(random, 0, 2 * kMinute);
    add_life(history, born, uniform(random, 5 * kMinute, drained));
  }
  if (chance(random, 0.5)) add_churn(history, random);
  add_drip(history, random, log_uniform(random, 25, 400));
  return history;
}

// Leak: a kernel module serves jobs of many sizes, and keeps the queues of those that are killed.
History killed_jobs_stay(Random& random) {
  History history = start_up(random, 200);
  const double gap = log_uniform(random, 1.5, 5) * kMinute;
  const double time_limit = uniform(random, 10, 45) * kMinute;
  const int queues = log_count(random, 2, 12);
  const std::vector<double> kills = ticks(random, uniform(random, 10, 30) * kMinute, 0.8);
  for (const double start : arrivals(random, 1 / gap)) {
    const int count = queues * log_count(random, 1, 16);
    add_batch(history, random, count, start, 5, start + log_uniform(random, 30, time_limit));
  }
  for (const double start : kills) {
    add_batch(history, random, queues * log_count(random, 1, 16), start, 5);
  }
  return history;
}

// Leak: a bounded endpoint store evicts its oldest entry, but cannot destroy the QPs of one that
// has work in flight. Nothing is lost until the store is full.
History eviction_fails(Random& random) {
  History history = start_up(random, 100);
  const int capacity = log_count(random, 32, 256);
  const int lanes = log_count(random, 1, 4);
  const double turnover = log_uniform(random, 10, 50) * kMinute;
  const double busy = log_uniform(random, 0.12, 0.5) * std::min(1.0, turnover / (20 * kMinute));
  const std::vector<double> opened = arrivals(random, capacity / turnover);
  for (std::size_t i = 0; i < opened.size(); ++i) {
    const std::size_t evictor = i + static_cast<std::size_t>(capacity);
    const bool stays = evictor >= opened.size() || chance(random, busy);
    add_batch(history, random, lanes, opened[i], 0.1, stays ? kNever : opened[evictor]);
  }
  return history;
}

// Leak: a worker loses registrations only while it has a batch to work on, at a pace that differs
// from batch to batch, and is idle between them.
History leaks_while_busy(Random& random) {
  History history = start_up(random, 1500);
  const double pace = log_uniform(random, 60, 800) / kHour;
  const double temporaries = log_uniform(random, 0.1, 6);
  const double mean = log_uniform(random, 5, 2 * kMinute);
  double start = uniform(random, 0, 30 * kMinute);
  while (start < kEnd) {
    const double stop = start + uniform(random, 10, 50) * kMinute;
    const double rate = pace * log_uniform(random, 0.5, 2);
    for (const double born : arrivals(random, rate, start, stop)) add_life(history, born);
    for (const double born : arrivals(random, rate * temporaries, start, stop)) {
      add_life(history, born, born + exponential(random, mean));
    }
    start = stop + uniform(random, 10, 50) * kMinute;
  }
  return history;
}

// Healthy: a cache that fills and then evicts at random, so that a few entries grow very old.
History random_eviction(Random& random) {
  History history = start_up(random, 500);
  const double fill_time = log_uniform(random, 8, 130) * kMinute;
  const double capacity = std::max(30.0, log_uniform(random, 300, 18000) * fill_time / kEnd);
  std::vector<double> slots;
  for (const double now : arrivals(random, capacity / fill_time)) {
    if (static_cast<double>(slots.size()) < capacity) {
      slots.push_back(now);
      continue;
    }
    double& victim = slots[random() % slots.size()];
    add_life(history, victim, now);
    victim = now;
  }
  for (const double born : slots) add_life(history, born);
  return history;
}

// Healthy: a free list never shrinks, and grows by a chunk whenever a steady, noisy demand sets a
// new record, which happens ever more rarely.
History high_water_free_list(Random& random) {
  History history = start_up(random, 100);
  if (chance(random, 0.4)) add_churn(history, random);
  const double typical = log_uniform(random, 20, 1200);
  const double sigma = uniform(random, 0.05, 0.3);
  const double warm_up = log_uniform(random, 1, 25) * kMinute;
  const int chunk = log_count(random, 1, 32);
  int size = 0;
  for (const double now : ticks(random, log_uniform(random, 2, 30), 0.5)) {
    const double demand = -std::expm1(-now / warm_up) * log_normal(random, typical, sigma);
    for (; size < demand; size += chunk) add_batch(history, random, chunk, now, 0.5);
  }
  return history;
}

// Healthy: a cluster is brought up node by node at an even pace, and then stops growing for good.
History roll_out_then_steady(Random& random) {
  History history = start_up(random, 300);
  if (chance(random, 0.5)) add_churn(history, random);
  const int nodes = log_count(random, 6, 200);
  const int queues = log_count(random, 2, 32);
  const double done = uniform(random, 0.75, 3.25) * kHour;
  for (const double joined : ticks(random, done / nodes, 0.5, 0, done)) {
    add_batch(history, random, queues, joined, 3);
  }
  return history;
}

// Healthy: each checkpoint registers new buffers, and only the last few checkpoints are kept.
History last_checkpoints_kept(Random& random) {
  History history = start_up(random, 2000);
  if (chance(random, 0.5)) add_churn(history, random);
  const int kept = log_count(random, 2, 6);
  const double period = uniform(random, 50, 180) * kMinute / kept;
  const double size = log_uniform(random, 8, 400);
  const std::vector<double> saves = ticks(random, period, 0.1);
  for (std::size_t i = 0; i < saves.size(); ++i) {
    const std::size_t successor = i + static_cast<std::size_t>(kept);
    const double freed = successor < saves.size() ? saves[successor] + kMinute : kNever;
    const int count = static_cast<int>(jittered(random, size, 0.1));
    add_batch(history, random, count, saves[i], 30, freed);
  }
  return history;
}

// Healthy: a cache grows to its high mark, then drops its oldest entries down to its low mark.
History watermark_trimming(Random& random) {
  History history = start_up(random, 500);
  const double fill_time = log_uniform(random, 20, 160) * kMinute;
  const double high = std::max(40.0, log_uniform(random, 400, 15000) * fill_time / kEnd);
  const double low = high * uniform(random, 0.4, 0.9);
  std::deque<double> entries;
  for (const double now : arrivals(random, high / fill_time)) {
    entries.push_back(now);
    if (static_cast<double>(entries.size()) < high) continue;
    while (static_cast<double>(entries.size()) > low) {
      add_life(history, entries.front(), now);
      entries.pop_front();
    }
  }
  for (const double born : entries) add_life(history, born);
  return history;
}

// Healthy: traffic grows through the whole run, as in a morning, and the count with it, but every
// client leaves in its usual time.
History rising_traffic(Random& random) {
  History history = start_up(random, 300);
  const double peak = log_uniform(random, 2000, 30000) / kEnd;
  const double least = uniform(random, 0.02, 0.3);
  const double curve = uniform(random, 0.7, 2.5);
  const double median = log_uniform(random, 3, 35) * kMinute;
  const double sigma = uniform(random, 0.2, 0.8);
  for (const double born : arrivals(random, peak)) {
    if (!chance(random, least + (1 - least) * std::pow(born / kEnd, curve))) continue;
    add_life(history, born, born + log_normal(random, median, sigma));
  }
  return history;
}

}  // namespace

std::vector<Family> second_blind_families() {
  return {
      {"rebuild_leaves_remnant", true, rebuild_leaves_remnant},
      {"warm_up_onto_a_slope", true, warm_up_onto_a_slope},
      {"drip_behind_a_drain", true, drip_behind_a_drain},
      {"killed_jobs_stay", true, killed_jobs_stay},
      {"eviction_fails", true, eviction_fails},
      {"leaks_while_busy", true, leaks_while_busy},
      {"random_eviction", false, random_eviction},
      {"high_water_free_list", false, high_water_free_list},
      {"roll_out_then_steady", false, roll_out_then_steady},
      {"last_checkpoints_kept", false, last_checkpoints_kept},
      {"watermark_trimming", false, watermark_trimming},
      {"rising_traffic", false, rising_traffic},
  };
}

}  // namespace rdma::histories
