// What hung firmware commands cost an adapter, over days. tests/mlx5 has the real driver.
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

// Each reading of QPs waits for the driver's timeout, and loses a command slot.
struct HungAdapter : Scene {
  HungAdapter() {
    config.enabled = {find_collector("devices"), find_collector("summary"), find_collector("qp")};
    host->add(device, nldev::kQpTable, 2, made_by(100));
    REQUIRE(scrape().failed().empty());
    host->intercept = [this](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
      if (asked.command != RDMA_NLDEV_CMD_RES_QP_GET || !hangs) return std::nullopt;
      ++lost_slots;
      host->advance(std::chrono::seconds(65));
      return {{asked.is_dump ? wire::done(ETIMEDOUT) : wire::refusal(ETIMEDOUT)}};
    };
  }

  std::string failed_after(Duration time, Duration interval) {
    std::string failed;
    for (const Time end = host->now() + time; host->now() < end; host->advance(interval)) {
      failed = scrape({.outwaits_slow_runs = true}).failed();
    }
    return failed;
  }

  std::atomic<bool> hangs = true;
  std::atomic<int> lost_slots = 0;
};

TEST_CASE_METHOD(HungAdapter, "Timeouts cost four slots in ten minutes, and eight in all") {
  CHECK(failed_after(std::chrono::minutes(10), std::chrono::seconds(15)) == "qp mlx5_0");
  CHECK(lost_slots == 4);
  CHECK(failed_after(std::chrono::hours(72), std::chrono::minutes(30)) == "qp mlx5_0");
  CHECK(lost_slots == 8);

  // A reset registers the device anew.
  hangs = false;
  host->devices.erase(device);
  host->add(host->add_device("mlx5_0"), nldev::kQpTable, 1, made_by(100));
  CHECK(failed_after(std::chrono::seconds(1), std::chrono::seconds(1)).empty());
}

TEST_CASE_METHOD(HungAdapter, "Reading resumes when a probe succeeds") {
  CHECK(failed_after(std::chrono::minutes(3), std::chrono::seconds(15)) == "qp mlx5_0");
  hangs = false;
  CHECK(failed_after(std::chrono::minutes(3), std::chrono::seconds(15)).empty());
  CHECK(scrape().holders("qp") == Sums{{"app", 2}});
}

TEST_CASE_METHOD(HungAdapter, "A restarted exporter goes on with the count of lost slots") {
  failed_after(std::chrono::hours(72), std::chrono::minutes(30));
  config.known_timeouts = scraper().adapters().timeouts(host->now());
  stop();
  CHECK(failed_after(std::chrono::minutes(5), std::chrono::minutes(1)) == "qp mlx5_0");
  CHECK(lost_slots == 8);
}

TEST_CASE("A call that was only slow holds back its own collector, and never for good") {
  FakeHost clock;
  AdapterGuard guard;
  for (int round = 0; round < 10; ++round) {
    const auto call = guard.begin_call(clock, "netdev");
    REQUIRE(call);
    guard.end_call(*call, CommandTimeout{whole_seconds(clock.now()), 4, "netdev"});
    CHECK(!guard.begin_call(clock, "netdev"));
    guard.end_call(guard.begin_call(clock, "ports").value(), std::nullopt);
    clock.advance(std::chrono::hours(13));
  }
}

}  // namespace
}  // namespace rdma
