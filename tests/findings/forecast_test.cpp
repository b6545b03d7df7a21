#include "tests/findings/story.hpp"
#include "tests/support/catch.hpp"

namespace rdma {
namespace {

constexpr double kMebibyte = 1 << 20;

// What a job gains in each minute, in MiB, under a memory.max of 1,000 MiB.
struct Appetite {
  double pinned = 0;
  double resident = 0;
  double charged = 0;
  std::uint32_t ranks = 1;
};

Findings pages_after(int minutes, const Appetite& gains) {
  const auto script = [&](MadeUpHost& host) {
    const auto bytes = [&](double gain) { return (10 + gain * host.minute) * kMebibyte; };
    Owner& first = host.hold("mr", 1);
    first.pinned_bytes = static_cast<std::uint64_t>(bytes(gains.pinned) / gains.ranks);
    first.resident_bytes = static_cast<std::uint64_t>(bytes(gains.resident) / gains.ranks);
    host.view.os_limits = {
        {limit::kMemory, "/job", {kAppPid}, bytes(gains.charged), 1000 * kMebibyte}};
    std::vector<Holder>& holders = host.device().holders;
    for (std::uint32_t rank = 1; rank < gains.ranks; ++rank) {
      holders.emplace_back(Holder(holders[0])).owner.id.pid += rank;
      host.view.os_limits[0].pids.push_back(kAppPid + rank);
    }
  };
  Findings pages = play_script(script, minutes).back().findings;
  std::erase_if(pages, [](const Finding& one) { return one.severity == Severity::info; });
  return pages;
}

TEST_CASE("Registered memory that fills a cgroup pages once for the job, with the time left") {
  // The second has unmapped its buffers, which stay pinned.
  const Appetite gains =
      GENERATE(Appetite{33, 33, 33}, Appetite{33, 0, 33}, Appetite{33, 33, 33, 16});
  CHECK(pages_after(8, gains).empty());
  const Findings pages = pages_after(14, gains);
  REQUIRE(pages.size() == 1);
  CHECK(pages[0].severity == Severity::critical);
  CHECK(pages[0].part(Part::limit) == "memory");
  CHECK(pages[0].part(Part::pid) == "7");
  CHECK(pages[0].value == Approx(16 * 60).epsilon(0.02));
}

TEST_CASE("One buffer that is registered again, and a heap that grows, are no leak of memory") {
  CHECK(pages_after(25, {330, 0, 0}).empty());
  CHECK(pages_after(25, {0, 33, 33}).empty());
  CHECK(pages_after(25, {1, 33, 33}).empty());
}

TEST_CASE("A sawtooth is no growth once its peak is known") {
  const auto script = [](MadeUpHost& host) { host.pin(20 * (host.minute % 30), 1000); };
  const std::vector<JudgedView> views = play_script(script, 120);
  CHECK(!views[29].forecasts.empty());
  CHECK(std::all_of(views.begin() + 30, views.end(),
                    [](auto& one) { return one.forecasts.empty(); }));
}

TEST_CASE("DEVX QPs count against the device's maximum") {
  const auto script = [](MadeUpHost& host) {
    host.use("qp", 10, 1000);
    host.hold("qp", 10);
    host.device().use("qp").unlisted = 30 * host.minute;
    host.device().holders[0].untracked["devx_qp"] = 30UL * static_cast<unsigned>(host.minute);
  };
  const Finding page = play_script(script, 15).back().findings.at(0);
  CHECK(page.summary ==
        "app (pid 7, job 42) keeps adding QPs on d0, and will reach the device limit in 18 min.");
}

}  // namespace
}  // namespace rdma
