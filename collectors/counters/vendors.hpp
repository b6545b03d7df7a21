#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/view.hpp"

// What each vendor's counters mean. Nothing but a counter's name tells that.
namespace rdma {

enum class CounterGroup : std::uint8_t {
  standard,  // counters/
  hw,        // hw_counters/
  netdev,    // ethtool
  set,       // what a QP counter set has beyond the port's hw counters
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
// Absent unless it is the total of some event.
std::optional<Meaning> event_of(const Counter& counter);
std::optional<Fatality> fatality_of(const Counter& counter);

struct FatalCounters {
  std::string_view vendor;
  Fatality fatality;
  std::string_view names;
};
std::span<const FatalCounters> all_fatal_counters();
std::string_view name_of(Meaning meaning);

}  // namespace rdma
