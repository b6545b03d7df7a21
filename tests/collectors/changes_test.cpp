#include "tests/support/changing_table.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

using namespace std::chrono_literals;

constexpr std::uint8_t kReset = 0;
constexpr std::uint8_t kReadyToSend = 3;
constexpr std::uint8_t kError = 6;

struct ChangingMrs : Changing<nldev::kMrTable> {
  ChangingMrs() {
    kernel.make(100, 4000);
    kernel.make(101, 300);
    kernel.make(100, 1000);
    check_next_scrape();
  }
};

struct ChangingQps : Changing<nldev::kQpTable> {
  ChangingQps() {
    kernel.reuses_ids = true;
    kernel.make(100, 3000);
    kernel.make(101, 300);
    kernel.make(100, 1000);
    check_next_scrape();
  }
};

TEST_CASE_METHOD(ChangingMrs, "A scrape asks for what has changed, and reads the summary once") {
  SECTION("births") { kernel.make(102, 100); }
  SECTION("the young are replaced") {
    free_run(5200, 100);
    kernel.make(102, 100);
  }
  SECTION("a cache evicts its oldest") {
    free_run(0, 100);
    kernel.make(100, 100);
  }
  SECTION("an old one goes, from a small owner beside a large one") { free_run(4100, 1); }
  SECTION("an owner exits") { kernel.exit(101, GENERATE(false, true)); }
  check_next_scrape();
  CHECK(host->requests_by_id < 1800);
  CHECK(host->dumped_entries < 10);
  CHECK(summaries == 1);
}

TEST_CASE_METHOD(ChangingMrs,
                 "Births beyond a gap show at once, unless as many old ones have gone") {
  kernel.burn(GENERATE(3000U, 90'000'000U));
  free_run(2000, GENERATE(0U, 1U, 3U));
  kernel.make(GENERATE(100U, 101U), 2, 8192);
  check_next_scrape();
}

TEST_CASE_METHOD(ChangingMrs, "Gaps that recur are probed at once, and forgotten when they end") {
  for (int round = 0; round < 3; ++round) {
    kernel.burn(1500);
    kernel.make(101, 1);
    check_next_scrape();
  }
  CHECK(host->objects_by_id < 1000);
  for (int round = 0; round < 4; ++round) check_next_scrape();
  CHECK(host->requests_by_id < 1000);
}

TEST_CASE_METHOD(ChangingMrs, "What the count does not show is found within the sweep's period") {
  const std::uint32_t id = kernel.ids().at(3900);
  SECTION("an MR that is registered again") { kernel.change(id, {100, kernel.at(id).pd, 8192}); }
  SECTION("an MR that is replaced beyond a gap") {
    kernel.free(id);
    kernel.burn(3000);
    kernel.make(GENERATE(100U, 101U), 1, 8192);
  }
  for (int round = 0; round < 3; ++round) next_scrape(15min);
  check_next_scrape(15min);
}

TEST_CASE_METHOD(ChangingMrs, "Births during a scrape wait for the next, and cause no search") {
  int requests = 0;
  meanwhile = [&](const FakeHost::Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_RES_MR_GET && requests++ % 300 == 0) kernel.make(102, 1);
  };
  for (int round = 0; round < 5; ++round) {
    const Sums before = kernel.objects();
    requests = 0;
    const Sums shown = objects_in(next_scrape());
    CHECK(shown.at("100") == 5000);
    CHECK(host->objects_by_id < 1000);
    if (round > 0) CHECK(shown.at("102") <= before.at("102"));
  }
  meanwhile = nullptr;
  check_next_scrape();
}

