#include <future>
#include <numeric>

#include "exporter/capture/redact.hpp"
#include "host/capture_file.hpp"
#include "host/gzip.hpp"
#include "host/player.hpp"
#include "host/recorder.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

View replay(std::string_view content) {
  Capture capture = parse_capture(content).value();
  Player player(std::move(capture.passes));
  ScraperConfig config{.timeout = std::chrono::hours(1), .is_replay = true};
  config.settings.max_dumped_objects = capture.header.max_dumped_objects;
  Scraper scraper(player.host(), config, [](auto&&...) {});
  do {
    scraper.scrape();
  } while (player.advance());
  MetricsRenderer renderer({}, [](auto&&...) {});
  return {scraper.scrape(), renderer};
}

std::string file_of(const RecordedPass& pass) {
  CaptureWriter writer({.max_dumped_objects = Settings().max_dumped_objects});
  REQUIRE(writer.add(pass));
  return std::move(writer).finish();
}

TEST_CASE("A real kernel's bytes give the objects that tests/vm/record made") {
  const View view = replay(kept_capture(GENERATE("v1-linux-6.1", "v1-linux-6.12")));
  CHECK(view.failed().empty());
  CHECK(view.sum("rdma_exporter_devices") == 3);
  CHECK(view.sum_by("rdma_exporter_info", "source") == Sums{{"replay", 1}});
  CHECK(view.held({{"device", "rxe0"}, {"comm", "app"}}) ==
        Sums{{"ctx", 2}, {"pd", 3}, {"cq", 2}, {"mr", 200}, {"srq", 1}, {"qp", 3}, {"cm_id", 1}});
  CHECK(view.held({{"comm", "threads"}}) ==
        Sums{{"ctx", 1}, {"pd", 1}, {"cq", 1}, {"mr", 4}, {"qp", 1}});
  CHECK(view.held({{"comm", "[unknown]"}}) == Sums{{"ctx", 1}, {"pd", 1}, {"mr", 2}});
  CHECK(view.held({}) == view.sum_by("rdma_resource_current", "resource"));
  CHECK(view.sum_by("rdma_process_qps", "state", {{"comm", "app"}}) ==
        Sums{{"RESET", 2}, {"ERR", 1}});
  CHECK(view.sum("rdma_process_mr_bytes", {{"comm", "app"}}) == 200 * 8192);
  CHECK(view.sum("rdma_resource_max", {{"device", "rxe0"}, {"resource", "mr"}}) == 524287);
  CHECK(view.sum_by("rdma_process_hw_stat_total", "comm") == Sums{{"counted", 5}});
  CHECK(view.sum_by("rdma_process_info", "hpc_job", {{"comm", "app"}}) == Sums{{"3385", 1}});
  CHECK(view.held({{"comm", "leaker"}}).at("mr") == 750);
  CHECK(view.sum("rdma_process_aged_mrs", {{"comm", "leaker"}, {"older_than", "1m"}}) == 700);
  CHECK(!view.sum("rdma_collector_duration_seconds"));
}

TEST_CASE("A capture keeps every byte and error") {
  Scene scene;
  scene.host->add_process(7, "\xff\"\n");
  scene.host->add(scene.device, nldev::kMrTable, 900, made_by(7) + of_length(0x80C3FF00));
  scene.host->files["verbs"] = fail_with_errno(EACCES, "ibv_open_device");
  Recorder recorder(scene.host);
  Scraper(recorder.host(), scene.config, [](auto&&...) {}).scrape();

  const View view = replay(file_of({{}, recorder.take_calls()}));
  CHECK(view.sum_by("rdma_process_mr_bytes", "comm") == Sums{{"\\xff\"\n", 900.0 * 0x80C3FF00}});
  CHECK(view.sum_by("rdma_collector_errors_total", "reason") == Sums{{"denied", 1}});
}

TEST_CASE("A replay answers each request by id, however the requests are batched") {
  const auto host = std::make_shared<FakeHost>();
  host->add(host->add_device("mlx5_0"), nldev::kMrTable, 70, made_by(100), 10);
  const auto found = [](Host& asked, std::span<const std::uint32_t> ids) {
    std::vector<std::uint32_t> present;
    REQUIRE(nldev::get_resources(
        asked, 0, nldev::kMrTable, ids, {},
        [&](const nldev::Resource& mr) { present.push_back(mr.id.value()); }, [](auto) {}));
    return present;
  };
  std::vector<std::uint32_t> ids(100);
  std::iota(ids.begin(), ids.end(), 0);
  Recorder recorder(host);
  REQUIRE(found(*recorder.host(), ids).size() == 70);

  const Player player({{{}, recorder.take_calls()}});
  std::reverse(ids.begin(), ids.end());
  for (const std::size_t count : {1U, 25U, 47U, 100U}) {
    const auto some = std::span(ids).first(count);
    CHECK(found(*player.host(), some) == found(*host, some));
  }
}

