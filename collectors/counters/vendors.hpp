#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// What each vendor's counters mean. Nothing but a counter's name tells that.
namespace rdma {

enum class CounterGroup : std::uint8_t {
  standard,  // counters/
  hw,        // hw_counters/
  netdev,    // ethtool
  set,       // what a QP counter set has beyond the port's hw counters
};

enum class Meaning : std::uint8_t {
  transmit_bytes,
  receive_bytes,
  transmit_packets,
  receive_packets,
  level,
  // The rest are events.
  retransmission,
  timeout,
  sequence_error,
  out_of_buffer,
  receive_drop,
  congestion_notification,
  ecn_mark,
  pause,
  refused_creation,
  link_error,
  link_down,
};

struct VendorCounters {
  Meaning meaning;
  // Separated by spaces. For traffic, their sum is the figure; otherwise they are shell patterns.
  std::string_view names;
};

struct Vendor {
  std::string_view driver;
  CounterGroup group;
  std::string_view source;  // a file below Linux's drivers/, or another project
  std::span<const VendorCounters> counters;
};

// For traffic, the first row whose counters a port has is used.
std::span<const Vendor> all_vendors();

// Absent for traffic, and for a name that the table lacks.
std::optional<Meaning> meaning_of(CounterGroup group, std::string_view name);
inline bool is_event(std::optional<Meaning> meaning) { return meaning > Meaning::level; }
std::string_view name_of(Meaning meaning);

}  // namespace rdma
