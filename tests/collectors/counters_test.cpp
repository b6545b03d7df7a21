#include "collectors/counters/ports.hpp"
#include "collectors/pattern.hpp"
#include "model/set_history.hpp"
#include "tests/support/scene.hpp"
#include "tests/support/wire.hpp"

namespace rdma {
namespace {

constexpr const char* kPort = "sys/class/infiniband/mlx5_0/ports/1/";

std::string port_file(const char* name) { return std::string(kPort) + name; }

std::string counter_entry(const char* name, std::uint64_t value) {
  return wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY,
                         wire::text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, name) +
                             wire::u64(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, value));
}

TEST_CASE("Rates are read as kernels spell them") {
  CHECK(parse_rate("100 Gb/sec (4X EDR)") == 12.5e9);
  CHECK(parse_rate("2.5 Gb/sec (1X SDR)") == 312.5e6);
  CHECK(parse_rate("10 Gb/sec (4X)") == 1.25e9);
  for (const char* unknown : {"", "0 GB/sec", "0 Gb/sec (0X)", "nan Gb/sec", "fast"}) {
    CHECK(!parse_rate(unknown));
  }
}

TEST_CASE_METHOD(Scene, "A file that keeps failing is backed off from, and costs one sample") {
  const std::string broken = port_file("counters/VL15_dropped");
  host->files[broken] = fail_with_errno(EINVAL, "VL15_dropped");
  host->files[port_file("counters/symbol_error")] = "3\n";
  for (int round = 0; round < 240; ++round) {
    REQUIRE(scrape().sum_by("rdma_port_stat_total", "counter") == Sums{{"symbol_error", 3}});
    host->advance(std::chrono::seconds(14));
  }
  CHECK(host->reads_of(broken) == 9);
  CHECK(warnings().size() == 1);
  host->files[broken] = "4\n";
  host->advance(std::chrono::minutes(30));
  CHECK(scrape().sum("rdma_port_stat_total", {{"counter", "VL15_dropped"}}) == 4);
}

TEST_CASE_METHOD(Scene, "Counters come from netlink alone, or else from sysfs") {
  host->files[port_file("hw_counters/out_of_buffer")] = "1\n";
  int error = 0;
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_STAT_GET || asked.is_dump) return std::nullopt;
    if (error != 0) return {{wire::refusal(error)}};
    const std::string entry = counter_entry("out_of_buffer", 20);
    return {{wire::data(wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, entry + entry))}};
  };
  CHECK(scrape().sum("rdma_hw_stat_total") == 20);
  CHECK(host->reads_of(port_file("hw_counters")) == 0);
  error = EMSGSIZE;
  const View view = scrape();
  CHECK(view.sum("rdma_hw_stat_total") == 1);
  CHECK(view.failed().empty());
}

TEST_CASE_METHOD(Scene, "An excluded device is never touched") {
  host->files[port_file("counters/symbol_error")] = "3\n";
  config.settings.wants_device = compile_pattern("mlx5").value();
  std::atomic<int> requests = 0;
  host->intercept = [&](const FakeHost::Asked& asked) {
    requests += asked.device() ? 1 : 0;
    return std::nullopt;
  };
  CHECK(scrape().sum("rdma_exporter_devices") == 0);
  CHECK(requests == 0);
  CHECK(host->reads_of("sys/class/infiniband/") + host->reads_of("verbs") == 0);
}

