// What the outputs make of a verdict. tests/leaks judges the verdict itself.
#include <fmt/core.h>

#include "exporter/views/leak_json.hpp"
#include "exporter/views/leak_text.hpp"
#include "exporter/views/page/page.hpp"
#include "exporter/views/verdict.hpp"
#include "model/leaks/queue_buffers.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

struct LeakScene : Scene {
  void add_rank(std::uint32_t pid, const std::string& job) {
    host->add_process(pid, "rank");
    host->files[fmt::format("proc/{}/cgroup", pid)] = "0::/slurm/uid_7/job_" + job + "/step_0\n";
  }

  void set_memory(std::uint32_t pid, std::uint64_t pinned_kib, std::uint64_t limit,
                  std::uint64_t resident_kib = 5000) {
    host->files[fmt::format("proc/{}/status", pid)] =
        fmt::format("Tgid:\t{}\nUid:\t7\t7\t7\t7\nVmPin:\t {} kB\nRssAnon:\t {} kB\n", pid,
                    pinned_kib, resident_kib);
    host->files[fmt::format("proc/{}/limits", pid)] =
        fmt::format("Max locked memory {0} {0} bytes\n", limit);
  }

  // Each maker gives one object every five minutes, for two hours.
  View leak(const nldev::Table& table, const std::vector<std::string>& makers) {
    for (std::uint64_t step = 0; step < 24; ++step) {
      for (const std::string& maker : makers) host->add(device, table, 1, maker);
      if (each_step) each_step(step + 1);
      scraper().scrape();
      host->advance(std::chrono::minutes(5));
    }
    return scrape();
  }

  View leak_mrs(std::uint64_t bytes) {
    return leak(nldev::kMrTable, {made_by(100) + of_length(bytes)});
  }

  std::function<void(std::uint64_t)> each_step;  // gets the number of steps so far
};

constexpr double kOneInFiveMinutes = 1.0 / 300;
constexpr std::string_view kTimeLeft = "rdma_process_leak_exhaustion_seconds";

auto about(double value) { return Approx(value).epsilon(0.15); }

TEST_CASE_METHOD(LeakScene, "Every kind of object gets a verdict") {
  const nldev::Table& table = *GENERATE(from_range(nldev::kTables));
  const View view = leak(table, {made_by(100)});
  const Sums rates = view.sum_by("rdma_process_leak_objects_per_second", "resource",
                                 {{"pid", "100"}, {"comm", "app"}, {"workload", "app"}});
  REQUIRE(rates.size() == 1);
  CHECK(rates.at(std::string(table.name)) == about(kOneInFiveMinutes));
  CHECK(!view.sum("rdma_process_leak_bytes_per_second"));
  CHECK(view.sum(kTimeLeft).has_value() ==
        view.sum("rdma_resource_max", {{"resource", std::string(table.name)}}).has_value());
}

TEST_CASE_METHOD(LeakScene, "A verdict ends when the objects are freed") {
  CHECK(*leak_mrs(8192).sum("rdma_process_leak_bytes_per_second") ==
        about(8192 * kOneInFiveMinutes));
  host->devices.at(device).tables.at("mr").clear();
  CHECK(!scrape().sum("rdma_process_leaked_resources"));
}

