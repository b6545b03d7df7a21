#include <random>

#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

using namespace std::chrono_literals;

struct Regions : Scene {
  Regions() {
    config.enabled = {find_collector("devices"), find_collector("mr")};
    config.settings.max_dumped_objects = 100;
    host->entries_per_datagram = 10;
  }

  void add(std::uint32_t count, std::optional<std::uint32_t> first_id = {}) {
    host->add(device, nldev::kMrTable, count, made_by(100) + of_length(10), first_id);
  }
  FakeHost::Objects& table() { return host->devices.at(device).tables.at("mr"); }

  std::optional<double> count() {
    host->dumped_entries = 0;
    host->requests_by_id = 0;
    return scrape().sum("rdma_process_resources");
  }
  Sums aged() { return scrape().sum_by("rdma_process_aged_mrs", "older_than"); }
};

// As in a capture.
struct WholeRegions : Regions {
  WholeRegions() { config.settings.sweeps = {}; }
};

TEST_CASE_METHOD(WholeRegions, "A large table is read by id, in linear work") {
  add(2000, 5'000'000);
  CHECK(count() == 2000);
  CHECK(host->dumped_entries == 10);
  table().erase(5'000'500);
  add(300, 5'003'000);
  CHECK(count() == 2299);
  CHECK(host->dumped_entries == 10);
  CHECK(host->requests_by_id < 3500);
  CHECK(count() == 2299);
  CHECK(host->requests_by_id == 2289);
}

TEST_CASE_METHOD(WholeRegions, "Ids that wrap around are found without a dump") {
  add(500, UINT32_MAX - 549);
  CHECK(count() == 500);
  add(200, UINT32_MAX - 49);
  CHECK(count() == 700);
  add(100, 150);
  CHECK(count() == 800);
  CHECK(host->dumped_entries == 10);
}

TEST_CASE_METHOD(WholeRegions, "Ids that are too sparse fall back on a dump, once") {
  add(500);
  add(1, 90'000'000);
  CHECK(count() == 501);
  CHECK(host->dumped_entries == 511);
  CHECK(host->requests_by_id < 3000);
  CHECK(count() == 501);
  CHECK(host->dumped_entries == 10);
}

TEST_CASE_METHOD(Regions, "A kernel that cannot be asked by id is dumped") {
  add(500);
  host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_RES_MR_GET || asked.is_dump) return std::nullopt;
    return {{wire::refusal(EINVAL, asked.sequence)}};
  };
  CHECK(count() == 500);
}

TEST_CASE_METHOD(Regions, "An object that comes and goes beside a large table causes no dump") {
  add(2000);
  add(1, 90'000'000);
  int summaries = 0;
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_GET && ++summaries == 2) table().erase(90'000'000);
    return std::nullopt;
  };
  CHECK(count() == 2000);
  CHECK(host->dumped_entries == 10);
}

TEST_CASE_METHOD(WholeRegions,
                 "Objects freed behind the walk do not stand in for others beyond a gap") {
  host->entries_per_datagram = 400;
  const std::uint32_t beyond = GENERATE(3U, 5000U);
  const bool is_first_walk = beyond == 3 || GENERATE(true, false);
  add(20'000, 1);
  if (!is_first_walk) count();
  add(beyond, is_first_walk ? GENERATE(21'000U, 90'000'000U) : 21'000U);
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_MR_GET && !asked.is_dump &&
        asked.attributes.at(RDMA_NLDEV_ATTR_RES_MRN) == 15'000) {
      table().erase(table().begin(), table().upper_bound(beyond));
    }
    return std::nullopt;
  };
  CHECK(count() == 20'000 + beyond);
}

TEST_CASE_METHOD(WholeRegions, "A large table that keeps shrinking is seldom dumped") {
  host->entries_per_datagram = 400;
  add(21'000, 1);
  count();
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_MR_GET && !asked.is_dump &&
        asked.attributes.at(RDMA_NLDEV_ATTR_RES_MRN) == 15'000) {
      table().erase(table().begin(), std::next(table().begin(), 50));
      table().erase(std::prev(table().end(), 50), table().end());
    }
    return std::nullopt;
  };
  std::vector<bool> dumped;
  for (int walk = 0; walk < 3; ++walk) {
    host->advance(10min);
    count();
    dumped.push_back(host->dumped_entries > 400);
  }
  CHECK(dumped == std::vector<bool>{false, false, true});
}

