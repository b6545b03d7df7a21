#include "tests/leaks/families.hpp"

namespace rdma::histories {
namespace {

// The latest onset that leaves two and a half hours of a history of the usual length.
constexpr double kFourthLastOnset = kEnd - 2.5 * kHour;

// A power of two of bytes, from 2^low to 2^high.
double fourth_size(Random& random, int low, int high) {
  return std::exp2(std::floor(uniform(random, low, high + 1)));
}

// Random times whose rate is `per_hour` times a share, from 0 to 1, that depends on the time.
template <class Share>
std::vector<double> fourth_shaped(Random& random, double per_hour, double from, double until,
                                  Share share) {
  std::vector<double> times;
  for (const double now : arrivals(random, per_hour / kHour, from, until)) {
    if (chance(random, share(now))) times.push_back(now);
  }
  return times;
}

// A pool that is made at start-up and replaced whole at each of the ordered times.
void fourth_swapped_pool(History& history, Random& random, int count,
                         const std::vector<double>& swaps) {
  const double overlap = uniform(random, -30, 90);
  add_batch(history, random, count, 0, 20, next_after(swaps, 0) + overlap);
  for (const double at : swaps) {
    add_batch(history, random, count, at, 20, next_after(swaps, at) + overlap);
  }
}

// A transfer engine forgets to deregister the buffer of each request that is cancelled.
History fourth_cancelled_transfers(Random& random) {
  History history = start_up(random, 400);
  const double requests = log_uniform(random, 1000, 4000);
  const double lost = log_uniform(random, 15, 400) / requests;
  const double hold = log_uniform(random, 1, 90);
  for (const double born : arrivals(random, requests / kHour)) {
    const double bytes = 65536 * std::ceil(log_normal(random, 30, 1));
    const double freed = born + log_normal(random, hold, 0.8);
    add_life(history, born, chance(random, lost) ? kNever : freed, bytes);
  }
  return history;
}

// A trainer registers staging buffers for each checkpoint and frees all but a few shards.
History fourth_checkpoint_shards(Random& random) {
  History history = start_up(random, 2000);
  const double period = uniform(random, 8, 30) * kMinute;
  const int kept = log_count(random, 6, 64);
  const int returned = log_count(random, 8, 400);
  const double bytes = fourth_size(random, 22, 27);
  for (const double at : ticks(random, period, 0.05)) {
    const double done = at + uniform(random, 60, 200);
    add_batch(history, random, returned, at, 30, done);
    for (int i = 0; i < kept; ++i) add_life(history, at + uniform(random, 0, 30), kNever, bytes);
  }
  return history;
}

// A storage target goes down, and each reconnect loses its buffers while the delay backs off.
History fourth_dead_target(Random& random) {
  History history = start_up(random, 3000);
  const double cap = log_uniform(random, 10, 5 * kMinute);
  const int each = log_count(random, 1, 4);
  double now = uniform(random, kHour, kFourthLastOnset);
  for (double delay = 1; now < kEnd; delay = std::min(2 * delay, cap)) {
    add_batch(history, random, each, now, 0.1);
    now += jittered(random, delay, 0.2);
  }
  return history;
}

// After a configuration reload, a hot path registers a small header and never frees it.
History fourth_bad_reload(Random& random) {
  History history = start_up(random, 500);
  add_churn(history, random);
  const double onset = uniform(random, 3 * kHour, kFourthLastOnset);
  const double rate = uniform(random, 40, 150) / kMinute;
  const double bytes = fourth_size(random, 6, 10);
  for (const double born : arrivals(random, rate, onset)) {
    add_life(history, born, kNever, bytes);
  }
  return history;
}

// A model server swaps all its weights a few times, and leaks beside them for each client.
History fourth_weight_swaps(Random& random) {
  History history;
  const int weights = log_count(random, 800, 4500);
  const double period = uniform(random, 1.3, 2.8) * kHour;
  fourth_swapped_pool(history, random, weights, ticks(random, period, 0.2));
  for (Life& life : history) life.bytes = 0x1p24;
  add_drip(history, random, log_uniform(random, 20, 400));
  return history;
}

// Lost completions cause retries, which lose more: the rate of the leak grows exponentially.
History fourth_retry_spiral(Random& random) {
  History history = start_up(random, 800);
  const double onset = uniform(random, 0, 3 * kHour);
  const double first = log_uniform(random, 10, 80);
  const double gain = log_uniform(random, 4, 50);
  const auto share = [&](double now) { return std::pow(gain, (now - kEnd) / (kEnd - onset)); };
  for (const double born : fourth_shaped(random, first * gain, onset, kEnd, share)) {
    add_life(history, born, kNever, 32768);
  }
  return history;
}

// A full registration cache evicts its oldest entry, but an entry with a stray reference stays.
History fourth_stuck_entries(Random& random) {
  History history = start_up(random, 100);
  const auto capacity = static_cast<std::size_t>(log_count(random, 128, 2048));
  const double misses = log_uniform(random, 1800, 4500);
  const double stuck = log_uniform(random, 25, 500) / misses;
  const std::vector<double> times = arrivals(random, misses / kHour);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const bool evicted = !chance(random, stuck) && i + capacity < times.size();
    const double bytes = fourth_size(random, 13, 22);
    add_life(history, times[i], evicted ? times[i + capacity] : kNever, bytes);
  }
  return history;
}

// A worker rebuilds its communicators for each task and leaves their proxy buffers behind.
History fourth_rebuilt_communicators(Random& random) {
  History history = start_up(random, 50);
  const int buffers = log_count(random, 100, 700);
  const int left = log_count(random, 8, 64);
  const double task = uniform(random, 12, 35) * kMinute;
  for (double now = kMinute; now < kEnd;) {
    const double done = now + jittered(random, task, 0.5);
    add_batch(history, random, buffers, now, 15, done);
    add_batch(history, random, left, now, 15);
    now = done + uniform(random, 5, 2 * kMinute);
  }
  return history;
}

// A health probe opens a connection on a strict timer, and its one page is never deregistered.
History fourth_health_probe(Random& random) {
  History history = start_up(random, 6000);
  const double period = log_uniform(random, 15, 6 * kMinute);
  for (const double born : ticks(random, period, 0.001)) add_life(history, born);
  return history;
}

// A learner leaks only while it collects rollouts, and is still while it trains.
History fourth_rollout_phases(Random& random) {
  History history = start_up(random, 1000);
  const double phase = uniform(random, 10, 35) * kMinute;
  const double rate = log_uniform(random, 40, 1500) / kHour;
  const int gradients = log_count(random, 20, 600);
  for (double now = 2 * kMinute; now < kEnd;) {
    const double train = now + jittered(random, phase, 0.3);
    for (const double born : arrivals(random, rate, now, train)) {
      add_life(history, born, kNever, 0x1p20);
    }
    now = train + jittered(random, phase, 0.3);
    add_batch(history, random, gradients, train, 10, now);
  }
  return history;
}

// A flapping link resets a heavy-tailed number of connections, whose rings are abandoned.
History fourth_flapping_link(Random& random) {
  History history = start_up(random, 1500);
  add_churn(history, random);
  const double onset = uniform(random, 0, 2.5 * kHour);
  const double gap = uniform(random, 6, 22) * kMinute;
  const double least = log_uniform(random, 4, 30);
  for (const double at : ticks(random, gap, 0.95, onset)) {
    const double count = std::min(400.0, pareto(random, least, 1.4));
    add_batch(history, random, static_cast<int>(count), at, 5);
  }
  return history;
}

// A solver registers a slightly larger halo buffer after each remeshing and drops the old pointer.
History fourth_remeshing(Random& random) {
  History history = start_up(random, 300);
  const double period = uniform(random, 2, 6) * kMinute;
  double bytes = fourth_size(random, 23, 27);
  for (const double born : ticks(random, period, 0.3)) {
    bytes = std::ceil(bytes * uniform(random, 1, 1.015));
    add_life(history, born, kNever, bytes);
  }
  return history;
}

// A server retires a large warm-up pool piece by piece, which offsets a leak in the total.
History fourth_draining_pool(Random& random) {
  History history = start_up(random, 100);
  const double per_hour = log_uniform(random, 30, 700);
  const double drained = uniform(random, 2, 4.5) * kHour;
  const double pool = jittered(random, per_hour * drained / kHour, 0.5);
  for (int i = 0; i < pool; ++i) {
    const double born = uniform(random, 0, kMinute);
    add_life(history, born, uniform(random, 5 * kMinute, drained), 0x1p21);
  }
  add_drip(history, random, per_hour);
  return history;
}

// A collector finalises unused regions on a timer, but those in reference cycles survive it.
History fourth_survivors(Random& random) {
  History history = start_up(random, 200);
  const double period = uniform(random, 10, 60) * kMinute;
  const std::vector<double> sweeps = ticks(random, period, 0.2);
  const double per_hour = log_uniform(random, 600, 4000);
  const double surviving = log_uniform(random, 0.03, 0.25);
  for (const double born : arrivals(random, per_hour / kHour)) {
    const double bytes = fourth_size(random, 12, 20);
    add_life(history, born, chance(random, surviving) ? kNever : next_after(sweeps, born), bytes);
  }
  return history;
}

// An allocator's segments come ever more rarely, while a profiler leaks a page at a steady rate.
History fourth_behind_warm_up(Random& random) {
  History history;
  const int segments = log_count(random, 200, 3000);
  for (int i = 0; i < segments; ++i) {
    add_life(history, log_uniform(random, 5, kEnd), kNever, 20 * 0x1p20);
  }
  const double onset = uniform(random, 0, 3 * kHour);
  add_drip(history, random, log_uniform(random, 80, 900), onset);
  return history;
}

// A release path breaks when its worker thread dies: from then on, no request's region is freed.
History fourth_dead_reaper(Random& random) {
  History history = start_up(random, 600);
  const double death = uniform(random, 1.5 * kHour, kFourthLastOnset);
  const double rate = log_uniform(random, 30, 1800) / kHour;
  const double hold = log_uniform(random, 10, 15 * kMinute);
  for (const double born : arrivals(random, rate)) {
    const double freed = born + exponential(random, hold);
    add_life(history, born, freed < death ? freed : kNever, 0x1p18);
  }
  return history;
}

// A service's connections follow the day, and a share of its clients never say goodbye.
History fourth_vanishing_clients(Random& random) {
  History history = start_up(random, 300);
  const double peak = uniform(random, 0, 24 * kHour);
  const double per_hour = log_uniform(random, 500, 1800);
  const double lost = log_uniform(random, 0.04, 0.2);
  const double hold = uniform(random, 5, 45) * kMinute;
  const auto share = [&](double now) {
    return 0.6 + 0.4 * std::cos((now - peak) * std::numbers::pi / (12 * kHour));
  };
  for (const double born : fourth_shaped(random, per_hour, 0, 24 * kHour, share)) {
    const double freed = born + log_normal(random, hold, 0.7);
    add_life(history, born, chance(random, lost) ? kNever : freed, 0x1p17);
  }
  return history;
}

// A storage daemon is calm for most of a day, until a new host begins to poll for discovery.
History fourth_late_discovery(Random& random) {
  History history = start_up(random, 4000);
  for (const double born : arrivals(random, 100 / kHour, 0, 20 * kHour)) {
    add_life(history, born, born + exponential(random, 10 * kMinute));
  }
  const double onset = uniform(random, 11, 17.5) * kHour;
  const double period = log_uniform(random, 20, 5 * kMinute);
  const int each = log_count(random, 1, 3);
  for (const double at : ticks(random, period, 0.05, onset, 20 * kHour)) {
    add_batch(history, random, each, at, 0.2);
  }
  return history;
}

// An hourly scrub loses a batch of regions each time, beside a pool that is rotated now and then.
History fourth_hourly_scrub(Random& random) {
  History history;
  const int pool = log_count(random, 200, 3000);
  const double rotation = uniform(random, 3, 7) * kHour;
  fourth_swapped_pool(history, random, pool, ticks(random, rotation, 0.1, 0, 16 * kHour));
  const double batch = log_uniform(random, 15, 250);
  for (const double at : ticks(random, kHour, 0.002, 0, 16 * kHour)) {
    const int count = static_cast<int>(jittered(random, batch, 0.3));
    add_batch(history, random, count, at, 4 * kMinute);
  }
  return history;
}

// A batch server leaks for each query, at a pace set by the job, and idles between jobs.
History fourth_job_queue(Random& random) {
  History history = start_up(random, 500);
  const double typical = log_uniform(random, 30, 500);
  for (double now = 5 * kMinute; now < 12 * kHour;) {
    const double done = now + uniform(random, 25, 110) * kMinute;
    const double rate = typical * log_uniform(random, 0.4, 2.5) / kHour;
    const double bytes = fourth_size(random, 12, 24);
    add_batch(history, random, log_count(random, 30, 1200), now, 30, done);
    for (const double born : arrivals(random, rate, now, done)) {
      add_life(history, born, kNever, bytes);
    }
    now = done + uniform(random, 2, 50) * kMinute;
  }
  return history;
}

}  // namespace

