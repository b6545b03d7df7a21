#include "exporter/metrics/samples.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

using nldev::kCtxTable;
using nldev::kMrTable;
using nldev::kPdTable;
using nldev::kQpTable;

TEST_CASE_METHOD(Scene, "/proc is read once for each process in a pass") {
  host->files["proc/101/status"] = "Tgid:\t100\n";
  for (const std::uint32_t index : {device, host->add_device("mlx5_1")}) {
    host->add(index, kMrTable, 50, made_by(100));
    host->add(index, kMrTable, 50, made_by(101));
    host->add(index, kQpTable, 50, made_by(101));
  }
  CHECK(scrape().held({{"pid", "100"}, {"comm", "app"}}) == Sums{{"mr", 200}, {"qp", 100}});
  CHECK(host->reads_of("proc/101/") == 1);
  CHECK(host->reads_of("proc/100/stat") == 2);  // stat and status
  CHECK(host->reads_of("proc/100/cgroup") == 1);
}

TEST_CASE_METHOD(Scene, "A thread that exits in mid-read is traced like one that had gone") {
  host->add(device, kCtxTable, 1, made_by(100), 5);
  host->add(device, kPdTable, 1, in_context(5), 9);
  host->add(device, kMrTable, 2, made_by(101) + in_pd(9));
  host->files["proc/102/status"] = "Tgid:\t102\n";
  host->add(device, kMrTable, 3, made_by(102));
  CHECK(scrape().holders("mr") == Sums{{"app", 2}, {"[unknown]", 3}});
}

TEST_CASE_METHOD(
    Scene,
    "Owners are traced through PDs that are not exported, and never through QPs that are off") {
  host->add(device, kCtxTable, 1, made_by(100), 5);
  host->add(device, kPdTable, 1, in_context(5), 9);
  host->add(device, kMrTable, 2, in_pd(9));
  host->add(device, kQpTable, 1000, in_pd(9));
  config.enabled = {find_collector("devices"), find_collector("mr")};
  const View view = scrape();
  CHECK(view.held({{"comm", "app"}}) == Sums{{"mr", 2}});
  CHECK(!view.sum("rdma_resource_current"));
  CHECK(host->dumped_entries == 4);
}

TEST_CASE_METHOD(Scene, "A reused QP number does not inherit an owner") {
  host->add(device, kQpTable, 2, made_by(100) + in_pd(1), 20);
  CHECK(scrape().holders("qp") == Sums{{"app", 2}});
  host->add(device, kQpTable, 1, in_pd(1), 20);
  host->add(device, kQpTable, 1, in_pd(2), 21);
  CHECK(scrape().holders("qp") == Sums{{"app", 1}, {"[unknown]", 1}});
}

TEST_CASE_METHOD(Scene, "QP 1 of each port is its own object, and a repeated entry is not") {
  const auto entry = [](std::uint32_t port) {
    return wire::attribute(RDMA_NLDEV_ATTR_RES_QP_ENTRY,
                           wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, port) +
                               wire::u32(RDMA_NLDEV_ATTR_RES_LQPN, 1) +
                               wire::text(RDMA_NLDEV_ATTR_RES_KERN_NAME, "ib_core"));
  };
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_RES_QP_GET) return std::nullopt;
    return {{wire::data(wire::attribute(RDMA_NLDEV_ATTR_RES_QP, entry(1) + entry(2) + entry(1))),
             wire::done()}};
  };
  CHECK(scrape().sum_by("rdma_process_qps", "port", {{"comm", "[ib_core]"}}) ==
        Sums{{"1", 1}, {"2", 1}});
}

TEST_CASE_METHOD(Scene,
                 "A pid in a kept result follows its process's name, and is lost when reused") {
  host->add(device, kQpTable, 1, made_by(100));
  host->add(device, kMrTable, 1, made_by(100));
  host->between_datagrams = [&](const FakeHost::Asked&) { host->advance(std::chrono::seconds(4)); };
  scrape({.only = {find_collector("qp")}});
  host->between_datagrams = nullptr;
  host->add_process(100, "renamed");
  CHECK(scrape().held({{"comm", "renamed"}}) == Sums{{"mr", 1}, {"qp", 1}});
  host->add_process(100, "successor", 900);
  const View view = scrape();
  CHECK(view.holders("qp") == Sums{{"[unknown]", 1}});
  CHECK(view.sum_by("rdma_process_info", "comm") == Sums{{"successor", 1}});
}

