#include <unistd.h>

#include <filesystem>
#include <random>

#include "exporter/state/state_keeper.hpp"
#include "host/files.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

// A host whose process has held three MRs for two minutes, and the state that says so.
struct StateScene : Scene {
  StateScene() {
    host->files["proc/sys/kernel/random/boot_id"] = "first\n";
    host->files["sys/module/ib_core"] = "77";
    host->add(device, nldev::kMrTable, 3, made_by(100) + of_length(4096), 10);
    host->add(device, nldev::kQpTable, 2, made_by(100));
    scrape();
    host->advance(std::chrono::minutes(2));
    std::filesystem::create_directories(directory);
    REQUIRE(write_state(directory, *host, scraper().model()));
    saved = read_user_file(file, SIZE_MAX).value();
  }
  StateScene(const StateScene&) = delete;
  StateScene& operator=(const StateScene&) = delete;
  ~StateScene() {
    std::error_code ignored;
    std::filesystem::remove_all(directory, ignored);
  }

  // Starts an exporter, scrapes and stops it. Gives the MRs that are over a minute old.
  double old_mrs_after_restart() {
    stop();
    logged.clear();
    StateKeeper keeper(directory, host, scraper(),
                       [this](LogLevel level, std::string_view, const LogFields& fields) {
                         if (level >= LogLevel::warn) logged.push_back(fields.at(0).second);
                       });
    keeper.start();
    return scrape().sum("rdma_process_aged_mrs", {{"older_than", "1m"}}).value();
  }

  const std::string directory =
      std::filesystem::temp_directory_path() / ("rdma-state-test-" + std::to_string(::getpid()));
  const std::string file = state_path(directory);
  std::string saved;
  std::vector<std::string> logged;
};

TEST_CASE_METHOD(StateScene, "Ages survive restarts, and pass to nothing else") {
  double expected = 0;
  SECTION("the same process") { expected = 3; }
  SECTION("a reboot") { host->files["proc/sys/kernel/random/boot_id"] = "second\n"; }
  SECTION("a reload of ib_core") { host->files["sys/module/ib_core"] = "78"; }
  SECTION("a shifted clock") { host->files["proc/self/timens_offsets"] = "monotonic 900 0\n"; }
  SECTION("a time namespace without a shift") {
    host->files["proc/self/timens_offsets"] = "monotonic 0 0\nboottime 0 0\n";
    expected = 3;
  }
  SECTION("a reused pid") { host->add_process(100, "app", 9000); }
  SECTION("a reused id") {
    host->add(device, nldev::kMrTable, 1, made_by(100) + of_length(8192), 10);
    expected = 2;
  }
  CHECK(old_mrs_after_restart() == expected);
  CHECK(old_mrs_after_restart() == expected);
  CHECK(logged.empty());
}

// The sample was saved in this scene, with a scrape at each step but 8 to 11. Never write it again.
TEST_CASE_METHOD(StateScene, "A state of format 1 gives back its ages, lifetimes and verdict") {
  stop();
  host->add_process(101, "leaker");
  for (std::uint32_t step = 0; step < 24; ++step) {
    host->add(device, nldev::kMrTable, 1, made_by(101) + of_length(4096), 100 + 2 * step);
    host->add(device, nldev::kMrTable, 1, made_by(101) + of_length(4096), 101 + 2 * step);
    host->advance(std::chrono::minutes(5));
    host->devices.at(device).tables.at("mr").erase(101 + 2 * step);
  }
  REQUIRE(replace_file(file, read_user_file(TEST_DATA "/v1.state", SIZE_MAX).value(), 0644));
  CHECK(old_mrs_after_restart() == 3 + 24);
  CHECK(logged.empty());
  CHECK(*scrape().sum("rdma_process_leaked_resources", {{"comm", "leaker"}}) ==
        Approx(24).margin(1));
  CHECK(*scraper().scrape().devices.at(0).leaks.at(0).leak.longest_lifetime < 600);
}

TEST_CASE_METHOD(StateScene, "A state that cannot be used costs the ages and one line") {
  std::string cause;
  const auto replace = [&](const std::string& content) {
    REQUIRE(replace_file(file, content, 0644));
  };
  SECTION("empty") {
    replace("");
    cause = "not a state file";
  }
  SECTION("cut") {
    replace(saved.substr(0, saved.size() - 1));
    cause = "damaged";
  }
  SECTION("newer") {
    replace("rdma-resource-exporter state 2\nwho knows");
    cause = "format 2, from a newer version";
  }
  SECTION("a directory, which cannot be replaced either") {
    std::filesystem::remove(file);
    std::filesystem::create_directory(file);
    cause = "not a regular file";
  }
  SECTION("no boot id") {
    host->files.erase("proc/sys/kernel/random/boot_id");
    cause = "one boot from the next";
  }
  CHECK(old_mrs_after_restart() == 0);
  REQUIRE(logged.size() == 1);
  CHECK_THAT(logged[0], has_text(cause));
}

TEST_CASE_METHOD(StateScene, "Saving writes through no symlink, and tidies only its own files") {
  for (const auto& name : {file + ".part-abcdef", file + ".backup", directory + "/state"}) {
    REQUIRE(replace_file(name, "kept", 0644));
  }
  std::filesystem::remove(file);
  std::filesystem::create_symlink("state", file);
  old_mrs_after_restart();
  CHECK(read_user_file(directory + "/state", 100) == "kept");
  CHECK(read_state(directory, *host));
  CHECK(std::filesystem::exists(file + ".backup"));
  CHECK(!std::filesystem::exists(file + ".part-abcdef"));
}

TEST_CASE_METHOD(StateScene, "A state has one writer at a time") {
  auto held = lock_state(directory);
  REQUIRE(held);
  host->devices.at(device).tables.at("mr").erase(10);
  CHECK(old_mrs_after_restart() == 2);
  CHECK(read_user_file(file, SIZE_MAX) == saved);
  REQUIRE(logged.size() == 1);
  CHECK_THAT(logged[0], has_text("another exporter keeps its state"));
  held = Descriptor();
  old_mrs_after_restart();
  CHECK(read_user_file(file, SIZE_MAX) != saved);
}

TEST_CASE_METHOD(StateScene, "A cut or corrupted state file is refused, or is unchanged") {
  const SavedState original = decode_state(saved).value();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose
  for (std::size_t at = 0; at < saved.size(); ++at) {
    CHECK(!decode_state(saved.substr(0, at)));
    std::string corrupted = saved;
    corrupted[at] = static_cast<char>(corrupted[at] ^ static_cast<char>(1 + random() % 255));
    // gzip's checksum leaves out a few bytes of its own header.
    const SavedState state = decode_state(corrupted).value_or(original);
    CHECK(encode_state(state) == saved);
  }
}

TEST_CASE_METHOD(StateScene, "Corruption under a right checksum changes no count") {
  const std::string model = decode_state(saved)->model;
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose
  int loaded = 0;
  for (int round = 0; round < 150; ++round) {
    std::string corrupted = model;
    corrupted[random() % corrupted.size()] = static_cast<char>(random());
    CHECK(!Model().load(model.substr(0, random() % model.size())));
    stop();
    if (!scraper().model().load(corrupted)) continue;
    ++loaded;
    CHECK(scrape().held({{"comm", "app"}}) == Sums{{"mr", 3}, {"qp", 2}});
  }
  CHECK(loaded > 20);
}

}  // namespace
}  // namespace rdma