TEST_CASE_METHOD(Scene, "Congestion statistics are exported by default, and others on request") {
  const std::vector<std::string> congestion{"rx_prio3_pause",
                                            "tx_global_pause_duration",
                                            "rx_pause_ctrl_phy",
                                            "rx_pfc_ena_frames_pri3",
                                            "rx_priority_3_xoff.nic",
                                            "rx_prio3_buf_discard",
                                            "rx_prio3_cong_discard",
                                            "rx_discards_phy",
                                            "rx_discard_packets_cos2",
                                            "rx_out_of_buffer",
                                            "rx_prio3_marked",
                                            "rx_ecn_mark",
                                            "outbound_pci_stalled_wr_events",
                                            "rx_corrected_bits_phy",
                                            "rx_fec_uncorrectable_blocks",
                                            "link_down_events_phy",
                                            "link_down_events"};
  std::string list;
  Sums expected{{"rx_bytes", 1}};
  for (const std::string& name : congestion) {
    append_named_value(list, name, 1);
    expected[name] = 1;
  }
  for (const char* name : {"rx_bytes", "rx_bytes_phy", "rx17_ecn_mark", "[3]: rx_discards",
                           "outbound_pci_stalled_wr"}) {
    append_named_value(list, name, 1);
  }
  host->files["ethtool/eth2"] = list;
  host->devices.at(device).netdev = "eth2";
  config.settings.wants_extra_netdev_statistic = compile_pattern("rx_bytes").value();
  const View view = scrape();
  CHECK(view.sum_by("rdma_netdev_stat_total", "counter", {{"netdev", "eth2"}}) == expected);
  CHECK(view.sum_by("rdma_netdev_level", "counter") == Sums{{"outbound_pci_stalled_wr", 1}});
}

TEST_CASE_METHOD(Scene, "A bond's link that has an RDMA device of its own is left to that") {
  host->devices.at(device).netdev = "eth2";
  host->files["sys/class/net/eth2/master/bonding/slaves"] = "eth2 eth3\n";
  host->files["sys/class/net/eth2/device/infiniband/mlx5_0/node_type"] = "";
  std::string list;
  append_named_value(list, "rx_prio3_pause", 1);
  host->files["ethtool/eth2"] = host->files["ethtool/eth3"] = list;
  CHECK(scrape().sum_by("rdma_netdev_stat_total", "netdev") == Sums{{"eth2", 1}, {"eth3", 1}});
  host->files["sys/class/net/eth3/device/infiniband/mlx5_1/node_type"] = "";
  CHECK(scrape().sum_by("rdma_netdev_stat_total", "netdev") == Sums{{"eth2", 1}});
}

TEST_CASE_METHOD(Scene, "Two ports on one bond keep their own links") {
  host->devices.at(device).ports = 2;
  host->files["sys/class/net/eth1/master/bonding/slaves"] = "eth1 eth2\n";
  host->files["sys/class/net/eth2/master/bonding/slaves"] = "eth1 eth2\n";
  std::string list;
  append_named_value(list, "rx_prio3_pause", 1);
  host->files["ethtool/eth1"] = host->files["ethtool/eth2"] = list;
  bool fails = false;
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_PORT_GET) return std::nullopt;
    if (fails) return {{wire::refusal(EIO, asked.sequence)}};
    const std::uint32_t port = asked.attributes.at(RDMA_NLDEV_ATTR_PORT_INDEX);
    return {{wire::data(wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, port) +
                        wire::text(RDMA_NLDEV_ATTR_NDEV_NAME, "eth" + std::to_string(port)))}};
  };
  const auto links = [&] {
    return scrape().sum_by("rdma_netdev_stat_total", "netdev", {{"port", "2"}});
  };
  CHECK(links() == Sums{{"eth2", 1}});
  SECTION("also when the ports can no longer be queried") {
    fails = true;
    CHECK(links() == Sums{{"eth2", 1}});
  }
}

TEST_CASE_METHOD(Scene, "Traffic never changes its source") {
  const auto bytes = [&] { return scrape().sum("rdma_port_transmit_bytes_total"); };
  const std::string standard = port_file("counters/port_xmit_data");
  SECTION("from the driver's") {
    const std::string own = port_file("hw_counters/tx_bytes");
    host->files[own] = "9000\n";
    host->files[standard] = "N/A (no PMA)\n";
    if (GENERATE(false, true)) host->files[standard] = fail_with_errno(EINVAL, "port_xmit_data");
    CHECK(bytes() == 9000);
    CHECK(host->reads_of(standard) == 1);
    host->files[standard] = "1000\n";
    CHECK(bytes() == 9000);
    host->files[own] = fail_with_errno(EIO, "tx_bytes");
    CHECK(!bytes());
  }
  SECTION("to one of 32 bits") {
    const std::string wide = port_file("counters_ext/port_xmit_data_64");
    host->files[standard] = "1000\n";
    host->files[wide] = fail_with_errno(EINVAL, "port_xmit_data_64");
    CHECK(!bytes());
    host->files[wide] = "5000000000\n";
    CHECK(bytes() == 2e10);
  }
}

