#include "tests/leaks/families.hpp"

namespace rdma::histories {
namespace {

// A pool that takes the size `wanted(now)` once in each period, and frees its newest first.
template <class Wanted>
void fourth_follow(History& history, double period, double end, double bytes, Wanted wanted) {
  std::vector<std::size_t> held;
  for (int turn = 1; turn * period < end; ++turn) {
    const double now = turn * period;
    const auto count = static_cast<std::size_t>(std::max(0.0, wanted(now)));
    while (held.size() < count) {
      held.push_back(history.size());
      add_life(history, now, kNever, bytes);
    }
    for (; held.size() > count; held.pop_back()) history[held.back()].freed = now;
  }
}

// From 0 in the trough of the day to 1 at the time `peak`.
double fourth_daylight(double now, double peak) {
  return 0.5 + 0.5 * std::cos((now - peak) * std::numbers::pi / (12 * kHour));
}

// A caching allocator keeps every segment, and needs new ones ever more rarely.
History fourth_allocator_segments(Random& random) {
  History history = start_up(random, 300);
  const int segments = log_count(random, 60, 2000);
  const double first = log_uniform(random, 2, 3 * kMinute);
  for (int i = 0; i < segments; ++i) {
    const double born = log_uniform(random, first, 24 * kHour);
    add_life(history, born, kNever, chance(random, 0.6) ? 0x1p21 : 20 * 0x1p20);
  }
  return history;
}

// A free list grows whenever more requests are in flight than ever before.
History fourth_record_load(Random& random) {
  History history = start_up(random, 100);
  const double median = log_uniform(random, 20, 600);
  const double sigma = uniform(random, 0.2, 0.7);
  const double period = log_uniform(random, 5, 2 * kMinute);
  double record = 0;
  fourth_follow(history, period, 18 * kHour, 65536, [&](double) {
    return record = std::max(record, log_normal(random, median, sigma));
  });
  return history;
}

// A registration cache fills at a steady pace, and then evicts its oldest entry for each miss.
History fourth_cache_reaches_cap(Random& random) {
  History history = start_up(random, 100);
  const double fill = uniform(random, 20, 100) * kMinute;
  const double capacity = log_uniform(random, 128, std::min(4096.0, 1.2 * fill));
  const auto slots = static_cast<std::size_t>(capacity);
  const std::vector<double> misses = arrivals(random, capacity / fill);
  for (std::size_t i = 0; i < misses.size(); ++i) {
    const double bytes = 4096.0 * log_count(random, 1, 1024);
    add_life(history, misses[i], i + slots < misses.size() ? misses[i + slots] : kNever, bytes);
  }
  return history;
}

// An MPI rank connects to each of a fixed set of peers when it first sends to it.
History fourth_lazy_peers(Random& random) {
  History history = start_up(random, 100);
  const int peers = log_count(random, 64, 2000);
  const int each = log_count(random, 1, 3);
  const double wait = uniform(random, 8, 50) * kMinute;
  for (int i = 0; i < peers; ++i) add_batch(history, random, each, exponential(random, wait), 1);
  return history;
}

// A service holds a region for each connection, and its connections follow the day.
History fourth_daily_connections(Random& random) {
  History history = start_up(random, 300);
  const double peak = uniform(random, 0, 24 * kHour);
  const double rate = log_uniform(random, 200, 1700) / kHour;
  const double hold = log_uniform(random, 3, 40) * kMinute;
  for (const double born : arrivals(random, rate, 0, 24 * kHour)) {
    if (!chance(random, 0.15 + 0.85 * fourth_daylight(born, peak))) continue;
    add_life(history, born, born + log_normal(random, hold, 0.9), 0x1p17);
  }
  return history;
}

// A pool grows by whole slabs through the morning, and returns them in the evening.
History fourth_daily_slabs(Random& random) {
  History history = start_up(random, 200);
  const double peak = uniform(random, 4, 14) * kHour;
  const double slabs = log_uniform(random, 8, 60);
  const int each = log_count(random, 1, 32);
  fourth_follow(history, 5 * kMinute, 24 * kHour, 0x1p21, [&](double now) {
    return each * std::ceil(jittered(random, slabs * (0.2 + fourth_daylight(now, peak)), 0.08));
  });
  return history;
}

// A model server registers each tensor as it arrives from slow storage, and then only serves.
History fourth_slow_load(Random& random) {
  History history = start_up(random, 50);
  const int shards = log_count(random, 8, 120);
  const int tensors = log_count(random, 4, 50);
  const double each = uniform(random, 25, 100) * kMinute / shards;
  for (int i = 0; i < shards; ++i) add_batch(history, random, tensors, i * each, each);
  for (Life& life : history) life.bytes = 0x1p20 * log_count(random, 1, 64);
  add_churn(history, random);
  return history;
}

// A runtime frees dead regions only when a threshold of them sets off a collection.
History fourth_threshold_collection(Random& random) {
  History history = start_up(random, 500);
  const double period = uniform(random, 15, 100) * kMinute;
  const double rate = log_uniform(random, 60, 2200) / kHour;
  const auto threshold = static_cast<std::size_t>(period * rate);
  const std::vector<double> times = arrivals(random, rate, 0, 12 * kHour);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::size_t sweep = (i / threshold + 1) * threshold;
    add_life(history, times[i], sweep < times.size() ? times[sweep] : kNever, 0x1p16);
  }
  return history;
}

// An elastic job gains workers one by one, runs for a while, and loses them to pre-emption.
History fourth_elastic_workers(Random& random) {
  History history = start_up(random, 600);
  const int each = log_count(random, 4, 48);
  for (double now = uniform(random, 0, 2 * kHour); now < 16 * kHour;) {
    const int workers = log_count(random, 4, 64);
    const double ramp = uniform(random, 10, 70) * kMinute;
    const double leave = now + ramp + uniform(random, 0.5, 3) * kHour;
    for (int i = 0; i < workers; ++i) {
      const double joined = now + uniform(random, 0, ramp);
      add_batch(history, random, each, joined, 5, leave + uniform(random, 0, 10 * kMinute));
    }
    now = leave + uniform(random, 15, 90) * kMinute;
  }
  return history;
}

// Each channel replaces its buffer with one twice as large, until its largest message fits.
History fourth_doubling_buffers(Random& random) {
  History history = start_up(random, 50);
  const int channels = log_count(random, 4, 400);
  const double first = log_uniform(random, 10, 4 * kMinute);
  for (int i = 0; i < channels; ++i) {
    const int doublings = log_count(random, 4, 11);
    double born = uniform(random, 0, 10);
    for (int step = 0; step <= doublings; ++step) {
      const double outgrown = born + exponential(random, first * std::exp2(step));
      add_life(history, born, step < doublings ? outgrown : kNever, std::exp2(16 + step));
      born = outgrown;
    }
  }
  return history;
}

// A prefix cache keeps each block for a fixed time after its last hit.
History fourth_expiring_prefixes(Random& random) {
  History history = start_up(random, 200);
  const double expiry = uniform(random, 15, 80) * kMinute;
  const double rate = log_uniform(random, 100, 2200) / kHour;
  const double reuse = uniform(random, 0.1, 0.7);
  for (const double born : arrivals(random, rate, 0, 12 * kHour)) {
    double last_hit = born;
    while (chance(random, reuse)) last_hit += uniform(random, 0, expiry);
    add_life(history, born, last_hit + expiry, 0x1p22);
  }
  return history;
}

// A host attaches a few sets of volumes, and each queue of each volume keeps a pool of regions.
History fourth_volume_attachments(Random& random) {
  History history = start_up(random, 500);
  const int waves = log_count(random, 2, 4);
  const int pool = 32 * log_count(random, 1, 8);
  for (int wave = 0; wave < waves; ++wave) {
    const double start = uniform(random, 0, kEnd);
    const int volumes = log_count(random, 1, 7);
    for (int i = 0; i < volumes; ++i) add_batch(history, random, pool, start + 40 * i, 2);
  }
  return history;
}

// A trainer keeps the buffers of its last few checkpoints, and frees the oldest after each write.
History fourth_retained_checkpoints(Random& random) {
  History history = start_up(random, 1500);
  const double period = uniform(random, 10, 30) * kMinute;
  const auto kept = static_cast<std::size_t>(log_count(random, 2, 4));
  const int shards = log_count(random, 16, 500);
  const std::vector<double> times = ticks(random, period, 0.05);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double freed = i + kept < times.size() ? times[i + kept] + 2 * kMinute : kNever;
    add_batch(history, random, shards, times[i], kMinute, freed);
  }
  return history;
}