TEST_CASE_METHOD(Scene, "The cap keeps the top holder of each kind, and does not flicker") {
  config.settings.max_owners = 3;
  for (const auto& [pid, comm] : {std::pair(1U, "near"), {2U, "qps"}, {3U, "huge"}}) {
    host->add_process(pid, comm);
  }
  host->add(device, kMrTable, 5000, made_by(100) + of_length(1));
  host->add(device, kMrTable, 4900, made_by(1) + of_length(1));
  host->add(device, kCtxTable, 1, made_by(2));
  host->add(device, kQpTable, 900, made_by(2));
  host->add(device, kMrTable, 2, made_by(3) + of_length(std::uint64_t{1} << 36U));
  host->add(device, kPdTable, 1, "");
  CHECK(scrape().holders("mr") == Sums{{"app", 5000}, {"huge", 2}, {"[other]", 4900}});

  host->add(device, kMrTable, 200, made_by(1) + of_length(1));
  View view = scrape();
  CHECK(view.holders("mr") == Sums{{"app", 5000}, {"huge", 2}, {"[other]", 5100}});
  CHECK(view.holders("qp") == Sums{{"qps", 900}});
  CHECK(view.holders("pd") == Sums{{"[unknown]", 1}});
  CHECK(scrape({.only = {find_collector("mr")}}).holders("mr") == view.holders("mr"));

  host->add(device, kMrTable, 2000, made_by(1) + of_length(1));
  CHECK(scrape().holders("mr") == Sums{{"near", 7100}, {"huge", 2}, {"[other]", 5000}});
}

struct Ranks : Scene {
  // Each uses all eight devices.
  void start(std::uint32_t count) {
    while (host->devices.size() < 8)
      host->add_device("mlx5_" + std::to_string(host->devices.size()));
    for (; count > 0; --count) {
      host->add_process(++last_pid, "rank");
      for (const auto& [index, adapter] : host->devices)
        host->add(index, kMrTable, 2, made_by(last_pid) + of_length(10));
    }
  }
  void end_last() {
    for (auto& [index, adapter] : host->devices) {
      std::erase_if(adapter.tables.at("mr"),
                    [&](const auto& mr) { return mr.second.starts_with(made_by(last_pid)); });
    }
    host->remove_process(last_pid--);
  }
  std::size_t pids_of(std::string_view metric) {
    host->advance(std::chrono::minutes(2));
    const View view = scrape();
    const double mrs = 2.0 * 8 * (last_pid - 200);
    CHECK(view.sum("rdma_process_resources") == mrs);
    CHECK(view.sum("rdma_workload_resources") == mrs);
    Sums by_pid = view.sum_by(metric, "pid");
    by_pid.erase("0");
    return by_pid.size();
  }

  std::uint32_t last_pid = 200;
};

TEST_CASE_METHOD(Ranks, "A crowded host sums the details, and then the smaller owners") {
  start(4);
  CHECK(pids_of("rdma_process_aged_mrs") == 4);
  start(4);
  CHECK(pids_of("rdma_process_aged_mrs") == 0);
  CHECK(pids_of("rdma_process_mr_bytes") == 8);
  CHECK(scrape().sum("rdma_process_aged_mrs", {{"older_than", "1m"}}) == 128);
  for (int rank = 0; rank < 4; ++rank) end_last();
  CHECK(pids_of("rdma_process_aged_mrs") == 0);
  end_last();
  CHECK(pids_of("rdma_process_aged_mrs") == 3);
  start(61);
  CHECK(pids_of("rdma_process_mr_bytes") == 10);
}

TEST_CASE_METHOD(Ranks, "With --owners.max, every owner that is shown has its details") {
  config.settings.max_owners = 256;
  start(64);
  CHECK(pids_of("rdma_process_aged_mrs") == 64);
}