TEST_CASE_METHOD(LeakScene, "The time left is that of the limit that binds first") {
  constexpr std::uint64_t kMiB = 1U << 20U;
  host->devices[device].summary_limits = {{"mr", 1024}};
  host->files["proc/100/cgroup"] = "0::/job/step\n";
  std::string limit = "device";
  std::uint64_t bytes = kMiB;
  double objects_left = 1000;
  SECTION("the device's max") {}
  SECTION("a ceiling on bytes") {
    config.settings.ceilings = {{"", "mr_bytes", 124 * kMiB}};
    std::tie(limit, objects_left) = std::tuple("mr_bytes", 100);
  }
  SECTION("the memlock limit") {
    each_step = [&](std::uint64_t mrs) { set_memory(100, mrs * 1024, 74 * kMiB); };
    std::tie(limit, objects_left) = std::tuple("memlock", 50);
  }
  SECTION("a tiny MR pins a whole page, of whatever size") {
    each_step = [&](std::uint64_t mrs) { set_memory(100, mrs * 64, 44 * 65536UL); };
    std::tie(limit, bytes, objects_left) = std::tuple("memlock", 64, 20);
  }
  SECTION("GPU or ODP memory is not pinned, though a pool is") {
    set_memory(100, 90 * 1024UL, 99 * kMiB);
  }
  SECTION("memory.max further up, without the page cache") {
    host->files["sys/fs/cgroup/job/memory.max"] = std::to_string(64 * kMiB) + "\n";
    host->files["sys/fs/cgroup/job/memory.current"] = std::to_string(64 * kMiB) + "\n";
    const bool is_new_memory = GENERATE(true, false);
    each_step = [&, is_new_memory](std::uint64_t mrs) {
      const std::uint64_t resident = is_new_memory ? mrs : 24;
      set_memory(100, mrs * 1024, kMiB * kMiB, resident * 1024);
      host->files["sys/fs/cgroup/job/memory.stat"] =
          fmt::format("anon 1\ninactive_file {}\n", (64 - resident) * kMiB);
    };
    if (is_new_memory) std::tie(limit, objects_left) = std::tuple("memory", 40);
  }
  SECTION("the host's memory") {
    each_step = [&](std::uint64_t mrs) {
      set_memory(100, mrs * 1024, kMiB * kMiB, mrs * 1024);
      host->files["proc/meminfo"] =
          fmt::format("MemTotal: 999999 kB\nMemAvailable: {} kB\n", (324 - mrs) * 1024);
    };
    std::tie(limit, objects_left) = std::tuple("memory", 300);
  }
  SECTION("the mappings that ibv_fork_init() splits") {
    host->files["proc/sys/vm/max_map_count"] = "108\n";
    each_step = [&](std::uint64_t mrs) {
      set_memory(100, mrs * 1024, kMiB * kMiB);
      host->files["proc/100/maps"] = std::string(2 * mrs, '\n');
    };
    std::tie(limit, objects_left) = std::tuple("mappings", 30);
  }
  SECTION("the limit of a cgroup further up") {
    host->files["sys/fs/cgroup/job/rdma.max"] = "mlx5_0 hca_handle=max hca_object=64\n";
    host->files["sys/fs/cgroup/job/rdma.current"] = "mlx5_0 hca_handle=1 hca_object=24\n";
    std::tie(limit, objects_left) = std::tuple("cgroup", 40);
  }
  const Sums left = leak_mrs(bytes).sum_by(kTimeLeft, "limit");
  REQUIRE(left.size() == 1);
  CHECK(left.at(limit) == about(objects_left / kOneInFiveMinutes));
}

TEST_CASE_METHOD(LeakScene, "No time left is given that needs memory which cannot be seen") {
  host->devices[device].summary_limits = {{"mr", 1U << 24U}};
  const View view = leak_mrs(1U << 20U);
  CHECK(!view.sum(kTimeLeft));
  CHECK_THAT(render_leaks(leak_report_of(view.typed()), 1, {}),
             has_text("no limit is known (not seen: memory, mappings)") &&
                 has_text("Not known: tracing is off (--trace)"));
}

TEST_CASE_METHOD(LeakScene, "A process that is asked about is told why it has no verdict") {
  host->add(device, nldev::kPdTable, 3, made_by(100));
  const JudgedView view = leak_mrs(4096).typed();
  CHECK(leak_report_of(view).cleared.empty());
  const LeakReport report = parse_leaks_json(leaks_json(leak_report_of(view, {100}))).value();
  CHECK_THAT(render_leaks(report, 1, {}),
             has_text("pd         3 held. They were first seen at no more than 4 different times"));
  CHECK(report.cleared.size() == 1);
}

TEST_CASE("On irdma, the buffers of leaked queues are no second leak") {
  const double mrs = GENERATE(1, 9);
  const std::string driver = GENERATE("ice", "mlx5_core");
  DeviceView view{.info = DeviceInfo{.driver = driver}};
  view.leaks = {{.kind = "qp", .leak = {.objects_per_second = 1}},
                {.kind = "mr", .leak = {.objects_per_second = mrs}}};
  acquit_queue_buffers(view);
  CHECK(view.leaks.size() == (driver == "ice" && mrs == 1 ? 1 : 2));
}

