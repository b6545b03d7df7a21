#include <future>
#include <thread>

#include "netlink/protocol.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

using namespace std::chrono_literals;

template <typename Condition>
void wait_until(const Condition& condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 60'000) throw std::runtime_error("waited for a minute");
    std::this_thread::sleep_for(1ms);
  }
}

// The QP dumps of the first `stuck_devices` wait for release().
struct StuckHost : Scene {
  StuckHost() {
    host->follows_real_time = true;  // for a scrape to give up
    host->add(device, nldev::kQpTable, 2, made_by(100));
    host->intercept = [this](const FakeHost::Asked& asked) {
      if (asked.command == RDMA_NLDEV_CMD_RES_GET) ++summaries;
      if (asked.command == RDMA_NLDEV_CMD_RES_QP_GET && asked.device() < stuck_devices.load()) {
        const int number = ++stuck_dumps;
        wait_until([&] { return stuck_devices == 0 || number <= freed_dumps; });
      }
      return std::nullopt;
    };
  }
  StuckHost(const StuckHost&) = delete;
  StuckHost& operator=(const StuckHost&) = delete;
  ~StuckHost() {
    release();
    stop();
  }

  void release() { stuck_devices = 0; }

  std::atomic<std::uint32_t> stuck_devices = 1;
  std::atomic<int> stuck_dumps = 0;
  std::atomic<int> freed_dumps = 0;
  std::atomic<int> summaries = 0;
};

TEST_CASE_METHOD(StuckHost, "Concurrent scrapes share one collection", "[threads]") {
  host->follows_real_time = false;
  scraper();
  std::atomic<int> waiting = 0;
  const auto client_scrape = [&] {
    ++waiting;
    return scrape();
  };
  std::vector<std::future<View>> scrapes;
  scrapes.reserve(8);
  for (int client = 0; client < 8; ++client)
    scrapes.push_back(std::async(std::launch::async, client_scrape));
  wait_until([&] { return waiting == 8 && stuck_dumps > 0; });
  std::this_thread::sleep_for(300ms);
  release();
  for (auto& one : scrapes) CHECK(one.get().holders("qp") == Sums{{"app", 2}});
  CHECK(stuck_dumps == 1);
  CHECK(summaries == 1);
}

TEST_CASE_METHOD(StuckHost, "Stuck devices cost only their own series, and are asked once",
                 "[threads]") {
  for (int more = 1; more <= 6; ++more) {
    host->add(host->add_device("mlx5_" + std::to_string(more)), nldev::kQpTable, 2, made_by(100));
  }
  stuck_devices = 6;
  View view;
  // A slow machine may need a few scrapes before the rest is done in time.
  wait_until([&] { return (view = scrape({.timeout = 3s})).held({}) == Sums{{"qp", 2}}; });
  CHECK(view.sum_by("rdma_process_resources", "device") == Sums{{"mlx5_6", 2}});
  CHECK(view.sum("rdma_resource_current", {{"resource", "qp"}}) == 14);
  CHECK(view.sum("rdma_collector_success", {{"collector", "qp"}}) == 1);
  CHECK(stuck_dumps == 6);

  host->advance(3h);
  release();
  wait_until([&] { return scrape({.timeout = 3s}).held({}) == Sums{{"qp", 14}}; });
}

TEST_CASE_METHOD(StuckHost, "The stuck functions of one adapter leave threads for the others",
                 "[threads]") {
  config.enabled = {find_collector("devices"), find_collector("qp")};
  for (int function = 1; function < 140; ++function) {
    const std::string name = "vf" + std::to_string(function);
    host->add_device(name);
    host->files["sys/class/infiniband/" + name + "/device/physfn"] = "../0000:3b:00.0";
  }
  host->add(host->add_device("healthy"), nldev::kQpTable, 3, made_by(100));
  stuck_devices = 140;
  wait_until([&] { return scrape({.timeout = 1s}).held({}) == Sums{{"qp", 3}}; });
  CHECK(stuck_dumps == 1 + WorkerPool::kThreadsOfAGroup);
  host->advance(2s);
  const View view = scrape({.timeout = 1s});
  const auto& faults = view.typed().faults;
  CHECK(std::count_if(faults.begin(), faults.end(), [](const Fault& fault) {
          return fault.description().find("the adapter may be stuck") != std::string::npos;
        }) == stuck_dumps);
  release();
  wait_until([&] { return scrape({.timeout = 3s}).failed().empty(); });
}

TEST_CASE_METHOD(StuckHost, "A worker that waits for a CPU is no evidence against the adapter",
                 "[threads]") {
  config.enabled = {find_collector("devices"), find_collector("qp")};
  host->is_short_of_cpu = true;
  wait_until([&] { return scrape({.timeout = 200ms}).failed() == "qp mlx5_0" && stuck_dumps > 0; });
  host->advance(2s);
  const auto cause = [&] {
    const View view = scrape({.timeout = 200ms});
    const Fault* const fault = view.typed().fault_of("qp", "mlx5_0");
    return fault != nullptr ? fault->error.message : "";
  };
  CHECK(cause().ends_with("short of CPU time"));
  host->is_short_of_cpu = false;
  CHECK(cause().ends_with("the adapter may be stuck"));
}

TEST_CASE_METHOD(Scene, "A log that cannot be written holds up no other scrape", "[threads]") {
  host->follows_real_time = true;
  host->add(device, nldev::kMrTable, 3, made_by(100));
  host->files["verbs"] = fail_with_errno(EACCES, "ibv_open_device");
  std::atomic<int> lines = 0;
  std::atomic<bool> is_writable = false;
  on_warning = [&] {
    if (++lines == 1) wait_until([&] { return is_writable.load(); });
  };
  scraper();
  auto first = std::async(std::launch::async, [&] { scrape(); });
  wait_until([&] { return lines > 0; });
  wait_until([&] { return scrape({.timeout = 500ms}).held({}) == Sums{{"mr", 3}}; });
  is_writable = true;
  first.get();
  stop();
}