TEST_CASE_METHOD(Ranks, "An owner with a finding keeps all its series on a crowded host") {
  start(64);
  JudgedView view = scraper().scrape();
  MetricsRenderer renderer(config.settings, [](auto&&...) {});
  const Owner owner = view.devices.at(0).holders.back().owner;
  const Selector own = {{"pid", std::to_string(owner.id.pid)}};
  REQUIRE(!View(view, renderer).sum("rdma_process_resources", own));
  view.findings.push_back({.kind = "qps_in_error",
                           .severity = Severity::warning,
                           .about = {{Part::device, "mlx5_3"}},
                           .process = owner});
  CHECK(View(view, renderer).sum_by("rdma_process_aged_mrs", "device", own) == Sums{{"mlx5_3", 0}});
}

TEST_CASE_METHOD(Scene, "A process that only an older result shows gives up its place") {
  config.settings.max_owners = 1;
  host->add_process(200, "gone");
  host->add(device, kCtxTable, 1, made_by(200));
  host->add(device, kQpTable, 500, made_by(200));
  host->add(device, kMrTable, 5, made_by(100));
  REQUIRE(scrape().holders("mr") == Sums{{"[other]", 5}});
  host->remove_process(200);
  host->devices.at(device).tables.at("ctx").clear();

  ScrapeRequest request;
  SECTION("one that the scrape leaves out") {
    request.only = {find_collector("mr"), find_collector("process")};
  }
  SECTION("one of a collector that has failed since") {
    host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
      if (asked.command != RDMA_NLDEV_CMD_RES_QP_GET) return std::nullopt;
      return {{wire::done(EIO)}};
    };
  }
  const View view = scrape(request);
  CHECK(view.holders("mr") == Sums{{"app", 5}});
  CHECK(view.sum_by("rdma_process_info", "comm") == Sums{{"app", 1}});
}

TEST_CASE_METHOD(Scene, "A cm_id is not traced through an earlier scrape's QP") {
  host->add_process(200, "before");
  host->add(device, kQpTable, 1, made_by(200) + in_pd(1), 20);
  scrape();
  host->add(device, kQpTable, 1, made_by(100) + in_pd(2), 20);
  host->add(device, nldev::kCmIdTable, 1, wire::u32(RDMA_NLDEV_ATTR_RES_LQPN, 20));
  const ScrapeRequest request{.only = {find_collector("cm_id")}};
  CHECK(scrape(request).holders("cm_id") == Sums{{"app", 1}});
}

TEST_CASE_METHOD(Scene, "A cm_id is not left with the owner of an old QP") {
  host->add_process(200, "before");
  host->add(device, kCtxTable, 1, made_by(200));
  host->add(device, kQpTable, 1, made_by(200) + in_pd(1), 20);
  const bool rests = GENERATE(false, true);
  host->intercept = [&](const FakeHost::Asked& asked) {
    if (rests && asked.command == RDMA_NLDEV_CMD_RES_QP_GET) host->advance(std::chrono::seconds(4));
    return std::nullopt;
  };
  scrape({.only = {find_collector("qp")}});
  host->add(device, kQpTable, 1, made_by(100) + in_pd(2), 20);
  host->add(device, nldev::kCmIdTable, 1, wire::u32(RDMA_NLDEV_ATTR_RES_LQPN, 20));
  host->intercept = [](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_RES_QP_GET) return std::nullopt;
    return {{wire::done(EIO)}};
  };
  CHECK(scrape().holders("cm_id") == Sums{{rests ? "before" : "[unknown]", 1}});
  host->intercept = nullptr;
  host->advance(std::chrono::minutes(1));
  CHECK(scrape().holders("cm_id") == Sums{{"app", 1}});
  host->devices.at(device).tables.at("qp").clear();
  CHECK(scrape().holders("cm_id") == Sums{{"app", 1}});
}

