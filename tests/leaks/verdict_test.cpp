// The verdict, through the real model. rdma-leak-score gives the full score.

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
  const Outcome set_up =
      outcome_of(first_uses(1000, kHour), {.interval = 3 * kMinute, .end = 3 * kHour});
  CHECK(set_up.verdicts == 0);
  CHECK(set_up.acquittals.at(0).acquittal.rule == Acquittal::Rule::slowing);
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

TEST_CASE("A verdict stands through a lull, and is withdrawn if the supply has ended") {
  History uneven = with_supply({}, kMinute, 1, 2 * kHour);
  const Outcome ended = outcome_of(uneven, {.interval = 3 * kMinute, .end = 4 * kHour});
  CHECK(ended.verdicts == 1);
  CHECK_FALSE(ended.at_end);
  CHECK(ended.acquittals.at(0).acquittal.rule == Acquittal::Rule::supply_ended);
  for (int minute = 170; minute < 360; ++minute) add_life(uneven, minute * kMinute);
  const Outcome resumed = outcome_of(uneven);
  CHECK(resumed.verdicts == 1);
  CHECK(resumed.at_end);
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

TEST_CASE("A leak that comes late and fast is critical while half of its time is left") {
  const double per_minute = GENERATE(150, 30);
  const double life = 1500 / per_minute * kMinute;
  History history = pool(100);
  for (int made = 0; made < 1500; ++made) add_life(history, 5 * kHour + made * life / 1500);
  const Outcome outcome =
      outcome_of(history, {.first_scrape = 4.5 * kHour, .end = 5 * kHour + life / 2, .max = 1600});
  REQUIRE(outcome.first_page > 5 * kHour);
  CHECK(outcome.findings.at(0).kind == "exhaustion_predicted");
  CHECK(outcome.findings.at(0).value == Approx(life / 2).epsilon(0.1));
}

TEST_CASE("One MR that is registered ever longer is a warning, with the time left") {
  History history;
  for (int minute = 0; minute * kMinute < kEnd; ++minute)
    add_life(history, minute * kMinute, (minute + 1) * kMinute, 0x1p30 * 7 * minute / 60);
  const Outcome outcome = outcome_of(
      history, {.interval = 3 * kMinute, .end = kEnd - 1, .limit = limit::kMemlock, .max = 0x1p37});
  CHECK_FALSE(outcome.first_page);
  CHECK(outcome.findings.at(0).kind == "growth_toward_limit");
  CHECK(outcome.findings.at(0).value == Approx((128.0 / 7 - 6) * kHour).epsilon(0.05));
}

TEST_CASE("Growth that flattens, or lasts a morning, raises no alarm while no limit is near") {
  History logarithmic = pool(200);
  for (int made = 1; made <= 100; ++made) add_life(logarithmic, std::pow(24 * kHour, made / 100.0));
  const Conditions day{.interval = 6 * kMinute, .end = 24 * kHour};
  CHECK_FALSE(outcome_of(logarithmic, day).first_alarm);
  CHECK_FALSE(outcome_of(with_supply(pool(50), 2 * kMinute, 1, 8 * kHour), day).first_alarm);
}

TEST_CASE("A leak with no limit in reach is shown at once, and warns within twelve windows") {
  const Outcome outcome =
      outcome_of(with_supply({}, 5 * kMinute, 1, 13 * kHour),
                 {.interval = 6 * kMinute, .restart_at = kEnd, .end = 13 * kHour});
  CHECK(outcome.first_verdict < 2 * kHour);
  CHECK(outcome.first_alarm > 10 * kHour);
  CHECK(outcome.first_alarm <= 12 * kHour);
  CHECK_FALSE(outcome.first_page);
}

}  // namespace
}  // namespace rdma::histories
