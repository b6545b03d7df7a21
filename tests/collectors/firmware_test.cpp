#include <linux/ethtool.h>

#include <numeric>

#include "collectors/device_files.hpp"
#include "host/ethtool.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

using Commands = std::map<std::string, int>;  // by what caused them

// Charges each question the firmware commands that mlx5's source shows for it.
class Mlx5Host : public FakeHost {
 public:
  Mlx5Host() {
    intercept = [this](const Asked& asked) { return reply_of_adapter(asked); };
  }

  // An adapter without a netdev is InfiniBand. The last port is the uplink.
  std::uint32_t add_adapter(const std::string& name, const std::string& netdev,
                            std::uint32_t ports = 1) {
    const std::uint32_t index = add_device(name);
    devices[index].netdev = netdev;
    devices[index].ports = ports;
    const std::string folder = "sys/class/infiniband/" + name;
    files[folder] = std::to_string(1000 + index);  // its inode
    for (std::uint32_t port = 1; port <= ports; ++port) {
      const std::string home = folder + "/ports/" + std::to_string(port);
      files[home + "/link_layer"] = netdev.empty() ? "InfiniBand\n" : "Ethernet\n";
      files[home + "/rate"] = "400 Gb/sec (4X NDR)\n";
      for (int file = 0; file < 21; ++file) {
        files[home + "/counters/c" + std::to_string(file)] = "1\n";
      }
      files["sys/class/net/" + netdev_of(devices[index], port) + "/phys_port_name"] =
          port == ports ? "p0\n" : "pf0vf" + std::to_string(port) + "\n";
    }
    return index;
  }

  Result<std::string> answer(const Query& query) override {
    const std::string subject(query.subject);
    if (query.operation == Operation::netdev_statistics) return statistics_of(subject);
    if (query.operation == Operation::read_file && subject.ends_with("/rate")) {
      const std::string folder = "sys/" + subject.substr(0, subject.rfind('/'));
      charge("rate", files.at(folder + "/link_layer") == "InfiniBand\n" ? 5 : 2);
    }
    if (subject.find("/counters/") != std::string::npos) charge("counters", 1);
    return FakeHost::answer(query);
  }

  Commands take_commands() {
    const std::lock_guard lock(mutex_);
    return std::exchange(commands_, {});
  }

  std::uint8_t state = 4;
  std::vector<std::string> statistic_names = {"rx_prio3_pause"};
  int netdev_generation = 0;
  bool remembers_names = true;

 private:
  static std::string netdev_of(const FakeDevice& device, std::uint32_t port) {
    return port == device.ports ? device.netdev : device.netdev + "_" + std::to_string(port);
  }

  void charge(const std::string& cause, int commands) {
    const std::lock_guard lock(mutex_);
    commands_[cause] += commands;
  }

  std::optional<Datagrams> reply_of_adapter(const Asked& asked) {
    if (asked.command == RDMA_NLDEV_CMD_PORT_GET) {
      const FakeDevice& device = devices.at(asked.device().value());
      charge("state", device.netdev.empty() ? 5 : 2);
      const std::string netdev = netdev_of(device, asked.attributes.at(RDMA_NLDEV_ATTR_PORT_INDEX));
      return {{wire::data(wire::u8(RDMA_NLDEV_ATTR_PORT_STATE, state) +
                          (netdev.empty() ? "" : wire::text(RDMA_NLDEV_ATTR_NDEV_NAME, netdev)))}};
    }
    if (asked.command != RDMA_NLDEV_CMD_STAT_GET || asked.is_dump) return std::nullopt;
    charge("hw_counters", 3);
    const std::string entry =
        wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY,
                        wire::text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, "out_of_buffer") +
                            wire::u64(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, 1));
    return {{wire::data(wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, entry))}};
  }

  // A representor has a driver of its own, whose commands have not been counted.
  int run_ethtool(void* command, bool is_uplink) {
    const auto count = static_cast<std::uint32_t>(statistic_names.size());
    if (*static_cast<const std::uint32_t*>(command) == ETHTOOL_GSTATS) {
      if (is_uplink) charge("ethtool values", 39);
      auto* const values = static_cast<ethtool_stats*>(command);
      values->n_stats = count;
      std::iota(values->data, values->data + count, 1);
      return 0;
    }
    if (is_uplink) charge("ethtool names", 4);
    auto* const strings = static_cast<ethtool_gstrings*>(command);
    strings->len = count;
    for (std::size_t at = 0; at < count; ++at) {
      statistic_names[at].copy(reinterpret_cast<char*>(strings->data) + at * ETH_GSTRING_LEN,
                               ETH_GSTRING_LEN);
    }
    return 0;
  }

  Result<std::string> statistics_of(const std::string& netdev) {
    const auto index = static_cast<int>(std::hash<std::string>()(netdev) % 1'000'000'000);
    const bool is_uplink = netdev.find('_') == std::string::npos;
    NetdevStatistics forgetful;
    return (remembers_names ? statistics_ : forgetful)
        .read(netdev,
              {index + netdev_generation,
               [&](void* command) { return run_ethtool(command, is_uplink); }},
              now());
  }

  std::mutex mutex_;
  Commands commands_;
  NetdevStatistics statistics_;
};

struct Mlx5Scene : Scene {
  explicit Mlx5Scene(bool is_sparing = true) {
    host = mlx5;
    config.settings.spares_repeated_reads = mlx5->remembers_names = is_sparing;
  }

