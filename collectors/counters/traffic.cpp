#include "collectors/counters/traffic.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/strings.hpp"
#include "collectors/counters/vendors.hpp"

namespace rdma {
namespace {

constexpr auto kTraffic = std::to_array<std::pair<Meaning, Counter::Source>>({
    {Meaning::transmit_bytes, Counter::Source::transmit_bytes},
    {Meaning::receive_bytes, Counter::Source::receive_bytes},
    {Meaning::transmit_packets, Counter::Source::transmit_packets},
    {Meaning::receive_packets, Counter::Source::receive_packets},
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

std::optional<double> figure_of(Meaning meaning, const NamedValues& counters, bool is_set) {
  for (const Vendor& vendor : all_vendors()) {
    if ((vendor.group == CounterGroup::set) != is_set) continue;
    for (const VendorCounters& row : vendor.counters) {
      const auto sum = row.meaning == meaning ? sum_of(counters, row.names) : std::nullopt;
      if (!sum) continue;
      // InfiniBand counts data in 4-byte words, at any link width.
      const bool is_in_words =
          vendor.group == CounterGroup::standard && meaning <= Meaning::receive_bytes;
      return is_in_words ? 4 * *sum : *sum;
    }
  }
  return std::nullopt;
}

std::vector<Counter> figures_in(const NamedValues& counters, std::uint32_t port, bool is_set) {
  std::vector<Counter> traffic;
  for (const auto& [meaning, source] : kTraffic) {
    if (const auto value = figure_of(meaning, counters, is_set)) {
      traffic.push_back({.port = port, .source = source, .value = *value});
    }
  }
  return traffic;
}

}  // namespace

std::vector<Counter> traffic_in(const NamedValues& counters, std::uint32_t port) {
  return figures_in(counters, port, false);
}

Traffic traffic_in_sets(const Holder& holder) {
  std::map<std::uint32_t, NamedValues> by_port;
  for (const auto& [key, value] : holder.counters)
    by_port[key.port].push_back({key.counter, value});
  Traffic traffic;
  for (const auto& [port, counters] : by_port) {
    for (const Counter& one : figures_in(counters, port, true)) traffic[one.source] += one.value;
  }
  return traffic;
}

bool is_traffic_counter(std::string_view name) {
  return std::ranges::any_of(all_vendors(), [&](const Vendor& vendor) {
    return vendor.group == CounterGroup::standard &&
           std::ranges::count(vendor.counters, name, &VendorCounters::names) > 0;
  });
}

}  // namespace rdma