TEST_CASE_METHOD(StuckHost, "Some stuck functions leave threads for their sibling", "[threads]") {
  config.enabled = {find_collector("devices"), find_collector("qp")};
  for (int function = 1; function <= 21; ++function) {
    const std::string name = "vf" + std::to_string(function);
    host->add(host->add_device(name), nldev::kQpTable, 3, made_by(100));
    host->files["sys/class/infiniband/" + name + "/device/physfn"] = "../0000:3b:00.0";
  }
  stuck_devices = 21;
  View view;
  for (int tries = 0; tries < 20 && view.held({}).empty(); ++tries) view = scrape({.timeout = 1s});
  CHECK(view.sum_by("rdma_process_resources", "device") == Sums{{"vf21", 3}});
}

TEST_CASE_METHOD(StuckHost, "A long hang does not hide the next", "[threads]") {
  config.enabled = {find_collector("devices"), find_collector("qp")};
  const auto success = [&] {
    return scrape({.timeout = 200ms}).sum("rdma_collector_success", {{"collector", "qp"}});
  };
  const auto scrape_until_dump = [&](int number) {
    wait_until([&] { return success().has_value() && stuck_dumps == number; });
  };
  scrape_until_dump(1);
  host->advance(4min);
  freed_dumps = 1;
  scrape_until_dump(2);
  host->advance(2s);
  CHECK(success() == 0);
}

TEST_CASE_METHOD(Scene, "An expensive collector works a tenth of the time, with totals fresh",
                 "[threads]") {
  std::atomic<int> dumps = 0;
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_QP_GET) {
      ++dumps;
      host->advance(4s);
    }
    return std::nullopt;
  };
  config.enabled = {find_collector("devices"), find_collector("summary"), find_collector("qp")};
  host->add(device, nldev::kQpTable, 1, made_by(100));
  scrape();
  host->add(device, nldev::kQpTable, 1, made_by(100));
  host->advance(20s);
  const View resting = scrape();
  CHECK(resting.sum("rdma_resource_current") == 2);
  CHECK(resting.sum("rdma_process_qps") == 1);
  CHECK(resting.sum("rdma_collector_age_seconds", {{"collector", "qp"}}) >= 24);
  CHECK(dumps == 1);
  host->advance(17s);
  CHECK(scrape().sum("rdma_process_qps") == 2);
}

TEST_CASE_METHOD(Scene, "The test machine's speed costs the model's collectors nothing") {
  host->add(device, nldev::kQpTable, 1, made_by(100));
  host->between_datagrams = [](const FakeHost::Asked&) { std::this_thread::sleep_for(2ms); };
  CHECK(scrape().sum("rdma_collector_duration_seconds", {{"collector", "qp"}}) == 0);
}

TEST_CASE_METHOD(Scene, "A result past the age limit is not served", "[threads]") {
  config.max_age = 30s;
  config.enabled = {find_collector("devices"), find_collector("qp")};
  host->add(device, nldev::kQpTable, 1, made_by(100));
  host->between_datagrams = [&](const FakeHost::Asked&) { host->advance(4s); };
  CHECK(scrape().sum("rdma_process_qps") == 1);
  host->advance(27s);
  const View view = scrape();
  CHECK(!view.sum("rdma_process_qps"));
  CHECK(view.failed() == "qp mlx5_0");
}

TEST_CASE("One hang earns no rest, and repeated ones do") {
  WorkBudget budget;
  const Time start;
  budget.charge(start, 900ms, 900ms);
  CHECK(budget.allows_run(start + 900ms));
  budget.charge(start, 1h, 1h);
  CHECK(budget.allows_run(start + 1h));
  budget.charge(start, 1h, 1h);
  CHECK(!budget.allows_run(start + 1h + 8min));
  CHECK(budget.allows_run(start + 1h + 9min));
}

TEST_CASE("A pool replaces held threads up to its limit", "[threads]") {
  std::atomic<int> started = 0;
  std::atomic<bool> released = false;
  WorkerPool pool(1, 3);
  for (int job = 0; job < 5; ++job) {
    pool.submit([&] {
      ++started;
      wait_until([&] { return released.load(); });
    });
  }
  int checks_at_limit = 0;
  wait_until([&] {
    pool.dispatch();
    return started >= 3 && ++checks_at_limit > 150;
  });
  CHECK(started == 3);
  released = true;
  wait_until([&] { return started == 5; });
}

TEST_CASE_METHOD(Scene, "The largest hosts give exact sums in bounded series") {
  config.settings.max_owners = 256;
  host->entries_per_datagram = 1500;
  for (std::uint32_t pid = 1000; pid < 5000; ++pid) {
    host->add_process(pid, "rank");
    host->add(device, nldev::kQpTable, 10, made_by(pid));
  }
  host->add(device, nldev::kQpTable, 90'000, made_by(100));
  for (int more = 1; more < 256; ++more) {
    host->add(host->add_device("vf" + std::to_string(more)), nldev::kQpTable, 1, made_by(1000));
  }
  const View view = scrape();
  CHECK(view.failed().empty());
  CHECK(view.sum("rdma_exporter_devices") == 256);
  CHECK(view.sum_by("rdma_process_resources", "comm", {{"device", "mlx5_0"}}) ==
        Sums{{"app", 90'000}, {"rank", 2550}, {"[other]", 37'450}});
  CHECK(view.sum("rdma_exporter_folded_owners") == 4001 - 256);
  CHECK(view.series() < 15'000);
}

}  // namespace
}  // namespace rdma