// A consumer stalls, so that regions queue up for a while, and then it works the backlog off.
History fourth_cleared_backlog(Random& random) {
  History history = start_up(random, 300);
  const double rate = log_uniform(random, 200, 4000) / kHour;
  const double stall = uniform(random, 0.5, 4) * kHour;
  const double resume = stall + uniform(random, 15, 70) * kMinute;
  const double service = 1 / (rate * uniform(random, 2, 6));
  double done = 0;
  for (const double born : arrivals(random, rate)) {
    done = std::max(done, born) + exponential(random, service);
    if (done > stall && done < resume) done = resume;
    add_life(history, born, done, 0x1p19);
  }
  return history;
}

// A server registers a workspace for each new shape of input, and the rare shapes come late.
History fourth_shape_buckets(Random& random) {
  History history = start_up(random, 200);
  const int shapes = log_count(random, 50, 1500);
  const double skew = uniform(random, 1.3, 2.2);
  const double rarest = log_uniform(random, 0.5, 3) * kHour;
  for (int rank = 1; rank <= shapes; ++rank) {
    const double born = exponential(random, rarest * std::pow(1.0 * rank / shapes, skew));
    add_life(history, born, kNever, 65536.0 * rank);
  }
  return history;
}

// A storage node takes over a failed partner's clients as they time out, and later hands them back.
History fourth_takeover(Random& random) {
  History history;
  const int clients = log_count(random, 100, 3000);
  add_batch(history, random, clients, 0, 3 * kMinute);
  add_churn(history, random);
  const double failure = uniform(random, 1, 4) * kHour;
  const double spread = uniform(random, 3, 45) * kMinute;
  const double handed_back = failure + spread + uniform(random, 0.5, 4) * kHour;
  add_batch(history, random, clients, failure, spread, handed_back);
  return history;
}

