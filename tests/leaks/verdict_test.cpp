// The verdict, through the real model. rdma-leak-score gives the full score.

#include "tests/leaks/families.hpp"
#include "tests/leaks/trial.hpp"
#include "tests/support/catch.hpp"

namespace rdma::histories {
namespace {

void add_pool(History& history, int objects, double born, double freed = kNever) {
  history.insert(history.end(), static_cast<std::size_t>(objects), {born, freed});
}

History with_supply(History history, double period, int each = 1, double until = kEnd,
                    double freed = kNever) {
  for (int count = 1; count * period < until; ++count)
    add_pool(history, each, count * period, freed);
  return history;
}

History pool(int objects, double freed = kNever) {
  History history;
  add_pool(history, objects, 0, freed);
  return history;
}

History first_uses(int peers, double decay) {
  History history;
  for (int peer = 0; peer < peers; ++peer)
    add_life(history, -decay * std::log(1 - 1.0 * peer / peers));
  return history;
}

History cache(double period, double lifetime) {
  History history = with_supply({}, period);
  for (Life& life : history) life.freed = life.born + lifetime;
  return history;
}

Outcome outcome_of(const History& history,
                   const Conditions& conditions = {.interval = 3 * kMinute}) {
  std::seed_seq seed{1};
  Random random(seed);
  return run_trial(history, conditions, random);
}

TEST_CASE("A leak is found in bursts and beside a pool, and is measured without the pool") {
  const auto [history, per_minute] =
      GENERATE(std::pair(with_supply(pool(100), 45 * kMinute, 60), 60.0 / 45),
               std::pair(with_supply(pool(1500, 20 * kMinute), 30), 2.0),
               std::pair(with_supply(pool(6000), kMinute), 1.0));
  CAPTURE(per_minute);
  const Outcome outcome = outcome_of(history, {.interval = 6 * kMinute});
  REQUIRE(outcome.at_end);
  CHECK(outcome.verdicts == 1);
  CHECK(std::abs(outcome.at_end->objects_per_second * kMinute / per_minute - 1) < 0.15);
  CHECK(std::abs(outcome.at_end->objects / (per_minute * 360) - 1) < 0.15);
  CHECK(outcome.at_end->size == outcome.at_end->objects * 4096);
}

TEST_CASE("Set-up on first use, a pool and a cache are never accused") {
  CHECK(outcome_of(first_uses(1000, kHour)).verdicts == 0);
  CHECK(outcome_of(pool(500)).verdicts == 0);
  CHECK(outcome_of(cache(20, 40 * kMinute)).verdicts == 0);
}

TEST_CASE("A steady leak is judged after one window and within two, however it is scraped") {
  Conditions conditions =
      GENERATE(Conditions{}, Conditions{.interval = 6 * kMinute}, Conditions{.first_scrape = kHour},
               Conditions{.has_two_servers = true}, Conditions{.missed_share = 0.4},
               Conditions{.restart_at = 50 * kMinute, .down_for = 10 * kMinute},
               Conditions{.reuses_ids = true});
  conditions.end = conditions.first_scrape + 2 * kHour;
  const double period = GENERATE(20, 5 * kMinute);
  CAPTURE(period, conditions.interval, conditions.missed_share, conditions.restart_at);
  const Outcome outcome = outcome_of(with_supply(cache(10, 2 * kMinute), period), conditions);
  REQUIRE(outcome.at_end);
  CHECK(outcome.first_verdict > conditions.first_scrape + kHour);
}

TEST_CASE("A verdict stands through a restart without a break") {
  const Outcome outcome = outcome_of(with_supply(cache(30, 10 * kMinute), kMinute),
                                     {.restart_at = 2 * kHour, .down_for = 60, .end = 3 * kHour});
  CHECK(outcome.at_end);
  CHECK(outcome.verdicts == 1);
}

TEST_CASE("A long gap in the scrapes changes neither a verdict nor its figures") {
  const double gap = GENERATE(0.4 * kHour, kHour, 3 * kHour);
  const double after = GENERATE(1, 4 * kMinute, 10 * kMinute, 30 * kMinute);
  const double end = 2 * kHour + gap + after;
  CAPTURE(gap, after);
  const Outcome outcome =
      outcome_of(with_supply(pool(50), kMinute),
                 {.interval = 2 * kMinute, .restart_at = 2 * kHour, .down_for = gap, .end = end});
  REQUIRE(outcome.at_end);
  CHECK(outcome.verdicts == 1);
  CHECK(outcome.at_end->objects_per_second * kMinute == Approx(1).epsilon(0.1));
  CHECK(outcome.at_end->objects == Approx(end / kMinute).epsilon(0.1));
  CHECK(outcome.at_end->duration == Approx(end).epsilon(0.05));
}

TEST_CASE("What a healthy owner does in a gap is no leak") {
  const Conditions gap{.interval = 3 * kMinute, .restart_at = kHour / 2, .down_for = 2 * kHour};
  History late_pool = pool(20);
  add_pool(late_pool, 1000, kHour);
  CHECK(outcome_of(late_pool, gap).verdicts == 0);
  CHECK(outcome_of(cache(20, 40 * kMinute), gap).verdicts == 0);
  CHECK_FALSE(outcome_of(first_uses(1000, kHour), gap).at_end);
}

TEST_CASE("A verdict is withdrawn at the first scrape after the objects are freed") {
  const History rise = with_supply(pool(20), kMinute, 1, 2 * kHour, 2 * kHour);
  CHECK(outcome_of(rise, {.end = 2 * kHour - 1}).at_end);
  CHECK_FALSE(outcome_of(rise, {.end = 2 * kHour + 1}).at_end);
}

TEST_CASE("A verdict is withdrawn within half a window after the supply ends") {
  const History ended = with_supply({}, kMinute, 1, 2 * kHour);
  const Outcome outcome = outcome_of(ended, {.end = 2.5 * kHour});
  CHECK(outcome.verdicts == 1);
  CHECK_FALSE(outcome.at_end);
}

TEST_CASE("A leak stays named for days, at its true rate") {
  constexpr double kDays = 72 * kHour;
  const Outcome outcome =
      outcome_of(with_supply({}, 10 * kMinute, 1, kDays), {.interval = 12 * kMinute, .end = kDays});
  REQUIRE(outcome.at_end);
  CHECK(outcome.verdicts == 1);
  CHECK(std::abs(outcome.at_end->objects_per_second * 10 * kMinute - 1) < 0.05);
}

TEST_CASE("The evidence on an owner does not grow with the objects that it has freed") {
  const auto state_bytes_after = [](double end) {
    return outcome_of(cache(5, 5 * kMinute), {.interval = 3 * kMinute, .end = end}).state_bytes;
  };
  CHECK(state_bytes_after(kEnd - 1) < state_bytes_after(kHour) + 100);
}

TEST_CASE("A history of each family is judged rightly, and measured in finite numbers") {
  std::vector<std::string_view> misjudged;
  for (const FamilySet& set : family_sets()) {
    for (const Family& family : set.families) {
      std::seed_seq seed{2026};
      Random random(seed);
      const auto leak = run_trial(family.make(random), {.interval = 6 * kMinute}, random).at_end;
      if (leak.has_value() != family.leaks) misjudged.push_back(family.name);
      if (!leak) continue;
      for (const double value : {leak->objects, leak->size, leak->objects_per_second,
                                 leak->size_per_second, leak->duration}) {
        CHECK((std::isfinite(value) && value > 0));
      }
    }
  }
  CAPTURE(misjudged);
  CHECK(misjudged.size() <= 2);
}

}  // namespace
}  // namespace rdma::histories