TEST_CASE_METHOD(Scene, "What a set lists but never counts is absent, not 0") {
  const std::string set = wire::attribute(
      RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY,
      wire::u32(RDMA_NLDEV_ATTR_STAT_COUNTER_ID, 1) + wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, 1) +
          wire::u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO) + made_by(100) +
          wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS,
                          counter_entry("np_cnp_sent", 0) + counter_entry("out_of_buffer", 0)));
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command != RDMA_NLDEV_CMD_STAT_GET || !asked.is_dump) return std::nullopt;
    return {{wire::data(wire::attribute(RDMA_NLDEV_ATTR_STAT_COUNTER, set)), wire::done()}};
  };
  CHECK(scrape().sum_by("rdma_process_hw_stat_total", "counter") == Sums{{"out_of_buffer", 0}});
}

TEST_CASE_METHOD(Scene, "A set's growth waits for QPs that cannot be read, but not for ever") {
  const std::string set = wire::attribute(
      RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY,
      wire::u32(RDMA_NLDEV_ATTR_STAT_COUNTER_ID, 1) + wire::u32(RDMA_NLDEV_ATTR_PORT_INDEX, 1) +
          wire::u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO) +
          wire::attribute(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, counter_entry("out_of_buffer", 7)));
  host->intercept = [&](const FakeHost::Asked& asked) -> std::optional<FakeHost::Datagrams> {
    if (asked.command == RDMA_NLDEV_CMD_RES_QP_GET) return {{wire::done(EIO)}};
    if (asked.command != RDMA_NLDEV_CMD_STAT_GET) return std::nullopt;
    if (asked.is_dump) {
      return {{wire::data(wire::attribute(RDMA_NLDEV_ATTR_STAT_COUNTER, set)), wire::done()}};
    }
    return {{wire::data(wire::u32(RDMA_NLDEV_ATTR_STAT_MODE, RDMA_COUNTER_MODE_AUTO) +
                        wire::u32(RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK, RDMA_COUNTER_MASK_PID))}};
  };
  for (int dump = 0; dump < 3; ++dump) CHECK(!scrape().sum("rdma_qp_set_stat_total"));
  CHECK(scrape().sum("rdma_qp_set_stat_total") == 7);
}

TEST_CASE("A counter set's growth is counted once") {
  SetHistory history;
  const auto growth = [&](std::optional<std::uint32_t> thread, std::uint32_t qp,
                          std::uint64_t small, std::uint64_t large) {
    const NamedValues grown = history.advance(
        {.id = 1, .thread = thread, .qps = {qp}, .values = {{"small", small}, {"large", large}}},
        {});
    history.end_dump();
    return std::pair<std::uint64_t, std::uint64_t>(grown.at(0).value, grown.at(1).value);
  };
  using Growth = std::pair<std::uint64_t, std::uint64_t>;
  CHECK(growth(100, 17, 10, 1000) == Growth(10, 1000));

  SECTION("when its thread exits") { CHECK(growth({}, 17, 11, 1001) == Growth(1, 1)); }
  SECTION("when all its QPs are replaced") { CHECK(growth(100, 18, 11, 1001) == Growth(1, 1)); }
  SECTION("when both happen") { CHECK(growth({}, 18, 11, 1001) == Growth(1, 1)); }
  SECTION("when both happen and it is postponed") {
    history.postpone({.id = 1, .qps = {18}, .values = {{"small", 10}, {"large", 1000}}});
    history.end_dump();
    CHECK(growth({}, 18, 11, 1001) == Growth(1, 1));
  }
  SECTION("when one counter wraps") { CHECK(growth(100, 17, 11, 4) == Growth(1, 4)); }
  SECTION("when its thread reuses the id") { CHECK(growth(100, 18, 11, 4) == Growth(11, 4)); }
  SECTION("when another reuses the id") { CHECK(growth(200, 17, 11, 1001) == Growth(11, 1001)); }
  SECTION("when a dump skips it") {
    history.end_dump();
    CHECK(growth(100, 17, 11, 1001) == Growth(1, 1));
  }
}

}  // namespace
}  // namespace rdma