TEST_CASE_METHOD(Scene, "A QP that rdma_cm made belongs to the module whose cm_id names it") {
  const auto of_module = [](const char* name) {
    return wire::text(RDMA_NLDEV_ATTR_RES_KERN_NAME, name);
  };
  const auto add_cm_id = [&](const char* module, std::uint32_t qp) {
    host->add(device, nldev::kCmIdTable, 1,
              of_module(module) + wire::u32(RDMA_NLDEV_ATTR_RES_LQPN, qp));
  };
  host->add(device, kQpTable, 3, of_module("rdma_cm"), 20);
  add_cm_id("rpcrdma", 20);
  add_cm_id("ko2iblnd", 21);
  if (GENERATE(false, true)) config.enabled = {find_collector("devices"), find_collector("qp")};
  CHECK(scrape().holders("qp") == Sums{{"[rpcrdma]", 1}, {"[ko2iblnd]", 1}, {"[rdma_cm]", 1}});
  // The old cm_id still names the QP number that has been reused.
  add_cm_id("nvme_rdma", 20);
  CHECK(scrape().holders("qp") == Sums{{"[nvme_rdma]", 1}, {"[ko2iblnd]", 1}, {"[rdma_cm]", 1}});
}

TEST_CASE_METHOD(Scene, "Running out of descriptors fails the collector, and changes no owner") {
  host->add(device, kMrTable, 2, made_by(100));
  host->files["proc/100/cgroup"] = "0::/a.service\n";
  scrape();
  host->advance(std::chrono::minutes(2));
  const auto [file, collector] =
      GENERATE(table<std::string, std::string>({{"proc/100/status", "mr"},
                                                {"proc/100/stat", "mr"},
                                                {"proc/self/status", "mr"},
                                                {"proc/100/cgroup", "process"},
                                                {"proc/100/limits", "process"},
                                                {"sys/class/infiniband/mlx5_0/board_id", "info"}}));
  const auto files = host->files;
  host->files[file] = fail_with_errno(GENERATE(EMFILE, ENFILE), file);
  View view = scrape();
  CHECK(view.sum("rdma_collector_success", {{"collector", collector}}) == 0);
  CHECK(!view.holders("mr").contains("[unknown]"));
  CHECK(warnings().at(0).find("Too many open files") != std::string::npos);
  host->files = files;
  view = scrape();
  CHECK(view.sum_by("rdma_process_aged_mrs", "comm", {{"older_than", "1m"}}) == Sums{{"app", 2}});
}

TEST_CASE_METHOD(Scene, "The process table keeps no process that has exited") {
  for (std::uint32_t pid = 1000; pid < 1020; ++pid) {
    host->remove_process(pid - 1);
    host->add_process(pid, "short");
    host->devices.at(device).tables.at("mr").clear();
    host->add(device, kMrTable, 1, made_by(pid), pid);
    scrape();
  }
  const ProcessTable& processes = scraper().model().processes();
  CHECK(processes.find({OwnerId::Kind::process, 1019, 500}).comm == "short");
  CHECK(processes.find({OwnerId::Kind::process, 1010, 500}).id.is_unknown());
}

TEST_CASE("The counters of [other] never fall, and count nothing twice") {
  OwnerCap cap;
  const auto other_after = [&](const std::map<std::uint32_t, std::uint64_t>& counts) {
    DeviceView view;
    view.counter_sets.emplace();
    for (const auto& [pid, count] : counts) {
      view.holders.push_back({.owner = {{OwnerId::Kind::process, pid}},
                              .counters = {{{1, {}, "x"}, count}},
                              .weight = 1.0 / pid});
    }
    std::size_t series = 100;
    return cap.apply(view, samples_of_holder, {1}, {}, series).other.samples().at(0).value;
  };
  CHECK(other_after({{10, 5}, {20, 100}, {30, 10}}) == 110);
  CHECK(other_after({{10, 6}, {30, 11}}) == 111);
  CHECK(other_after({{1, 0}, {10, 8}, {30, 11}}) == 113);
  std::size_t series = 100;
  cap.apply({}, samples_of_holder, {1}, {}, series);  // a scrape that leaves the counters out
  CHECK(other_after({{1, 0}, {10, 8}, {30, 11}}) == 113);
}

}  // namespace
}  // namespace rdma