TEST_CASE_METHOD(Regions,
                 "Churn hides a lasting object only briefly, and never from a first walk") {
  host->entries_per_datagram = 400;
  if (GENERATE(false, true)) config.settings.sweeps = {};
  add(20'000);
  add(2, 50'000'000);
  // At each count, one more object is there that is gone before it can be asked for.
  std::uint32_t passing = 0;
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_GET) {
      add(++passing % 2 + 1, 4'000'000'000);
    } else {
      table().erase(table().lower_bound(4'000'000'000), table().end());
    }
    return std::nullopt;
  };
  std::vector<double> counts{count().value_or(0)};
  add(3, 90'000'000);
  for (int walk = 0; walk < 3; ++walk) {
    host->advance(10min);
    passing = 0;
    counts.push_back(count().value_or(0));
  }
  CHECK(counts == std::vector<double>{20'002, 20'002, 20'002, 20'005});
}

TEST_CASE_METHOD(WholeRegions, "A listener without a port costs a dump up to it, and no probing") {
  config.enabled = {find_collector("devices"), find_collector("cm_id")};
  const std::string bound = made_by(100) + on_port(1);
  host->add(device, nldev::kCmIdTable, 45, bound, 1);
  host->add(device, nldev::kCmIdTable, 1, made_by(100), 46);
  host->add(device, nldev::kCmIdTable, 954, bound, 47);
  CHECK(count() == 1000);
  CHECK(count() == 1000);
  CHECK(host->dumped_entries == 50);
  CHECK(host->requests_by_id == 950);
}

TEST_CASE_METHOD(Regions, "Whatever has happened to a quiet table, reading by id finds all of it") {
  if (GENERATE(false, true)) config.settings.sweeps = {};
  std::mt19937 random(3);
  auto next_id = static_cast<std::uint32_t>(UINT32_MAX - 20'000);
  for (int round = 0; round < 60; ++round) {
    const auto survival = random() % 100;
    std::erase_if(table(), [&](const auto&) { return random() % 100 > survival + 30; });
    for (auto runs = random() % 4; runs > 0; --runs) {
      next_id += static_cast<std::uint32_t>(random() % (round % 3 == 0 ? 5000 : 20));
      const auto length = static_cast<std::uint32_t>(random() % 300);
      add(length, next_id);
      next_id += length;
    }
    REQUIRE(count().value_or(0) == static_cast<double>(table().size()));
    host->advance(1min);
  }
}

TEST_CASE_METHOD(Regions, "A long dump leaves the lock alone for most of the time") {
  add(90);
  host->between_datagrams = [&](const FakeHost::Asked&) { host->advance(100ms); };
  CHECK(count() == 90);
  CHECK(Duration(host->paused) >= 4 * 600ms);
}

TEST_CASE_METHOD(Regions, "Ages are lower bounds, from when a region was first seen") {
  add(GENERATE(5U, 500U));
  const auto old = static_cast<double>(table().size());
  CHECK(aged() == Sums{{"1m", 0}, {"10m", 0}, {"1h", 0}, {"1d", 0}});
  host->advance(30s);
  CHECK(aged().at("1m") == 0);
  add(2);
  host->advance(40s);
  CHECK(aged().at("1m") == old);
  host->advance(1h - 60s);
  CHECK(aged() == Sums{{"1m", old + 2}, {"10m", old + 2}, {"1h", old}, {"1d", 0}});
  host->advance(24h);
  CHECK(scrape().sum("rdma_process_aged_mr_bytes", {{"older_than", "1d"}}) == (old + 2) * 10);
}

TEST_CASE_METHOD(Regions, "Dumps that skip a region, or fail, reset no age") {
  add(60);
  aged();
  host->advance(2min);
  // Freeing a region that has been sent makes the next datagram start one too late.
  host->between_datagrams = [&, has_freed = false](const FakeHost::Asked&) mutable {
    if (!std::exchange(has_freed, true)) table().erase(table().begin());
  };
  CHECK(aged().at("1m") == 60);
  CHECK(host->requests_by_id == 1);

  host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_RES_MR_GET) return std::nullopt;
    return {{wire::done(EIO)}};
  };
  for (int failure = 0; failure < 10; ++failure) CHECK(aged().empty());
  host->intercept = nullptr;
  CHECK(aged().at("1m") == 59);
}

TEST_CASE_METHOD(Regions, "A failed summary does not start a dump of a large table") {
  add(2000);
  const bool is_known = GENERATE(false, true);
  if (is_known) count();
  add(50);
  host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_RES_GET) return std::nullopt;
    return {{wire::refusal(EIO)}};
  };
  CHECK(count() == (is_known ? std::optional(2050.0) : std::nullopt));
  CHECK(host->dumped_entries == 110);
  CHECK(scrape().typed().fault_of("mr", "mlx5_0") != nullptr);
}

TEST_CASE_METHOD(Regions, "A device that is missing for a while keeps its ages") {
  add(5);
  aged();
  auto away = host->devices.extract(device);
  CHECK(aged().empty());
  const auto [absence, kept] =
      GENERATE(Catch::Generators::table<Duration, double>({{2min, 5}, {20min, 0}}));
  host->advance(absence);
  CHECK(aged().empty());
  host->devices.insert(std::move(away));
  CHECK(aged().at("1m") == kept);
}

TEST_CASE_METHOD(Regions, "An id that is used again inherits no age") {
  const std::string same = made_by(100) + of_length(10) + in_pd(1);
  table()[7] = same;
  aged();
  host->advance(2min);
  REQUIRE(aged().at("1m") == 1);
  SECTION("by a new process with the same pid and name") { host->add_process(100, "app", 900); }
  SECTION("in another PD") { table()[7] = made_by(100) + of_length(10) + in_pd(2); }
  SECTION("for other memory") { table()[7] = made_by(100) + of_length(11) + in_pd(1); }
  SECTION("after a scrape that lacked it") {
    table().clear();
    aged();
    table()[7] = same;
  }
  CHECK(aged().at("1m") == 0);
}

TEST_CASE_METHOD(Regions, "Ages survive a rename, and begin again with a new registration") {
  add(500);
  aged();
  host->advance(2min);
  host->devices.at(device).name = "renamed";
  CHECK(aged().at("1m") == 500);
  host->devices.clear();
  device = host->add_device("renamed");
  add(300);
  CHECK(count() == 300);
  CHECK(aged().at("1m") == 0);
}

}  // namespace
}  // namespace rdma
