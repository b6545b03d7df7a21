// What the model makes of tracing's digests, over hours and beyond its caps.
#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>

#include "collectors/trace/names.hpp"
#include "host/trace/digest.hpp"
#include "host/trace/errno_name.hpp"
#include "model/archive.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

constexpr std::uint32_t kRegMr = TRACE_CALL_WRITE << 16U | 9U;
constexpr std::uint32_t kMrKind = 7;

struct TracedScene : Scene {
  TracedScene() { config.enabled.merge(tracing_collectors()); }

  View scrape_after(Duration time) {
    host->advance(time);
    digest.sequence = ++sequence;
    digest.features = {{std::string(kObjectsFeature)}};
    digest.places = {"0::/\n"};
    host->files["trace"] = encode_digest(std::exchange(digest, {}));
    return scrape();
  }

  void fail_in(const std::string& comm, std::uint64_t count = 1) {
    digest.failures.push_back({.caller = {0, comm, device},
                               .call = kRegMr,
                               .error = ENOMEM,
                               .count = count,
                               .device = "mlx5_0"});
  }

  // Without a name, tracing has missed them. Gives the last id.
  std::uint32_t register_at(const std::string& function, std::uint32_t count) {
    if (count == 0) return 0;
    const std::uint32_t last =
        host->add(device, nldev::kMrTable, count, made_by(100) + of_length(1));
    if (function.empty()) return last;
    const std::uint64_t site = std::hash<std::string>()(function);
    digest.sites.push_back({site, {{function, "a.c:1"}}});
    digest.births.push_back({device, kMrKind, site});
    for (std::uint32_t id = last - count + 1; id != last + 1; ++id)
      digest.births.back().ids.push_back(id);
    return last;
  }

  // Calls `act` every five minutes for six hours, and compares each site's leaked objects.
  void check_sites(const Sums& leaked, const std::function<void(std::uint32_t step)>& act) {
    View view;
    for (std::uint32_t step = 0; step < 72; ++step) {
      act(step);
      view = scrape_after(std::chrono::minutes(5));
    }
    Sums named = view.sum_by("rdma_process_leak_site_resources", "site");
    CHECK(named.size() == leaked.size());
    for (const auto& [function, objects] : leaked) {
      CHECK(named[function + " a.c:1"] == Approx(objects).epsilon(0.1));
    }
  }

  TraceDigest digest;
  std::uint64_t sequence = 0;
};

TEST_CASE_METHOD(TracedScene, "A leak's site is told from a pool, a set-up and a cache") {
  std::deque<std::uint32_t> cached;
  check_sites({{"leak", 288}}, [&](std::uint32_t step) {
    register_at("pool", step == 0 || step == 40 ? 500 : 0);
    register_at("connect", static_cast<std::uint32_t>(40 * std::exp(-1.0 * step / 8)));
    for (int count = 0; count < 20; ++count) cached.push_back(register_at("cache", 1));
    for (; cached.size() > 80; cached.pop_front()) {
      host->devices[device].tables["mr"].erase(cached.front());
    }
    register_at("leak", 4);
  });
}

TEST_CASE_METHOD(TracedScene, "Two sites share a leak by their rates") {
  check_sites({{"small", 72}, {"large", 216}}, [&](std::uint32_t step) {
    register_at("small", step == 0 ? 900 : 1);
    register_at("large", 3);
  });
}

TEST_CASE_METHOD(TracedScene, "Objects that tracing missed go to no site") {
  check_sites({{"late", 72}}, [&](std::uint32_t step) { register_at(step < 54 ? "" : "late", 4); });
}

TEST_CASE_METHOD(TracedScene, "Series of failures are capped, lose no count, and expire") {
  constexpr std::string_view kFailures = "rdma_verbs_failures_total";
  fail_in("app");
  host->add(device, nldev::kPdTable, 1, made_by(100));
  scrape_after(std::chrono::minutes(1));
  for (int number = 0; number < 1000; ++number) fail_in(fmt::format("p{}", number), 2);
  View view = scrape_after(std::chrono::minutes(1));
  CHECK(view.sum(kFailures) == 2001);
  CHECK(view.sum_by(kFailures, "comm").size() == TraceLog::kMaxFailureSeries + 1);
  CHECK(view.sum(kFailures, {{"comm", "[other]"}}) == 2 * (1000 - 255));

  fail_in("app");
  fail_in("later");
  CHECK(scrape_after(std::chrono::minutes(20)).sum(kFailures, {{"comm", "later"}}) == 1);
  CHECK(scrape_after(std::chrono::minutes(61)).sum_by(kFailures, "comm") == Sums{{"app", 2}});
}

TEST_CASE_METHOD(TracedScene, "A repeated or damaged digest counts nothing") {
  fail_in("app");
  scrape_after(std::chrono::minutes(1));
  CHECK(scrape().sum("rdma_verbs_failures_total") == 1);
  digest.failures.push_back({{5, "nowhere", device}, kRegMr, ENOMEM, 1});
  const View view = scrape_after(std::chrono::minutes(1));
  CHECK(view.failed() == "trace ");
  CHECK(view.sum("rdma_verbs_failures_total") == 1);
}

TEST_CASE_METHOD(TracedScene,
                 "DEVX objects are named, change no released series and are not saved") {
  constexpr std::uint32_t kDevxQp = 0x0500'1001;
  const std::uint64_t started = 500 * 10'000'000ULL;
  digest.untracked = {{device, kDevxQp, 0, 100, started, {1, 2}},
                      {device, kDevxQp, 0, 100, 2 * started, {3}}};
  const View view = scrape_after(std::chrono::minutes(1));
  CHECK(view.sum_by("rdma_process_untracked_resources", "comm", {{"resource", "devx_qp"}}) ==
        Sums{{"app", 2}, {"[unknown]", 1}});
  CHECK(!view.sum("rdma_process_resources"));
  const std::string saved = scraper().model().save();
  CHECK(saved.find("devx_qp") == std::string::npos);
  CHECK(Model().load(saved));
}

