// What the exporter remembers in order to spare an adapter's firmware, and when it forgets.

#include <linux/ethtool.h>

#include <numeric>

#include "host/ethtool.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

struct OnePort : Scene {
  OnePort() {
    host->files[folder] = "1000";  // its inode
    host->files[folder + "/ports/1/link_layer"] = "Ethernet\n";
    host->files[folder + "/ports/1/rate"] = "400 Gb/sec (4X NDR)\n";
    host->intercept = [this](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
      if (asked.command != RDMA_NLDEV_CMD_PORT_GET) return std::nullopt;
      return {{wire::data(wire::u8(RDMA_NLDEV_ATTR_PORT_STATE, state) +
                          wire::text(RDMA_NLDEV_ATTR_NDEV_NAME, netdev))}};
    };
  }

  View next_scrape() {
    host->advance(std::chrono::seconds(15));
    return scrape();
  }

  const std::string folder = "sys/class/infiniband/mlx5_0";
  std::uint8_t state = 4;
  std::string netdev = "eth0";
};

// A driver whose statistics have the values 1, 2 and so on.
int answer_ethtool(const std::vector<std::string>& names, void* command) {
  const auto count = static_cast<std::uint32_t>(names.size());
  if (*static_cast<const std::uint32_t*>(command) == ETHTOOL_GSTATS) {
    auto* const values = static_cast<ethtool_stats*>(command);
    values->n_stats = count;
    std::iota(values->data, values->data + count, 1);
    return 0;
  }
  auto* const strings = static_cast<ethtool_gstrings*>(command);
  strings->len = count;
  for (std::size_t at = 0; at < count; ++at) {
    names[at].copy(reinterpret_cast<char*>(strings->data) + at * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
  }
  return 0;
}

TEST_CASE_METHOD(OnePort, "A remembered rate gives way") {
  config.is_replay = GENERATE(false, true);
  const auto rate = [&] { return next_scrape().sum("rdma_port_rate_bytes_per_second"); };
  for (int round = 0; round < 3; ++round) REQUIRE(rate() == 50e9);
  host->files[folder + "/ports/1/rate"] = "100 Gb/sec (1X NDR)\n";
  // A replay remembers nothing, since an older release's capture has each pass's own rate.
  REQUIRE(rate() == (config.is_replay ? 12.5e9 : 50e9));

  SECTION("within a minute") { host->advance(std::chrono::seconds(15)); }
  SECTION("when the state changes") { state = 2; }
  SECTION("when the port has another netdev") { netdev = "eth1"; }
  SECTION("when the device is made anew") { host->files[folder] = "2000"; }
  CHECK(rate() == 12.5e9);
}

TEST_CASE("Remembered names of statistics give way") {
  std::vector<std::string> names = {"rx_prio3_pause"};
  NetdevDriver driver{1, [&](void* command) { return answer_ethtool(names, command); }};
  NetdevStatistics statistics;
  Time now;
  const auto read = [&] { return statistics.read("eth0", driver, now).value(); };
  const std::string first = read();
  names = {"rx_prio4_pause"};
  now += std::chrono::seconds(59);
  REQUIRE(read() == first);
  std::string expected;
  append_named_value(expected, "rx_prio4_pause", 1);

  SECTION("within a minute") { now += std::chrono::seconds(1); }
  SECTION("when the netdev is another one") { ++driver.index; }
  SECTION("when their number changes") {
    names.emplace_back("rx_prio5_pause");
    append_named_value(expected, "rx_prio5_pause", 2);
  }
  CHECK(read() == expected);
}

TEST_CASE_METHOD(OnePort, "A steady file is not trusted before it has been read well twice") {
  const std::string file = folder + "/board_id";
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