TEST_CASE_METHOD(LeakScene, "Two leaks reach the device's limit together") {
  host->devices[device].summary_limits = {{"pd", 148}};
  host->add_process(200, "other");
  const Sums left = leak(nldev::kPdTable, {made_by(100), made_by(200)}).sum_by(kTimeLeft, "comm");
  CHECK(left.at("app") == about(50 / kOneInFiveMinutes));
  CHECK(left.at("other") == left.at("app"));
}

TEST_CASE_METHOD(LeakScene, "A job's many leaking ranks are bounded, and hide no other leaker") {
  config.settings.max_owners = 1;
  std::vector<std::string> makers = {made_by(100)};
  for (std::uint32_t pid = 1000; pid < 1040; ++pid) {
    add_rank(pid, "5");
    makers.insert(makers.end(), 2, made_by(pid));
  }
  const View view = leak(nldev::kPdTable, makers);
  const char* const rate = "rdma_process_leak_objects_per_second";
  CHECK(view.sum_by(rate, "pid", {{"comm", "rank"}}).size() == 31);
  CHECK(view.held({{"comm", "app"}}) == Sums{{"pd", 24}});
  CHECK(*view.sum(rate, {{"comm", "app"}}) == about(kOneInFiveMinutes));
  CHECK(*view.sum(rate, {{"workload", "job/5"}}) == about(80 * kOneInFiveMinutes));
  CHECK(view.sum(rate, {{"comm", "[other]"}, {"workload", "job/5"}}));
  CHECK_THAT(render_leaks(leak_report_of(view.typed()), 2, {}),
             has_text("app (pid 100) leaks PDs") && has_text("and 39 more (--top)"));
}

TEST_CASE_METHOD(LeakScene, "An owner near a limit is not folded, within a bound") {
  config.settings.max_owners = 1;
  host->add(device, nldev::kMrTable, 500, made_by(100));
  for (std::uint32_t pid = 1000; pid < 1040; ++pid) {
    add_rank(pid, pid < 1030 ? "5" : "6");
    set_memory(pid, pid < 1030 ? 80 : 8, 100 * 1024UL);
    host->add(device, nldev::kMrTable, pid == 1035 ? 2 : 1, made_by(pid));
  }
  host->files["sys/fs/cgroup/slurm/uid_7/job_6/rdma.max"] = "mlx5_0 hca_object=15\n";
  host->files["sys/fs/cgroup/slurm/uid_7/job_6/rdma.current"] = "mlx5_0 hca_object=11\n";
  const View view = scrape();
  CHECK(view.sum_by("rdma_process_info", "hpc_job") == Sums{{"", 1}, {"5", 15}, {"6", 1}});
  CHECK(view.held({{"pid", "1035"}}) == Sums{{"mr", 2}});
  CHECK(view.sum("rdma_cgroup_resource_max") == 15);
}

TEST_CASE_METHOD(LeakScene, "A workload's totals count each rank once, whatever the cap") {
  config.settings.max_owners = GENERATE(1U, 100U);
  const std::uint32_t second = host->add_device("mlx5_1");
  for (std::uint32_t pid = 1000; pid < 1010; ++pid) {
    add_rank(pid, "5");
    host->add(device, nldev::kMrTable, 3, made_by(pid) + of_length(100));
    host->add(second, nldev::kMrTable, 1, made_by(pid));
  }
  const View view = scrape();
  const Selector job{{"workload", "job/5"}};
  CHECK(view.sum_by("rdma_workload_resources", "device", job) ==
        Sums{{"mlx5_0", 30}, {"mlx5_1", 10}});
  CHECK(view.sum_by("rdma_workload_mr_bytes", "device", job) == Sums{{"mlx5_0", 3000}});
  CHECK(view.sum("rdma_workload_processes", job) == 10);
  CHECK(view.sum("rdma_workload_pinned_bytes", job) == 10 * 8192);
  CHECK(view.sum("rdma_workload_info", {{"hpc_job", "5"}, {"uid", "7"}}) == 1);
}

TEST_CASE_METHOD(LeakScene, "Processes of one name but two users make a workload without a uid") {
  host->add_process(200, "app");
  host->files["proc/200/status"] = "Tgid:\t200\nUid:\t8\t8\t8\t8\n";
  for (const std::uint32_t pid : {100U, 200U}) host->add(device, nldev::kPdTable, 1, made_by(pid));
  const View view = scrape();
  CHECK(view.sum_by("rdma_workload_info", "uid") == Sums{{"", 1}});
  CHECK(!view.sum("rdma_workload_pinned_bytes"));
}