TEST_CASE("Probes are no failures, and an errno alone is no cause") {
  constexpr std::uint32_t kQueryDevice = TRACE_CALL_WRITE << 16U | 1U;
  constexpr std::uint32_t kRegDmabufMr = 7U << 16U | 4U;
  CHECK(!name_failure(kQueryDevice, ENOSPC, TRACE_CHECK_NONE));
  CHECK(!name_failure(kRegMr, EOPNOTSUPP, TRACE_CHECK_NONE));
  CHECK(!name_failure(kRegDmabufMr, EBADF, TRACE_CHECK_DMABUF));
  CHECK(name_failure(kRegDmabufMr, EINVAL, TRACE_CHECK_DMABUF)->cause == "address");
  CHECK(name_failure(kRegMr, ENOMEM, TRACE_CHECK_PIN)->cause == "other");
  CHECK(name_failure(kRegMr, ENOMEM, TRACE_CHECK_NONE)->cause == "other");
  CHECK(name_failure(kRegMr, ETIMEDOUT, TRACE_CHECK_NONE)->cause == "other");
  CHECK(name_failure(kRegMr, EINVAL, TRACE_CHECK_FIRMWARE)->cause == "device");
  CHECK(name_failure(0x1008'1000, ENOMEM, TRACE_CHECK_NONE)->verb == "alloc_uar");
}

TEST_CASE("Every errno has the name that the C library gives it") {
  for (int code = 1; code <= EHWPOISON; ++code) {
    const char* const name = ::strerrorname_np(code);
    // libiberty gives two of them their other names.
    if (name != nullptr && code != EAGAIN && code != EDEADLK) CHECK(errno_name(code) == name);
  }
  CHECK(errno_name(EAGAIN) == "EAGAIN");
}

TEST_CASE_METHOD(TracedScene, "A failure is harmful only if the program does not get past it") {
  constexpr std::uint32_t kDeallocPd = TRACE_CALL_WRITE << 16U | 4U;
  constexpr std::uint32_t kAllocDm = 14U << 16U;
  constexpr std::uint32_t kExit1 = 1U << 8U;
  const auto add = [&](const char* comm, std::uint32_t call, int error, std::uint64_t seconds,
                       std::optional<std::uint32_t> wait_status, bool is_at_limit = false) {
    TraceDigest::Failures last{{0, comm, device}, call, static_cast<std::uint32_t>(error), 1};
    last.pid = static_cast<std::uint32_t>(std::hash<std::string>()(comm));
    last.device = "mlx5_0";
    digest.open_failures.push_back(
        {last, is_at_limit, 1000 * seconds, 1000 * seconds, wait_status});
  };
  add("dies", kRegMr, EINVAL, 1, kExit1);
  add("dies", kRegMr, ENODEV, 2, kExit1);
  add("dies", kDeallocPd, EBUSY, 0, kExit1);
  add("crashes", kRegMr, EINVAL, 1, SIGSEGV);
  add("hangs", kRegMr, ENOMEM, 11, {});
  add("gives up quietly", kRegMr, ENOMEM, 1, 0, true);
  add("idles", kRegMr, EINVAL, 11, {});
  add("is cancelled", kRegMr, EINVAL, 1, SIGTERM);
  add("dies later", kRegMr, EINVAL, 11, kExit1);
  add("ends well", kRegMr, ENOMEM, 11, 0);
  add("does without", kAllocDm, ENOMEM, 11, {});
  const View view = scrape_after(std::chrono::minutes(1));
  std::set<std::string> harmed;
  for (const FailedCalls& calls : view.typed().trace->failures) {
    if (calls.harm_time) harmed.insert(calls.process.comm + " " + calls.error);
  }
  CHECK(harmed == std::set<std::string>{"dies EINVAL", "crashes EINVAL", "hangs ENOMEM",
                                        "gives up quietly ENOMEM"});
  CHECK(view.sum_by("rdma_verbs_last_harmful_failure_timestamp_seconds", "comm").size() == 4);
}

TEST_CASE_METHOD(TracedScene, "Failures outlast their device by their hour") {
  fail_in("job");
  host->devices.erase(device);
  CHECK(scrape_after(std::chrono::minutes(1)).sum_by("rdma_verbs_failures_total", "device") ==
        Sums{{"mlx5_0", 1}});
  CHECK(scrape_after(std::chrono::minutes(59)).sum("rdma_verbs_failures_total") == 1);
  CHECK(!scrape_after(std::chrono::minutes(2)).sum("rdma_verbs_failures_total"));
}

TEST_CASE_METHOD(TracedScene, "A digest of version 1 is still read") {
  ArchiveWriter old;
  old(1, 7, std::vector<TraceFeature>{{"verbs_failures"}}, 0, std::vector<std::string>{"0::/\n"},
      0);
  old(1, 0, std::string("job"), device, kRegMr, ENOMEM, 3, 5000, 100, 0, TRACE_CHECK_MEMLOCK, 9, 8,
      7, 0);
  old(0, 0, 0);
  host->files["trace"] = std::move(old).take();
  CHECK(scrape().sum("rdma_verbs_failures_total", {{"device", "mlx5_0"}, {"cause", "memlock"}}) ==
        3);
}

}  // namespace
}  // namespace rdma
