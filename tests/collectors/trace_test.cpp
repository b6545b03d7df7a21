// What the model makes of tracing's digests, over hours and beyond its caps.
#include <fmt/core.h>

#include <cerrno>
#include <cmath>

#include "collectors/trace/names.hpp"
#include "host/trace/digest.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

using std::chrono::minutes;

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
    digest.failures.push_back({{0, comm, device}, kRegMr, ENOMEM, count});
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
      view = scrape_after(minutes(5));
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
  scrape_after(minutes(1));
  for (int number = 0; number < 1000; ++number) fail_in(fmt::format("p{}", number), 2);
  View view = scrape_after(minutes(1));
  CHECK(view.sum(kFailures) == 2001);
  CHECK(view.sum_by(kFailures, "comm").size() == TraceLog::kMaxFailureSeries + 1);
  CHECK(view.sum(kFailures, {{"comm", "[other]"}}) == 2 * (1000 - 255));

  fail_in("app");
  fail_in("later");
  CHECK(scrape_after(minutes(20)).sum(kFailures, {{"comm", "later"}}) == 1);
  CHECK(scrape_after(minutes(61)).sum_by(kFailures, "comm") == Sums{{"app", 2}});
}

TEST_CASE_METHOD(TracedScene, "A repeated or damaged digest counts nothing") {
  fail_in("app");
  scrape_after(minutes(1));
  CHECK(scrape().sum("rdma_verbs_failures_total") == 1);
  digest.failures.push_back({{5, "nowhere", device}, kRegMr, ENOMEM, 1});
  const View view = scrape_after(minutes(1));
  CHECK(view.failed() == "trace ");
  CHECK(view.sum("rdma_verbs_failures_total") == 1);
}

TEST_CASE_METHOD(TracedScene,
                 "DEVX objects are named, change no released series and are not saved") {
  constexpr std::uint32_t kDevxQp = 0x0500'1001;
  const std::uint64_t started = 500 * 10'000'000ULL;
  digest.untracked = {{device, kDevxQp, 0, 100, started, {1, 2}},
                      {device, kDevxQp, 0, 100, 2 * started, {3}}};
  const View view = scrape_after(minutes(1));
  CHECK(view.sum_by("rdma_process_untracked_resources", "comm", {{"resource", "devx_qp"}}) ==
        Sums{{"app", 2}, {"[unknown]", 1}});
  CHECK(!view.sum("rdma_process_resources"));
  const std::string saved = scraper().model().save();
  CHECK(saved.find("devx_qp") == std::string::npos);
  CHECK(Model().load(saved));
}

TEST_CASE("Probes are no failures") {
  constexpr std::uint32_t kQueryDevice = TRACE_CALL_WRITE << 16U | 1U;
  constexpr std::uint32_t kRegDmabufMr = 7U << 16U | 4U;
  CHECK(!name_failure(kQueryDevice, ENOSPC, TRACE_CHECK_NONE));
  CHECK(!name_failure(kRegMr, EOPNOTSUPP, TRACE_CHECK_NONE));
  CHECK(!name_failure(kRegDmabufMr, EBADF, TRACE_CHECK_DMABUF));
  CHECK(name_failure(kRegDmabufMr, EINVAL, TRACE_CHECK_DMABUF)->cause == "address");
  CHECK(name_failure(kRegMr, ENOMEM, TRACE_CHECK_PIN)->cause == "other");
  CHECK(name_failure(kRegMr, ENOMEM, TRACE_CHECK_NONE)->cause == "device");
}

}  // namespace
}  // namespace rdma