TEST_CASE_METHOD(LeakScene, "A leak fails a check, unless that is about others or the hardware") {
  const JudgedView view = leak_mrs(4096).typed();
  const auto verdict = [&](const Expectations& expectations, const Selection& selection) {
    const Verdict one = judge(view, view.findings, expectations, selection);
    return std::pair(one.exit_status(), one.warnings.size());
  };
  CHECK(verdict({}, {}) == std::pair(1, std::size_t{0}));
  CHECK(verdict({}, {.comms = {"app"}}) == std::pair(1, std::size_t{0}));
  CHECK(verdict({}, {.comms = {"another"}}) == std::pair(0, std::size_t{1}));
  CHECK(verdict({.devices = 1}, {}) == std::pair(0, std::size_t{1}));
}

TEST_CASE_METHOD(LeakScene, "A leaker's name stays text, also by way of the exporter's JSON") {
  host->add_process(100, "<b>\x1b[2J\xff\n");
  host->devices[device].summary_limits = {{"mr", 1024}};
  const JudgedView view = leak_mrs(4096).typed();
  const LeakReport report = leak_report_of(view);
  const std::string text = render_leaks(report, 10, {});
  CHECK_THAT(text, has_text(R"(<b>\x1b[2J\xff\x0a (pid 100) leaks MRs on mlx5_0)"));
  CHECK_THAT(render_page(view, {}), has_text("&#60;b&#62;") && !has_text("<b>"));
  const LeakReport received = parse_leaks_json(leaks_json(report)).value();
  CHECK(render_leaks(received, 10, {}) == text);
  CHECK(leaks_json(received) == leaks_json(report));
}

TEST_CASE("An answer that is not a list of leaks is refused") {
  const std::string start =
      R"({"source":"live","watched_seconds":1,"devices":[],"gaps":[],"window_seconds":)";
  CHECK(parse_leaks_json(start + R"(1,"leaks":[]})"));
  for (const std::string& text : {std::string("<html>"), std::string(100000, '['),
                                  start + R"(-1,"leaks":[]})", start + R"(1,"leaks":[{}]})"}) {
    CHECK(!parse_leaks_json(text));
  }
}

TEST_CASE_METHOD(LeakScene, "A comm cannot pass for another workload") {
  const std::string comm = GENERATE("job/7", "pod/a/b", "container/1", "[ib_core]", "a.service");
  add_rank(101, "7");
  host->add_process(102, comm);
  for (const std::uint32_t pid : {101U, 102U}) host->add(device, nldev::kMrTable, 1, made_by(pid));
  const View view = scrape();
  CHECK(view.sum_by("rdma_workload_processes", "workload") ==
        Sums{{"job/7", 1}, {"process/" + comm, 1}});
  CHECK(view.sum("rdma_workload_info", {{"hpc_job", "7"}}) == 1);
}

TEST_CASE_METHOD(LeakScene, "A report of no leak says what it could not judge") {
  using Sentences = std::vector<std::string>;
  const auto report = [&] { return leak_report_of(scrape().typed()); };
  SECTION("a collector that is off") {
    config.enabled.erase(find_collector("mr"));
    CHECK(report().notes() == Sentences{"MRs are not judged, since the mr collector is off"});
  }
  SECTION("owners out of sight") {
    host->add(device, nldev::kMrTable, 1, made_by(0));
    REQUIRE(report().unknowns().size() == 1);
    CHECK_THAT(report().unknowns()[0],
               has_text("mlx5_0: the owners of its objects cannot be seen"));
    host->add(device, nldev::kMrTable, 1, made_by(100));
    CHECK(report().unknowns().empty());
    CHECK(report().notes().size() == 1);
  }
}

TEST_CASE_METHOD(LeakScene, "Time without scrapes is not offered as proof that nothing leaks") {
  scrape();
  host->advance(std::chrono::hours(5));
  CHECK_THAT(leak_report_of(scrape().typed()).sentence_without_leaks(), has_text("No verdict yet"));
  CHECK_THAT(leak_report_of(leak(nldev::kMrTable, {}).typed()).sentence_without_leaks(),
             has_text("No leak in 2 h 15 min"));
}

}  // namespace
}  // namespace rdma
