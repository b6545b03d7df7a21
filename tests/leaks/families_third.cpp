// Histories written without sight of the leak verdict's code: the third set.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <vector>

#include "tests/leaks/history.hpp"

namespace rdma::histories {
namespace {

// Leak: a trainer builds NCCL sub-communicators for each evaluation and destroys all but one.
History undestroyed_subcommunicator(Random& random) {
  History history = start_up(random, 2000);
  const int groups = log_count(random, 2, 8);
  const int queue_pairs = log_count(random, 4, 96);
  const double period = log_uniform(random, 8 * kMinute, 40 * kMinute);
  const double length = period * uniform(random, 0.1, 0.6);
  for (const double start : ticks(random, period, 0.15)) {
    const double finish = start + jittered(random, length, 0.2);
    add_batch(history, random, queue_pairs, start, 10);
    add_batch(history, random, queue_pairs * (groups - 1), start, 10, finish);
  }
  return history;
}

// Leak: storage peers go down one after another, and each redial, on a capped exponential back-off,
// loses a cm_id. The attempt that succeeds replaces the old connection.
History backoff_redial_strands_ids(Random& random) {
  History history = start_up(random, 100);
  const int peers = log_count(random, 4, 200);
  const double cap = log_uniform(random, 15, 2 * kMinute);
  const double period = log_uniform(random, 10 * kMinute, 40 * kMinute);
  std::vector<double> connected(static_cast<std::size_t>(peers), 0);
  std::size_t peer = 0;
  for (const double down : ticks(random, period, 0.5)) {
    const double up = down + period * uniform(random, 0.3, 0.9);
    add_life(history, connected[peer], down);
    double wait = 1;
    for (double now = down; now < up;) {
      add_life(history, now);
      wait = std::min(2 * wait, cap);
      now += wait;
    }
    connected[peer] = up;
    peer = (peer + 1) % connected.size();
  }
  for (const double born : connected) add_life(history, born);
  return history;
}

// Leak: a worker destroys retired endpoints in batches until it deadlocks, before hour 3.5.
// Endpoints are made as before, and none is destroyed again.
History wedged_destroy_worker(Random& random) {
  History history = start_up(random, 3000);
  const double rate = log_uniform(random, 40, 4000) / kHour;
  const double use = log_uniform(random, 10, 5 * kMinute);
  const double period = log_uniform(random, 10, 8 * kMinute);
  const double wedged = uniform(random, 40 * kMinute, 3.5 * kHour);
  const std::vector<double> passes = ticks(random, period, 0.1, 0, wedged);
  for (const double born : arrivals(random, rate)) {
    add_life(history, born, next_after(passes, born + exponential(random, use)));
  }
  return history;
}

// Leak: registrations with a lost reference take over a bounded FIFO cache. The total stays flat
// while ever fewer entries turn over, ever faster, and it climbs only if none is left to evict.
History lost_references_crowd_budget(Random& random) {
  History history = start_up(random, 200);
  const double capacity = log_uniform(random, 150, 1200);
  const double turnover = uniform(random, 18 * kMinute, 30 * kMinute);
  const double rate = capacity / turnover;
  const double lost_share = capacity * uniform(random, 0.5, 1.6) / (rate * kEnd);
  std::deque<double> evictable;
  double lost = 0;
  for (const double now : arrivals(random, rate)) {
    if (!evictable.empty() && lost + static_cast<double>(evictable.size()) >= capacity) {
      add_life(history, evictable.front(), now);
      evictable.pop_front();
    }
    if (chance(random, lost_share)) {
      add_life(history, now);
      ++lost;
    } else {
      evictable.push_back(now);
    }
  }
  for (const double born : evictable) add_life(history, born);
  return history;
}

// Leak: an inference server registers each new set of weights and then drops the one before,
// except that every few swaps a request in flight keeps the whole old set for good.
History hot_swap_keeps_whole_generations(Random& random) {
  History history = start_up(random, 300);
  const int tensors = log_count(random, 8, 300);
  const double period = log_uniform(random, 5 * kMinute, 14 * kMinute);
  const std::vector<double> swaps = ticks(random, period, 0.25, -period / 2);
  int until_kept = log_count(random, 1, 4);
  for (const double start : swaps) {
    const bool kept = --until_kept == 0;
    if (kept) until_kept = log_count(random, 2, 4);
    const double freed = kept ? kNever : next_after(swaps, start) + 45;
    add_batch(history, random, tensors, start, 30, freed);
  }
  if (chance(random, 0.5)) add_churn(history, random);
  return history;
}

// Leak: a storage target gives each host an admin queue and many I/O queues, and a disconnect
// frees only the I/O queues. Their coming and going dwarfs the loss.
History admin_queue_survives_disconnect(Random& random) {
  History history = start_up(random, 100);
  const double rate = log_uniform(random, 10, 60) / kHour;
  const double stay = log_uniform(random, 3 * kMinute, 20 * kMinute);
  const int most_queues = log_count(random, 8, 96);
  for (const double start : arrivals(random, rate)) {
    const double finish = start + std::min(log_normal(random, stay, 0.6), kHour);
    const int queues = log_count(random, most_queues / 4, most_queues);
    add_life(history, start);
    add_batch(history, random, queues, start, 3, finish);
  }
  return history;
}

// Leak: each cancelled KV-cache transfer abandons its blocks' registrations. Cancellations come in
// clusters and transfers vary widely in size, so the loss is an uneven staircase.
History cancelled_prefills_abandon_blocks(Random& random) {
  History history = start_up(random, 4000);
  const double blocks = log_uniform(random, 1, 6);
  const double rate = log_uniform(random, 30, 300) / kHour;
  const double transfer = log_uniform(random, 2, 90);
  const auto size = [&] { return static_cast<int>(std::min(pareto(random, blocks, 1.6), 150.0)); };
  for (const double start : arrivals(random, rate)) {
    const double finish = start + 1 + exponential(random, transfer);
    const int count = size();
    add_batch(history, random, count, start, 1, finish);
  }
  const double period = log_uniform(random, 5 * kMinute, 22 * kMinute);
  for (const double overload : ticks(random, period, 0.9)) {
    for (int cancelled = log_count(random, 2, 8); cancelled > 0; --cancelled) {
      const double start = overload + exponential(random, kMinute);
      const int count = size();
      add_batch(history, random, count, start, 1);
    }
  }
  return history;
}

// Leak: a kernel client rebuilds its whole MR pool at each transport reset, but invalidations that
// time out drop MRs from the pool's list, so their replacements add up across resets.
History unlisted_mrs_escape_resets(Random& random) {
  History history;
  const int pool = log_count(random, 64, 2000);
  const double period = log_uniform(random, 40 * kMinute, 100 * kMinute);
  const double rate = log_uniform(random, 10, 300) / kHour;
  std::vector<double> resets = ticks(random, period, 0.3);
  resets.push_back(kNever);
  double start = 0;
  for (const double reset : resets) {
    std::vector<double> listed(static_cast<std::size_t>(pool), start);
    for (const double now : arrivals(random, rate, start, reset)) {
      double& slot = listed[static_cast<std::size_t>(uniform(random, 0, pool))];
      add_life(history, slot);
      slot = now;
    }
    for (const double born : listed) add_life(history, born, reset);
    start = reset + uniform(random, 2, 40);
  }
  return history;
}

// Healthy: a log-structured store registers each new segment and merges every few segments of a
// tier into one of the next. The top tier is rewritten in place of the previous base.
History tiered_segment_compaction(Random& random) {
  History history = start_up(random, 500);
  const auto fan_in = static_cast<std::size_t>(log_count(random, 3, 10));
  const int regions = log_count(random, 1, 24);
  const double full_cycle = uniform(random, 40 * kMinute, 110 * kMinute);
  std::vector<std::vector<double>> tiers(3);
  const auto retire = [&](std::vector<double>& tier, double now) {
    for (const double born : tier) add_batch(history, random, regions, born, 1, now);
    tier.clear();
  };
  for (const double now : ticks(random, full_cycle / static_cast<double>(fan_in * fan_in), 0.4)) {
    tiers[0].push_back(now);
    if (tiers[0].size() < fan_in) continue;
    retire(tiers[0], now + 10);
    tiers[1].push_back(now + 5);
    if (tiers[1].size() < fan_in) continue;
    retire(tiers[1], now + 20);
    retire(tiers[2], now + 20);
    tiers[2].push_back(now + 15);
  }
  for (auto& tier : tiers) retire(tier, kNever);
  return history;
}

// Healthy: an elastic training job gains nodes all day. Each rendezvous destroys every QP and
// builds a larger mesh, so the count climbs and nothing gets old.
History elastic_rendezvous_widens_mesh(Random& random) {
  History history = start_up(random, 40);
  const int per_peer = log_count(random, 2, 16);
  const int most_joining = log_count(random, 1, 4);
  const double period = log_uniform(random, 20 * kMinute, 70 * kMinute);
  std::vector<double> rounds = ticks(random, period, 0.4);
  rounds.push_back(kNever);
  int peers = log_count(random, 3, 32);
  double start = 0;
  for (const double finish : rounds) {
    add_batch(history, random, peers * per_peer, start, 15, finish);
    peers += log_count(random, 1, most_joining);
    start = finish + uniform(random, 2, 90);
  }
  return history;
}

// Healthy: epoch-based reclamation frees nothing while a long scan runs, and everything when it
// ends. A scan still running at the end is no longer than those that came before it.
History long_scans_defer_reclamation(Random& random) {
  History history = start_up(random, 2000);
  const double rate = log_uniform(random, 100, 4000) / kHour;
  const double use = log_uniform(random, 2, kMinute);
  const double longest = uniform(random, 25 * kMinute, 80 * kMinute);
  std::vector<double> starts;
  std::vector<double> finishes;
  for (double now = uniform(random, 0, 40 * kMinute); now < kEnd;) {
    starts.push_back(now);
    now += starts.size() == 1 ? longest : longest * uniform(random, 0.5, 1);
    finishes.push_back(now);
    now += uniform(random, 3 * kMinute, 40 * kMinute);
  }
  for (const double born : arrivals(random, rate)) {
    const double retired = born + exponential(random, use);
    const double finish = next_after(finishes, retired);
    add_life(history, born, finish < next_after(starts, retired) ? finish : retired);
  }
  return history;
}

// Healthy: a fixed mesh replaces a connection whenever one fails, making the new one first.
// Long-lived objects are born all through the run, but each takes the place of another.
History make_before_break_repairs(Random& random) {
  History history = start_up(random, 50);
  const int peers = log_count(random, 30, 600);
  const int lanes = log_count(random, 1, 4);
  const double mean_life = log_uniform(random, 2 * kHour, 20 * kHour);
  const double overlap = log_uniform(random, 1, 3 * kMinute);
  for (int peer = 0; peer < peers; ++peer) {
    for (double born = uniform(random, 0, kMinute); born < kEnd;) {
      const double failed = born + exponential(random, mean_life);
      add_batch(history, random, lanes, born, 1, failed + overlap);
      born = failed;
    }
  }
  if (chance(random, 0.5)) add_churn(history, random);
  return history;
}

// Healthy: a receive-buffer arena doubles when it runs dry, at ever longer intervals, and has been
// large enough since hour 3.5 at the latest.
History doubling_arena_settles(Random& random) {
  History history;
  int size = log_count(random, 4, 128);
  const int doublings = log_count(random, 3, 7);
  const double stretch = uniform(random, 1.8, 3.5);
  const double last = uniform(random, kHour, 3.5 * kHour);
  add_batch(history, random, size, 0, 5);
  for (int left = doublings - 1; left >= 0; --left) {
    add_batch(history, random, size, last / std::pow(stretch, left), 20);
    size *= 2;
  }
  if (chance(random, 0.7)) add_churn(history, random);
  return history;
}

// Healthy: a shuffle service registers map output at a steady rate for up to two hours, the
// reducers free it all in any order, and the next stage starts. Stages may overlap.
History shuffle_output_awaits_reducers(Random& random) {
  History history = start_up(random, 400);
  const double rate = log_uniform(random, 60, 3000) / kHour;
  const double longest = uniform(random, 45 * kMinute, 2 * kHour);
  double mapping = longest;
  for (double start = uniform(random, 0, 15 * kMinute); start < kEnd;) {
    const double reducing = mapping * uniform(random, 0.1, 0.4);
    const double stage_rate = jittered(random, rate, 0.4);
    for (const double born : arrivals(random, stage_rate, start, start + mapping)) {
      add_life(history, born, start + mapping + uniform(random, 0, reducing));
    }
    start += mapping + reducing * uniform(random, 0.5, 1.5);
    mapping = longest * uniform(random, 0.5, 1);
  }
  return history;
}

// Healthy: a KV store registers popular prefixes on first use and drops any left idle for a while.
// The hot ones stay for good, the warm ones for hours, and the cold tail turns over.
History zipf_prefixes_idle_out(Random& random) {
  History history = start_up(random, 300);
  const int prefixes = log_count(random, 300, 3500);
  const double skew = uniform(random, 0.7, 1.2);
  const double idle = log_uniform(random, 10 * kMinute, kHour);
  const double hot = prefixes * log_uniform(random, 0.02, 0.2);
  for (int rank = 1; rank <= prefixes; ++rank) {
    const double gap = std::max(idle * std::pow(rank / hot, skew), idle / 20);
    for (double born = exponential(random, gap); born < kEnd;) {
      double used = born;
      double next = used + exponential(random, gap);
      while (next - used < idle && used < kEnd) {
        used = next;
        next += exponential(random, gap);
      }
      add_life(history, born, used + idle);
      born = next;
    }
  }
  return history;
}

// Healthy: a target takes over a failed partner's hosts, which reconnect within minutes. An earlier
// takeover was handed back in full; the second is still in force at the end.
History partner_takeover_and_giveback(Random& random) {
  History history;
  const int hosts = log_count(random, 10, 300);
  const int queues = log_count(random, 2, 16);
  const double reconnect = log_uniform(random, 20, 8 * kMinute);
  const double first = uniform(random, 20 * kMinute, 2 * kHour);
  const double giveback = first + uniform(random, 30 * kMinute, 90 * kMinute);
  const double second = uniform(random, giveback + 20 * kMinute, 5.5 * kHour);
  add_batch(history, random, hosts * queues, 0, reconnect);
  for (int host = static_cast<int>(jittered(random, hosts, 0.4)); host > 0; --host) {
    const double arrived = first + uniform(random, 0, reconnect);
    const double left = giveback + uniform(random, 0, kMinute);
    add_batch(history, random, queues, arrived, 2, left);
    const double returned = second + uniform(random, 0, reconnect);
    add_batch(history, random, queues, returned, 2);
  }
  if (chance(random, 0.5)) add_churn(history, random);
  return history;
}

}  // namespace

std::vector<Family> third_blind_families() {
  return {
      {"undestroyed_subcommunicator", true, undestroyed_subcommunicator},
      {"backoff_redial_strands_ids", true, backoff_redial_strands_ids},
      {"wedged_destroy_worker", true, wedged_destroy_worker},
      {"lost_references_crowd_budget", true, lost_references_crowd_budget},
      {"hot_swap_keeps_whole_generations", true, hot_swap_keeps_whole_generations},
      {"admin_queue_survives_disconnect", true, admin_queue_survives_disconnect},
      {"cancelled_prefills_abandon_blocks", true, cancelled_prefills_abandon_blocks},
      {"unlisted_mrs_escape_resets", true, unlisted_mrs_escape_resets},
      {"tiered_segment_compaction", false, tiered_segment_compaction},
      {"elastic_rendezvous_widens_mesh", false, elastic_rendezvous_widens_mesh},
      {"long_scans_defer_reclamation", false, long_scans_defer_reclamation},
      {"make_before_break_repairs", false, make_before_break_repairs},
      {"doubling_arena_settles", false, doubling_arena_settles},
      {"shuffle_output_awaits_reducers", false, shuffle_output_awaits_reducers},
      {"zipf_prefixes_idle_out", false, zipf_prefixes_idle_out},
      {"partner_takeover_and_giveback", false, partner_takeover_and_giveback},
  };
}

}  // namespace rdma::histories
