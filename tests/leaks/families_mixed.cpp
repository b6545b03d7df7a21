// Histories written along with the verdict: leaks beside healthy activity that hides them, and
// healthy growth that looks like a leak.
#include <utility>

#include "tests/leaks/families.hpp"

namespace rdma::histories {
namespace {

History service(Random& random) {
  History history = start_up(random, 500);
  if (chance(random, 0.5)) add_churn(history, random);
  return history;
}

History with_drip(History history, Random& random) {
  add_drip(history, random, log_uniform(random, 30, 300));
  return history;
}

// Tenants come and go, each with a few objects.
History tenants(Random& random, double longest_mean_stay) {
  History history = service(random);
  const double mean = log_uniform(random, 10 * kMinute, longest_mean_stay);
  const int most = log_count(random, 1, 16);
  for (const double born : arrivals(random, log_uniform(random, 40, 1500) / kEnd)) {
    const int count = log_count(random, 1, most);
    add_batch(history, random, count, born, 2, born + exponential(random, mean));
  }
  return history;
}

// A new generation of buffers is made before the old one is freed.
History reloads(Random& random) {
  History history = service(random);
  const int size = log_count(random, 20, 1500);
  const double period = uniform(random, 30, 150) * kMinute;
  const std::vector<double> times = ticks(random, period, 0.2);
  add_batch(history, random, size, 0, kMinute, times.front() + 3 * kMinute);
  for (const double now : times) {
    add_batch(history, random, size, now, kMinute, next_after(times, now) + 3 * kMinute);
  }
  return history;
}

// Each connection is replaced when it reaches its greatest age.
History renewals(Random& random) {
  History history = service(random);
  const double age = uniform(random, 20, 120) * kMinute;
  const double jitter = uniform(random, 0.05, 0.5);
  for (int left = log_count(random, 20, 800); left > 0; --left) {
    double born = uniform(random, 0, kMinute);
    for (const double renewed : ticks(random, age, jitter, born)) {
      add_life(history, std::exchange(born, renewed), renewed);
    }
    add_life(history, born);
  }
  return history;
}

// Surges of load, whose objects go one by one afterwards.
History surges(Random& random) {
  History history = service(random);
  for (int left = log_count(random, 1, 4); left > 0; --left) {
    const double start = uniform(random, 0, kEnd);
    const double length = uniform(random, 5, 50) * kMinute;
    for (const double born :
         arrivals(random, log_uniform(random, 50, 2000) / length, start, start + length)) {
      add_life(history, born, start + length + exponential(random, length / 4));
    }
  }
  return history;
}

// Pools that are added in mid-life and kept.
History added_pools(Random& random) {
  History history = service(random);
  for (int left = log_count(random, 1, 3); left > 0; --left) {
    const int count = log_count(random, 50, 3000);
    const double spread = log_uniform(random, 1, 10 * kMinute);
    add_batch(history, random, count, uniform(random, 0, kEnd), spread);
  }
  return history;
}

History sessions(Random& random) {
  History history = service(random);
  const double median = log_uniform(random, 20, 5 * kMinute);
  const double sigma = uniform(random, 0.8, 1.6);
  for (const double born : arrivals(random, log_uniform(random, 500, 8000) / kEnd)) {
    add_life(history, born, born + log_normal(random, median, sigma));
  }
  return history;
}

History leak_changes_pace(Random& random) {
  History history = service(random);
  const double rate = log_uniform(random, 60, 600) / kHour;
  const double change = uniform(random, 1, 4) * kHour;
  for (const double born : arrivals(random, rate, 0, change)) add_life(history, born);
  add_drip(history, random, rate * kHour * log_uniform(random, 0.2, 5), change);
  return history;
}

History leak_pauses(Random& random) {
  History history = service(random);
  const double from = uniform(random, 0.5, 2.5) * kHour;
  const double until = from + uniform(random, 0.7, 2) * kHour;
  for (const double born : arrivals(random, log_uniform(random, 20, 600) / kHour)) {
    if (born < from || born > until) add_life(history, born);
  }
  return history;
}

History leak_in_uneven_bursts(Random& random) {
  History history = service(random);
  const double least = log_uniform(random, 1, 20);
  for (const double now : arrivals(random, log_uniform(random, 2.5, 10) / kHour)) {
    const double count = std::min(pareto(random, least, 1.2), 1000.0);
    add_batch(history, random, static_cast<int>(count), now, 20);
  }
  return history;
}

// A clean-up gets back a part of what was lost, now and then.
History leak_partly_reclaimed(Random& random) {
  History history = service(random);
  const std::vector<double> sweeps = ticks(random, uniform(random, 30, 120) * kMinute, 0.1);
  const double found = uniform(random, 0.2, 0.7);
  for (const double born : arrivals(random, log_uniform(random, 60, 900) / kHour)) {
    add_life(history, born, chance(random, found) ? next_after(sweeps, born) : kNever);
  }
  return history;
}

History leak_on_a_slow_timer(Random& random) {
  History history = service(random);
  const int each = log_count(random, 1, 16);
  for (const double now : ticks(random, uniform(random, 15, 45) * kMinute, 0.02)) {
    add_batch(history, random, each, now, 1);
  }
  return history;
}

// Clients join slowly, then fast, and then slowly again.
History s_curve(Random& random) {
  History history = service(random);
  const double middle = uniform(random, 1, 3) * kHour;
  const double width = uniform(random, 10, 30) * kMinute;
  for (int left = log_count(random, 100, 3000); left > 0; --left) {
    add_life(history, std::max(0.0, middle - width * std::log(1 / uniform(random) - 1)));
  }
  return history;
}

// Buffers of very unequal popularity are registered on first use, and most have been by the end.
History first_touches(Random& random) {
  History history = service(random);
  const int buffers = log_count(random, 100, 3000);
  const double skew = uniform(random, 0.6, 1.3);
  const double rarest = uniform(random, 0.5, 2.5) * kHour;
  for (int rank = 1; rank <= buffers; ++rank) {
    add_life(history, exponential(random, rarest * std::pow(1.0 * rank / buffers, skew)));
  }
  return history;
}

History two_warm_ups(Random& random) {
  History history = service(random);
  for (const double from : {0.0, uniform(random, 1.5, 4) * kHour}) {
    const double mean = uniform(random, 5, 30) * kMinute;
    for (int left = log_count(random, 50, 1500); left > 0; --left) {
      add_life(history, from + exponential(random, mean));
    }
  }
  return history;
}

// A pool grows by a like amount each time, at ever longer intervals.
History ever_rarer_growth(Random& random) {
  History history = service(random);
  const int chunk = log_count(random, 4, 200);
  const double factor = uniform(random, 1.5, 2.5);
  double now = uniform(random, 20, 200);
  while (now < kEnd) {
    add_batch(history, random, chunk, now, 2);
    now *= jittered(random, factor, 0.15);
  }
  return history;
}

// A stack of buffers follows a demand that wanders about its mean.
History wandering_stack(Random& random) {
  History history = service(random);
  const double mean = log_uniform(random, 50, 1000);
  const double pull = kMinute / (log_uniform(random, 10, 60) * kMinute);
  std::vector<double> stack;
  double level = 1;
  for (const double now : ticks(random, kMinute, 0)) {
    level = std::pow(level, 1 - pull) * log_normal(random, 1, 0.3 * std::sqrt(2 * pull));
    const auto wanted = static_cast<std::size_t>(mean * level);
    for (; stack.size() > wanted; stack.pop_back()) add_life(history, stack.back(), now);
    stack.resize(wanted, now);
  }
  for (const double born : stack) add_life(history, born);
  return history;
}

}  // namespace

std::vector<Family> mixed_families() {
  return {
      {"leak beside tenants", true, [](Random& r) { return with_drip(tenants(r, kHour / 2), r); }},
      {"leak beside reloads", true, [](Random& r) { return with_drip(reloads(r), r); }},
      {"leak beside renewals", true, [](Random& r) { return with_drip(renewals(r), r); }},
      {"leak beside surges", true, [](Random& r) { return with_drip(surges(r), r); }},
      {"leak beside added pools", true, [](Random& r) { return with_drip(added_pools(r), r); }},
      {"leak beside sessions", true, [](Random& r) { return with_drip(sessions(r), r); }},
      {"leak changes pace", true, leak_changes_pace},
      {"leak pauses", true, leak_pauses},
      {"leak in uneven bursts", true, leak_in_uneven_bursts},
      {"leak partly reclaimed", true, leak_partly_reclaimed},
      {"leak on a slow timer", true, leak_on_a_slow_timer},
      {"tenants", false, [](Random& r) { return tenants(r, 2 * kHour); }},
      {"reloads", false, reloads},
      {"renewals", false, renewals},
      {"surges", false, surges},
      {"added pools", false, added_pools},
      {"s-curve", false, s_curve},
      {"first touches", false, first_touches},
      {"two warm-ups", false, two_warm_ups},
      {"ever rarer growth", false, ever_rarer_growth},
      {"wandering stack", false, wandering_stack}};
}

}  // namespace rdma::histories
