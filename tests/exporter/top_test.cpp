#include "exporter/views/top/frame.hpp"
#include "tests/support/catch.hpp"

namespace rdma::topview {
namespace {

using Source = Counter::Source;
using Counters = std::vector<Counter>;

Counter received(double bytes, std::uint32_t port = 1) {
  return {.port = port, .source = Source::receive_bytes, .value = bytes};
}

Counter named(Source source, const char* name, double value, const char* netdev = "") {
  return {1, source, Counter::Type::total, name, value, netdev};
}

Holder holding_mrs(std::uint32_t pid, const std::string& comm, std::uint32_t count) {
  Holding mrs;
  mrs.all.objects = count;
  mrs.all.size = count * 4096.0;
  return {
      "a", {{OwnerId::Kind::process, pid}, comm}, {{"mr", std::make_shared<const Holding>(mrs)}}};
}

// One device, sampled every two seconds.
struct Watched {
  Watched() {
    view.devices = {{.name = "a", .identity = "first", .port_numbers = {1}, .kinds = {"mr"}}};
    device().ports = {{.number = 1, .state = 4, .bytes_per_second = 1000}};
  }

  DeviceView& device() { return view.devices.front(); }
  const Sample& read(Counters counters = {}) {
    device().counters = std::move(counters);
    now += std::chrono::seconds(2);
    return sample = sampler.add(view, now, view, leaks);
  }
  std::optional<double> port(std::string_view column) const {
    return value_in(sample.ports.rows.at(0), column).number;
  }
  std::optional<double> workload(std::string_view column) const {
    return value_in(sample.workloads.at(0), column).number;
  }
  std::optional<double> rx_after(double bytes) {
    read({received(bytes)});
    return port("rx");
  }

