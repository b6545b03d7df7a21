#include <random>

#include "tests/support/changing_table.hpp"

namespace rdma {
namespace {

using namespace std::chrono_literals;

// Does something at random, as jobs do between two scrapes.
template <typename Fixture>
void act(Fixture& scene, std::mt19937& random) {
  ModelKernel& kernel = scene.kernel;
  const auto below = [&](std::size_t end) { return static_cast<std::uint32_t>(random() % end); };
  const std::uint32_t pid = 100 + below(3);
  const std::size_t size = kernel.ids().size();
  const std::size_t some = std::min<std::size_t>(size / 2, 1 + below(below(3) == 0 ? 200 : 3));
  const auto make = [&](std::size_t count) { kernel.make(pid, count, 4096ULL << below(12)); };
  const auto burn = [&] {
    if (!kernel.reuses_ids) kernel.burn(below(below(8) == 0 ? 100'000 : 2000));
  };
  const auto free_at_random = [&] {
    for (std::size_t left = some; left > 0; --left) scene.free_run(below(size - some), 1);
  };
  const std::vector<std::function<void()>> actions = {
      [&] { make(size < 2500 ? 1500 : some); },
      [&] { make(some); },
      burn,
      [&] { scene.free_run(size - some, some); },
      [&] { scene.free_run(0, some); },
      free_at_random,
      [&] {
        free_at_random();
        burn();
        make(some);
      },
      [&] {
        kernel.exit(pid, below(3) == 0);
        kernel.start(pid);
      },
  };
  actions[below(size == 0 ? 1 : actions.size())]();
}

// Both lists have the oldest first.
bool has_deaths_and_births_beyond_a_gap(const std::vector<std::uint32_t>& before,
                                        const std::vector<std::uint32_t>& after) {
  const std::set<std::uint32_t> old(before.begin(), before.end());
  std::uint32_t last = before.empty() ? 0 : before.back();
  std::size_t kept = 0;
  std::size_t beyond = 0;
  for (const std::uint32_t id : after) {
    if (old.contains(id)) {
      ++kept;
    } else if (id - std::exchange(last, id) > 512 || beyond > 0) {
      ++beyond;
    }
  }
  return beyond > 0 && before.size() - kept >= beyond;
}

TEST_CASE("The next scrape has the true MRs, unless deaths cancel births beyond a gap") {
  const unsigned seed = GENERATE(range(0U, 4U));
  std::mt19937 random(seed);
  Changing<nldev::kMrTable> scene(UINT32_MAX - 5000 - seed * 2000);
  scene.kernel.make(100, 2500);
  for (int round = 0; round < 40; ++round) {
    CAPTURE(seed, round);
    const std::vector<std::uint32_t> before = scene.kernel.ids();
    for (auto actions = random() % 4; actions > 0; --actions) act(scene, random);
    const bool may_be_stale = has_deaths_and_births_beyond_a_gap(before, scene.kernel.ids());
    if (may_be_stale) {
      REQUIRE(scene.next_scrape().sum("rdma_process_resources") ==
              static_cast<double>(scene.kernel.ids().size()));
    }
    scene.check_next_scrape(may_be_stale ? 1h : 15s);
  }
}

TEST_CASE("QPs are true at once, or within a sweep where a number has changed hands") {
  const unsigned seed = GENERATE(range(0U, 2U));
  std::mt19937 random(seed);
  Changing<nldev::kQpTable> scene;
  ModelKernel& kernel = scene.kernel;
  kernel.reuses_ids = true;
  kernel.make(100, 2500);
  for (int round = 0; round < 40; ++round) {
    CAPTURE(seed, round);
    std::map<std::uint32_t, std::uint32_t> pds;
    for (const std::uint32_t id : kernel.ids()) pds[id] = kernel.at(id).pd;
    for (auto actions = random() % 4; actions > 0; --actions) act(scene, random);
    const bool has_changed_hands = std::ranges::any_of(kernel.ids(), [&](std::uint32_t id) {
      return pds.contains(id) && pds[id] != kernel.at(id).pd;
    });
    if (has_changed_hands) {
      REQUIRE(scene.next_scrape().sum("rdma_process_resources") ==
              static_cast<double>(kernel.ids().size()));
    }
    scene.check_next_scrape(has_changed_hands ? 15min : 15s);
  }
}

}  // namespace
}  // namespace rdma