TEST_CASE("A call that has not returned is captured as timed out") {
  const auto host = std::make_shared<FakeHost>();
  std::promise<void> entered;
  std::promise<void> released;
  host->intercept = [&](const auto&) {
    entered.set_value();
    released.get_future().wait();
    return std::nullopt;
  };
  Recorder recorder(host);
  std::thread stuck([&] { nldev::list_devices(*recorder.host()); });
  entered.get_future().wait();
  const Player player({{{}, recorder.take_calls()}});
  released.set_value();
  stuck.join();
  CHECK(nldev::list_devices(*player.host()).error().reason == Reason::timed_out);
  CHECK(recorder.take_calls().empty());
}

TEST_CASE("A capture that was cut anywhere is refused") {
  const std::string packed = file_of({{}, {{{0, "read", "proc/1/stat"}, {{"text"}, {}}}}});
  const std::string plain = gunzip(packed, 1000).value();
  REQUIRE(parse_capture(plain));
  for (const std::string& whole : {packed, plain.substr(0, plain.size() - 1)}) {
    REQUIRE(parse_capture(whole));
    for (std::size_t size = 0; size < whole.size(); ++size) {
      INFO(size);
      CHECK(!parse_capture(whole.substr(0, size)));
    }
  }
}

TEST_CASE("A capture names only the pods and containers of owners") {
  using namespace std::string_literals;
  const std::string uid = "0f6b3c1e-8a2d-4c57-9e10-3b5a7d9c2e41";
  const std::string id(64, 'a');
  const std::string pods = "ml_train_" + uid + "\0pods\0"s;
  const std::string containers = "train_ml_gpu-" + id + ".log\0"s;
  RecordedPass pass{
      {},
      {{{0, "list", "pod-logs/"}, {{pods + "pay_roll_1111\0"s}, {}}},
       {{0, "list", "pod-logs/../containers"}, {{"roll_pay_db-bbbb.log\0"s + containers}, {}}},
       {{0, "read", "proc/7/cgroup"}, {{"0::/kubepods/pod" + uid + "/" + id}, {}}}}};
  redact(pass);
  CHECK(pass.calls[0].second.parts.at(0) == pods);
  CHECK(pass.calls[1].second.parts.at(0) == containers);
}

TEST_CASE("What the writer accepts, the reader does, and no more") {
  const CaptureLimits limits = GENERATE(CaptureLimits{.bytes = 1000}, CaptureLimits{.records = 14},
                                        CaptureLimits{.passes = 4});
  CaptureWriter limited({}, limits);
  CaptureWriter unlimited({});
  for (int second = 0; second < 20; ++second) {
    const RecordedPass pass{std::chrono::seconds(second),
                            {{{0, "read", "x"}, {{std::string(150, 'y')}, {}}}}};
    std::ignore = limited.add(pass);
    REQUIRE(unlimited.add(pass));
  }
  const std::size_t kept = limited.passes();
  CHECK((kept == 3 || kept == 4));
  const auto within = parse_capture(std::move(limited).finish(), limits);
  const auto beyond = parse_capture(std::move(unlimited).finish(), limits);
  CHECK(within.value().passes.size() == kept);
  CHECK((!beyond && beyond.error().reason == Reason::limit));
}

TEST_CASE("Command lines and addresses are taken out of a capture") {
  const auto redacted = [](const std::string& path, const std::string& content) {
    RecordedPass pass{{}, {{{0, "read", path}, {{content}, {}}}}};
    redact(pass);
    return pass.calls.at(0).second.parts.at(0);
  };
  CHECK(redacted("proc/5/cmdline", "slurmstepd: [3385.batch] --secret") == "slurmstepd: [3385");
  CHECK(redacted("proc/5/cmdline", "python --token=secret").empty());
  const std::string fields = "5 (a) b) S 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22";
  CHECK(redacted("proc/5/stat", fields + " 23 140736 140737\n") == fields);
}

}  // namespace
}  // namespace rdma