TEST_CASE_METHOD(Changing<nldev::kMrTable>,
                 "An owner that replaces its MRs is not shown with more") {
  config.settings.max_dumped_objects = GENERATE(100U, 10'000U);
  kernel.make(100, 200);
  kernel.make(101, 1000);
  const auto replace = [&] {
    free_run(200, 1);
    kernel.make(101, 1);
  };
  // A dump resumes by position, so it sees more objects only if the table grows meanwhile.
  host->between_datagrams = [&](const FakeHost::Asked&) {
    if (host->dumped_entries < 1000) kernel.make(101, 1);
  };
  meanwhile = [&, requests = 0](const FakeHost::Asked& asked) mutable {
    if (asked.command == RDMA_NLDEV_CMD_RES_MR_GET && ++requests % 40 == 0) replace();
  };
  for (int round = 0; round < 5; ++round) {
    const View view = next_scrape();
    const Sums shown = objects_in(view);
    CAPTURE(round, shown, warnings());
    CHECK(shown.at("100") == 200);
    CHECK(200 + shown.at("101") == view.sum("rdma_resource_current", {{"resource", "mr"}}));
  }
}

TEST_CASE_METHOD(ChangingMrs, "A costly walk earns no rest while the next ones are cheap") {
  meanwhile = [&](const FakeHost::Asked&) { host->advance(500us); };
  free_run(100, 3000);
  check_next_scrape();
  kernel.make(102, 1);
  check_next_scrape(1s);
}

TEST_CASE_METHOD(ChangingQps, "QPs are read by change, and their numbers may be used again") {
  CHECK(host->dumped_entries == 50);
  free_run(4250, 50);
  check_next_scrape();
  kernel.make(102, 100);
  check_next_scrape();
  CHECK(host->objects_by_id < 700);
  free_run(500, 1);
  check_next_scrape();
  kernel.make(102, 1);
  check_next_scrape();
  CHECK(host->objects_by_id < 700);
  CHECK(host->dumped_entries == 0);
}

TEST_CASE_METHOD(ChangingQps, "The state of a QP is never older than the sweep's period") {
  next_scrape(GENERATE(1s, 100s, 280s));
  for (const std::uint32_t id : kernel.ids())
    kernel.change(id, {kernel.at(id).pid, kernel.at(id).pd, 0, kError});
  for (int round = 0; round < 19; ++round) {
    next_scrape();
    CHECK(host->objects_by_id < 700);
  }
  CHECK(without_zeros(next_scrape().sum_by("rdma_process_qps", "state")) == Sums{{"ERR", 4300}});
}

TEST_CASE_METHOD(ChangingQps, "A new QP without a port takes a dump, and only one") {
  kernel.make(102, GENERATE(1U, 500U), 0, kReset);
  check_next_scrape();
  CHECK(host->dumped_entries == kernel.ids().size());
  check_next_scrape();
  CHECK(host->dumped_entries == 0);
  SECTION("until its owner exits") {
    kernel.exit(102, true);
    check_next_scrape();
  }
  SECTION("until another may have taken its number") {
    free_run(4300, 1);
    kernel.make(101, 1, 0, kReset);
    check_next_scrape(1h);
  }
}

// Its driver counts failed completions, as mlx5 does.
struct QuietQps : Changing<nldev::kQpTable> {
  explicit QuietQps(std::size_t count = 400) {
    config.settings.max_dumped_objects = 10'000;
    config.enabled.insert(find_collector("hw_counters"));
    host->intercept = [this](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
      if (asked.command != RDMA_NLDEV_CMD_STAT_GET || !errors) return std::nullopt;
      const std::string entry =
          wire::text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, "req_cqe_error") +
          wire::u64(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, *errors);
      return {{wire::data(
          wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS,
                          wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY, entry)))}};
    };
    kernel.reuses_ids = true;
    kernel.make(100, count, 0, kReadyToSend);
    check_next_scrape();
  }

  std::size_t qps_read() const { return host->objects_by_id + host->dumped_entries; }
  void set_state(std::uint32_t id, std::uint8_t state) {
    kernel.change(id, {kernel.at(id).pid, kernel.at(id).pd, 0, state});
  }
  std::optional<double> next_in(const char* state) {
    return next_scrape().sum("rdma_process_qps", {{"state", state}});
  }

  std::optional<std::uint64_t> errors = 0;
};

TEST_CASE("Quiet QPs are read in slices, and all of them when a fatal counter moves") {
  const auto [count, most] = GENERATE(table<std::size_t, std::size_t>({{400, 64}, {10'002, 240}}));
  QuietQps scene(count);
  for (int round = 0; round < 3; ++round) {
    scene.check_next_scrape(30s);
    CHECK(scene.qps_read() <= most + 1);
  }
  scene.set_state(scene.kernel.ids().at(count - 40), kError);
  scene.errors = 1;
  CHECK(scene.next_in("ERR") == 1);
}

TEST_CASE("Failures that keep coming have a large table read whole once in five minutes") {
  QuietQps scene(10'002);
  scene.errors = 1;
  scene.next_scrape();
  scene.set_state(scene.kernel.ids().at(9000), kError);
  for (int round = 0; round < 9; ++round) {
    if (round < 5) ++*scene.errors;
    scene.next_scrape(30s);
    CHECK(scene.qps_read() < 2000);
  }
  scene.next_scrape(30s);
  CHECK(scene.next_in("ERR") == 1);
}

TEST_CASE_METHOD(QuietQps, "QPs are all read while nothing can tell that they are quiet") {
  SECTION("the counters fail") { errors.reset(); }
  SECTION("a CQ has another user") {
    host->add(device, nldev::kCqTable, 1, wire::u64(RDMA_NLDEV_ATTR_RES_USECNT, 2));
  }
  set_state(kernel.ids().at(300), kError);
  CHECK(next_in("ERR") == 1);
}

TEST_CASE_METHOD(QuietQps, "A QP that is being connected is followed") {
  kernel.make(101, 1);
  CHECK(next_in("INIT") == 1);
  set_state(kernel.ids().back(), kReadyToSend);
  CHECK(next_in("RTS") == 401);
  CHECK(qps_read() < 100);
}

TEST_CASE_METHOD(QuietQps, "QPs count as still only up to the reading of the last of them") {
  auto& qps = host->devices.at(device).tables.at("qp");
  for (auto& [id, attributes] : qps) attributes += wire::u32(RDMA_NLDEV_ATTR_RES_SQ_PSN, 1);
  errors = 1;
  next_scrape();
  qps.rbegin()->second += wire::u32(RDMA_NLDEV_ATTR_RES_RQ_PSN, 2);
  for (int scrapes = 1; scrapes <= 7; ++scrapes) {
    const View view = next_scrape();
    const Motion& motion = view.typed().devices.at(0).motions.begin()->second;
    CHECK(motion.still_for(view.typed().now) == Duration());
    CHECK(motion.has_moved == (scrapes == 7));
  }
}

}  // namespace
}  // namespace rdma
