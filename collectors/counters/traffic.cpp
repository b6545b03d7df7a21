#include "collectors/counters/traffic.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/strings.hpp"

namespace rdma {
namespace {

// Each column lists the counters whose sum is that figure.
struct TrafficSource {
  std::array<std::string_view, 4> columns;  // bytes out, bytes in, packets out, packets in
  double bytes_per_unit = 1;
};

constexpr std::array kTrafficColumns = {
    Counter::Source::transmit_bytes, Counter::Source::receive_bytes,
    Counter::Source::transmit_packets, Counter::Source::receive_packets};

// The first row whose counters a port has is used. To add a vendor, add a row.
constexpr auto kTrafficSources = std::to_array<TrafficSource>({
    // counters_ext/ of older OFED kernels, where those of counters/ are 32 bits wide
    {{"port_xmit_data_64", "port_rcv_data_64", "port_xmit_packets_64", "port_rcv_packets_64"}, 4},
    // InfiniBand's counters/, in 4-byte words at any link width: mlx4, mlx5, hfi1, qib
    {{"port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets"}, 4},
    // efa, bnxt_re
    {{"tx_bytes", "rx_bytes", "tx_pkts", "rx_pkts"}},
    // irdma
    {{"ip4OutOctets ip6OutOctets", "ip4InOctets ip6InOctets", "ip4OutPkts ip6OutPkts",
      "ip4InPkts ip6InPkts"}},
    // erdma
    {{"hw_tx_bytes_cnt", "hw_rx_bytes_cnt", "hw_tx_packets_cnt", "hw_rx_packets_cnt"}},
    // rxe
    {{"", "", "sent_pkts", "rcvd_pkts"}},
});

// Absent if any part is: a partial sum would look like a counter reset.
std::optional<double> sum_of(const NamedValues& counters, std::string_view names) {
  std::optional<double> sum;
  for (const std::string_view name : split(names, ' ')) {
    const auto counter = std::find_if(counters.begin(), counters.end(),
                                      [&](const NamedValue& one) { return one.name == name; });
    if (counter == counters.end()) return std::nullopt;
    sum = sum.value_or(0) + static_cast<double>(counter->value);
  }
  return sum;
}

}  // namespace

std::vector<Counter> traffic_in(const NamedValues& counters, std::uint32_t port) {
  std::vector<Counter> traffic;
  for (std::size_t column = 0; column < kTrafficColumns.size(); ++column) {
    for (const TrafficSource& source : kTrafficSources) {
      const auto sum = sum_of(counters, source.columns[column]);
      if (!sum) continue;
      traffic.push_back({.port = port,
                         .source = kTrafficColumns[column],
                         .value = *sum * (column < 2 ? source.bytes_per_unit : 1)});
      break;
    }
  }
  return traffic;
}

bool is_traffic_counter(std::string_view name) {
  return std::any_of(kTrafficSources.begin(), kTrafficSources.end(), [&](const TrafficSource& row) {
    return std::find(row.columns.begin(), row.columns.end(), name) != row.columns.end();
  });
}

}  // namespace rdma