std::vector<Family> fourth_leaking_families() {
  return {
      {"cancelled transfers", true, fourth_cancelled_transfers},
      {"checkpoint shards left behind", true, fourth_checkpoint_shards},
      {"reconnects to a dead target", true, fourth_dead_target},
      {"flood after a bad reload", true, fourth_bad_reload},
      {"drip beside weight swaps", true, fourth_weight_swaps},
      {"retry spiral", true, fourth_retry_spiral},
      {"entries stuck in a full cache", true, fourth_stuck_entries},
      {"proxy buffers of old communicators", true, fourth_rebuilt_communicators},
      {"a page for each health probe", true, fourth_health_probe},
      {"leak during rollouts only", true, fourth_rollout_phases},
      {"rings lost to a flapping link", true, fourth_flapping_link},
      {"halo lost at each remeshing", true, fourth_remeshing},
      {"drip offset by a draining pool", true, fourth_draining_pool},
      {"cycles that survive collection", true, fourth_survivors},
      {"drip behind allocator warm-up", true, fourth_behind_warm_up},
      {"release thread dies", true, fourth_dead_reaper},
      {"clients vanish through the day", true, fourth_vanishing_clients, 24 * kHour},
      {"discovery polling starts late", true, fourth_late_discovery, 20 * kHour},
      {"hourly scrub beside a rotated pool", true, fourth_hourly_scrub, 16 * kHour},
      {"leak paced by queued jobs", true, fourth_job_queue, 12 * kHour},
  };
}

}  // namespace rdma::histories