  HostView view{.found_devices = true};
  LeakReport leaks;
  Time now;
  Sampler sampler{Selection()};
  Sample sample;
};

TEST_CASE("top has no rate after a reset, a misreading or a new device of the same name") {
  Watched host;
  CHECK(!host.rx_after(1000));
  CHECK(host.rx_after(1200) == 100);
  CHECK(!host.rx_after(10));
  CHECK(host.rx_after(30) == 10);
  CHECK(!host.rx_after(0));
  CHECK(!host.rx_after(40));
  CHECK(host.rx_after(40) == 0);
  host.device().identity = "second";
  CHECK(!host.rx_after(1e15));
}

TEST_CASE("top keeps the rate of a resting collector, and then divides by the whole rest") {
  Watched host;
  const auto rx_after = [&](double bytes, double duration, double age) {
    host.view.collectors = {{"port_counters", "a", true, duration, age}};
    return host.rx_after(bytes).value_or(-1);
  };
  rx_after(0, 1, 1);
  CHECK(rx_after(200, 1, 1) == Approx(100));
  CHECK(rx_after(200, 1, 3) == Approx(100));
  CHECK(rx_after(200, 1, 5) == Approx(100));
  CHECK(rx_after(1400, 1, 1) == Approx(200));
}

TEST_CASE("top takes a saturated counter for unknown, and not for quiet") {
  Watched host;
  const Counters counters = {received(7),
                             named(Source::port, "symbol_error", 65535),
                             named(Source::port, "link_downed", 1),
                             {1, Source::port, Counter::Type::is_saturated, "symbol_error", 1},
                             {1, Source::port, Counter::Type::is_saturated, "port_rcv_data", 1}};
  host.read(counters);
  host.read(counters);
  CHECK(!host.port("rx"));
  CHECK(!host.port("error"));
}

TEST_CASE("top counts overlapping counters once, and adds up a bond's links") {
  Watched host;
  for (const double n : {0, 2}) {
    host.read({received(100 * n),
               {1, Source::transmit_bytes, Counter::Type::total, "", 900 * n},
               named(Source::driver, "out_of_sequence", 5 * n),
               named(Source::driver, "packet_seq_err", 3 * n),
               named(Source::driver, "local_ack_timeout_err", n),
               {{}, Source::driver, Counter::Type::total, "roce_adp_retrans", 7 * n},
               named(Source::netdev, "rx_pause_ctrl_phy", 10 * n, "eth0"),
               named(Source::netdev, "rx_prio3_pause", 10 * n, "eth0"),
               named(Source::netdev, "rx_pause_ctrl_phy", 20 * n, "eth1")});
  }
  CHECK(host.port("error") == 6);
  CHECK(value_in(host.sample.ports.rows.at(0), "cause").text == "sequence_error");
  CHECK(host.port("retx") == 7);
  CHECK(host.port("pause") == 30);
  CHECK(host.port("util") == 0.9);
  CHECK(!host.port("cnp"));
}

TEST_CASE("top leaves representors out of the rows and the total") {
  Watched host;
  host.device().port_numbers = {1, 2, 3};
  host.device().ports.push_back({.number = 2, .is_representor = true});
  for (const double n : {0, 2}) host.read({received(n), received(10 * n, 2), received(100 * n, 3)});
  CHECK(host.sample.ports.rows.size() == 2);
  CHECK(host.sample.ports.representors == 1);
  CHECK(value_in(host.sample.ports.total, "rx").number == 101);
  host.read({received(4), received(0, 3)});
  CHECK(!value_in(host.sample.ports.total, "rx").number);
}

TEST_CASE("top has no total of bytes if a port counts only packets") {
  Watched host;
  host.device().port_numbers = {1, 2};
  for (const double n : {0, 2})
    host.read({received(n), {.port = 2, .source = Source::receive_packets, .value = n}});
  CHECK(host.port("rx") == 1);
  CHECK(!value_in(host.sample.ports.total, "rx").number);
}

TEST_CASE("top rules out leaks only with enough history of every device") {
  Watched host;
  host.leaks = {.window_seconds = 60, .watched_seconds = 59, .devices = {"a"}};
  CHECK(!host.read().rules_out_leaks);
  host.leaks.watched_seconds = 60;
  CHECK(host.read().rules_out_leaks);
  host.leaks.devices = {"b"};
  CHECK(!host.read().rules_out_leaks);
}

TEST_CASE("A workload that replaces its processes has not grown, and an unread table is unknown") {
  Watched host;
  host.device().holders = {holding_mrs(1, "app", 10), holding_mrs(2, "app", 10)};
  host.read();
  host.device().holders = {holding_mrs(2, "app", 13), holding_mrs(3, "app", 10)};
  host.leaks.leaks = {{"a", "mr", host.device().holders[0].owner}};
  host.read();
  CHECK(host.workload("procs") == 2);
  CHECK(host.workload("objects") == 23);
  CHECK(host.workload("growth") == 3);
  CHECK(host.workload("bytes_growth") == 3 * 4096);
  CHECK(value_in(host.sample.workloads.at(0), "leak").text == "mr");

  host.view.faults = {{"qp", "a", {Reason::timed_out, "stuck"}}};
  CHECK(!host.read().is_complete);
  CHECK(host.workload("mr") == 23);
  for (const char* column : {"qp", "objects", "growth"}) CHECK(!host.workload(column));
}

TEST_CASE("--sort takes a heading as people type it, and unknown values come last") {
  for (const char* typed : {"rx_pkt", "RX_PKT/s", " Rx-Pkts ", "rxpkt:DESC"}) {
    const Order order = parse_orders(typed).value().at(0);
    CHECK(columns_in(order.pane).at(order.column).name == "rx_pkt");
    CHECK(order.is_descending);
  }
  const std::vector<Row> rows = {{{"port", {{}, "a10"}}},
                                 {{"port", {{}, "a2"}}},
                                 {{"port", {{}, "b"}}, {"rx", {9}}},
                                 {{"port", {{}, "c"}}, {"rx", {10}}}};
  const auto names_by = [&](const char* typed) {
    std::string names;
    for (const Row* row : sorted(rows, parse_orders(typed).value().at(0))) {
      names += value_in(*row, "port").text + " ";
    }
    return names;
  };
  CHECK(names_by("rx") == "c b a2 a10 ");
  CHECK(names_by("rx:asc") == "b c a2 a10 ");
}

TEST_CASE("top shows any bytes as text, and cuts between characters") {
  const auto shown = [](std::string_view bytes, std::size_t width = 99, bool is_ascii = false) {
    return fitted(bytes, width, {.is_ascii = is_ascii}).text;
  };
  CHECK(shown("\x1b[2J\n\xff\xc2\x9b") == R"(\x1b[2J\x0a\xff\xc2\x9b)");
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  CHECK(shown("a\u202e\u200f") == R"(a\xe2\x80\xae\xe2\x80\x8f)");
  CHECK(shown("\u0301e\u0301") == "\\xcc\\x81e\u0301");
  CHECK(shown("漢字漢字", 4) == "漢…");
  CHECK(shown("漢字", 6, true) == R"(\xe6\~)");
}

TEST_CASE("top's frame fits every size of window") {
  Watched host;
  host.device().port_numbers = {1, 2, 3, 4};
  for (std::uint32_t pid = 1; pid < 9; ++pid) {
    host.device().holders.push_back(
        holding_mrs(pid, "漢字\x1b\xff漢字漢字漢" + std::to_string(pid), pid));
  }
  host.read({received(1)});
  Controls controls;
  for (const std::size_t height : {1U, 2U, 3U, 4U, 5U, 8U, 13U, 30U}) {
    for (const std::size_t width : {1U, 2U, 7U, 15U, 24U, 41U, 80U, 200U}) {
      for (const Key key : {Key::next_column, Key::last, Key::other_table}) controls.press(key);
      const auto frame = screen_frame(&host.sample, {}, controls, {width, height, true});
      CHECK(frame.size() == height);
      for (const Line& line : frame) {
        std::size_t used = 0;
        for (const Span& span : line) used += TerminalText(span.text).width;
        CHECK(used <= width);
      }
    }
  }
}

}  // namespace
}  // namespace rdma::topview