  View next_scrape() {
    host->advance(std::chrono::seconds(15));
    mlx5->take_commands();
    return scrape();
  }

  View settled_scrape() {
    next_scrape();
    next_scrape();
    return next_scrape();
  }

  std::shared_ptr<Mlx5Host> mlx5 = std::make_shared<Mlx5Host>();
};

int total_of(const Commands& commands) {
  int total = 0;
  for (const auto& [cause, count] : commands) total += count;
  return total;
}

TEST_CASE("A scrape of mlx5 repeats no firmware command, and loses no series by that") {
  struct Case {
    int adapters;
    std::string netdev;
    std::uint32_t ports;
    int unspared;
    Commands usual;
    int in_a_minute;
  };
  const Case one = GENERATE(
      Case{8, "", 1, 272, {{"state", 40}, {"counters", 168}, {"hw_counters", 24}}, 4 * 232 + 40},
      Case{8,
           "eth",
           1,
           584,
           {{"state", 16}, {"counters", 168}, {"hw_counters", 24}, {"ethtool values", 312}},
           4 * 520 + 16 + 32},
      Case{1,
           "eth",
           200,
           1466,
           {{"state", 400}, {"counters", 21}, {"hw_counters", 600}, {"ethtool values", 39}},
           4 * 1060 + 2 + 4});
  Mlx5Scene sparing;
  Mlx5Scene plain(false);
  for (Mlx5Scene* scene : {&sparing, &plain}) {
    for (int at = 0; at < one.adapters; ++at) {
      const std::string number = std::to_string(at);
      scene->mlx5->add_adapter("mlx5_" + number, one.netdev.empty() ? "" : one.netdev + number,
                               one.ports);
    }
  }
  const View spared = sparing.settled_scrape();
  const View whole = plain.settled_scrape();
  CHECK(sparing.mlx5->take_commands() == one.usual);
  CHECK(total_of(plain.mlx5->take_commands()) == one.unspared);
  CHECK(spared.failed().empty());
  CHECK(spared.series() == whole.series());
  CHECK(spared.sum("rdma_port_rate_bytes_per_second") == one.adapters * 50e9);
  CHECK(spared.sum_by("rdma_netdev_stat_total", "netdev") ==
        whole.sum_by("rdma_netdev_stat_total", "netdev"));

  int in_a_minute = 0;
  for (int round = 0; round < 4; ++round) {
    sparing.next_scrape();
    in_a_minute += total_of(sparing.mlx5->take_commands());
  }
  CHECK(in_a_minute == one.in_a_minute);
}

TEST_CASE_METHOD(Mlx5Scene, "A remembered rate gives way") {
  const std::uint32_t adapter = mlx5->add_adapter("mlx5_0", "eth0");
  const std::string folder = "sys/class/infiniband/mlx5_0";
  config.is_replay = GENERATE(false, true);
  settled_scrape();
  host->files[folder + "/ports/1/rate"] = "100 Gb/sec (1X NDR)\n";
  const auto rate = [&] { return next_scrape().sum("rdma_port_rate_bytes_per_second"); };
  // A replay remembers nothing, since an older release's capture has each pass's own rate.
  REQUIRE(rate() == (config.is_replay ? 12.5e9 : 50e9));

  SECTION("within a minute") { host->advance(std::chrono::seconds(15)); }
  SECTION("when the state changes") { mlx5->state = 2; }
  SECTION("when the port has another netdev") { host->devices[adapter].netdev = "eth1"; }
  SECTION("when the device is made anew") { host->files[folder] = "2000"; }
  CHECK(rate() == 12.5e9);
}

TEST_CASE_METHOD(Mlx5Scene, "Remembered names of statistics give way") {
  mlx5->add_adapter("mlx5_0", "eth0");
  const auto statistics = [&] { return next_scrape().sum_by("rdma_netdev_stat_total", "counter"); };
  CHECK(statistics() == Sums{{"rx_prio3_pause", 1}});
  mlx5->statistic_names = {"rx_prio4_pause"};
  Sums expected{{"rx_prio4_pause", 1}};

  SECTION("within a minute") { host->advance(std::chrono::seconds(45)); }
  SECTION("when the netdev is another one") { ++mlx5->netdev_generation; }
  SECTION("when their number changes") {
    mlx5->statistic_names.emplace_back("rx_prio5_pause");
    expected["rx_prio5_pause"] = 2;
  }
  CHECK(statistics() == expected);
}

TEST_CASE_METHOD(Mlx5Scene, "A steady file is not trusted before it has been read well twice") {
  mlx5->add_adapter("mlx5_0", "");
  const std::string file = "sys/class/infiniband/mlx5_0/board_id";
  const auto board = [&] { return next_scrape().sum_by("rdma_device_info", "board_id"); };
  if (GENERATE(false, true)) {
    host->files[file] = fail_with_errno(EIO, "board_id");
    board();
  }
  CHECK(board() == Sums{{"", 1}});
  host->files[file] = "MT_1\n";
  CHECK(board() == Sums{{"MT_1", 1}});
  board();
  const std::size_t reads = host->reads_of(file);
  CHECK(board() == Sums{{"MT_1", 1}});
  CHECK(host->reads_of(file) == reads);
}

}  // namespace
}  // namespace rdma