// A sweep runs ever larger trials in one process, and each trial frees all that it made.
History fourth_growing_trials(Random& random) {
  History history = start_up(random, 100);
  const double length = uniform(random, 20, 60) * kMinute;
  const double step = log_uniform(random, 10, 130);
  double count = log_uniform(random, 20, 300);
  for (double now = kMinute; now < kEnd; count += step) {
    const double done = now + jittered(random, length, 0.3);
    add_batch(history, random, static_cast<int>(count), now, kMinute, done);
    now = done + uniform(random, 1, 40);
  }
  return history;
}

// A cache is emptied when the model changes, and each time it refills towards its working set.
History fourth_refilled_cache(Random& random) {
  History history = start_up(random, 400);
  const int entries = log_count(random, 200, 3500);
  const double wait = uniform(random, 15, 60) * kMinute;
  for (double now = 0; now < 20 * kHour;) {
    const double flush = now + uniform(random, 2.5, 7) * kHour;
    for (int i = 0; i < entries; ++i) {
      const double born = now + exponential(random, wait);
      if (born < flush) add_life(history, born, flush, 0x1p20);
    }
    now = flush;
  }
  return history;
}

// A log-structured store merges each tier of segments into one segment of the next tier.
History fourth_compacted_segments(Random& random) {
  History history = start_up(random, 200);
  const double period = log_uniform(random, 3, 90);
  const int fan_in = log_count(random, 4, 10);
  double bytes = 0x1p16;
  double step = period;
  while (step < kEnd) {
    for (int i = 1; i * step < kEnd; ++i) {
      if (i % fan_in == 0) continue;
      add_life(history, i * step, (i - i % fan_in + fan_in) * step, std::round(bytes));
    }
    step *= fan_in;
    bytes *= 1.5;
  }
  return history;
}

// A store grows its arena by large chunks until it meets its memory budget, and reuses them after.
History fourth_budgeted_arena(Random& random) {
  History history = start_up(random, 60);
  add_churn(history, random);
  const double idle = uniform(random, 0, 3) * kHour;
  const double fill = uniform(random, 20, 100) * kMinute;
  const int chunks = log_count(random, 32, 512);
  for (int i = 0; i < chunks; ++i) {
    add_life(history, idle + uniform(random, 0, fill), kNever, 0x1p28);
  }
  return history;
}

}  // namespace

std::vector<Family> fourth_healthy_families() {
  return {
      {"allocator segments for a day", false, fourth_allocator_segments, 24 * kHour},
      {"free list at record concurrency", false, fourth_record_load, 18 * kHour},
      {"registration cache reaches its cap", false, fourth_cache_reaches_cap},
      {"peers connected on first send", false, fourth_lazy_peers},
      {"connections through a day", false, fourth_daily_connections, 24 * kHour},
      {"slabs through a day", false, fourth_daily_slabs, 24 * kHour},
      {"weights from slow storage", false, fourth_slow_load},
      {"collection at a threshold", false, fourth_threshold_collection, 12 * kHour},
      {"workers join and are pre-empted", false, fourth_elastic_workers, 16 * kHour},
      {"channel buffers double to fit", false, fourth_doubling_buffers},
      {"prefixes expire after the last hit", false, fourth_expiring_prefixes, 12 * kHour},
      {"volumes attached in waves", false, fourth_volume_attachments},
      {"last few checkpoints retained", false, fourth_retained_checkpoints},
      {"backlog of a stalled consumer", false, fourth_cleared_backlog},
      {"workspace for each input shape", false, fourth_shape_buckets},
      {"takeover of a partner's clients", false, fourth_takeover},
      {"ever larger trials", false, fourth_growing_trials},
      {"cache refilled after each model", false, fourth_refilled_cache, 20 * kHour},
      {"segments merged in tiers", false, fourth_compacted_segments},
      {"arena grows to its budget", false, fourth_budgeted_arena},
  };
}

}  // namespace rdma::histories
