#include "collectors/counters/vendors.hpp"

#include <fnmatch.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/strings.hpp"

namespace rdma {
namespace {

constexpr auto kStandardErrors = std::to_array<std::pair<std::string_view, Meaning>>({
    {"symbol_error", Meaning::link_error},
    {"port_rcv_errors", Meaning::link_error},
    {"link_error_recovery", Meaning::link_error},
    {"local_link_integrity_errors", Meaning::link_error},
    {"excessive_buffer_overrun_errors", Meaning::link_error},
    {"port_xmit_discards", Meaning::receive_drop},
    {"port_xmit_constraint_errors", Meaning::receive_drop},
    {"port_rcv_constraint_errors", Meaning::receive_drop},
    {"link_downed", Meaning::link_down},
});

class Meanings {
 public:
  explicit Meanings(CounterGroup group) {
    for (const Vendor& vendor : all_vendors()) {
      if (vendor.group != group) continue;
      for (const VendorCounters& row : vendor.counters) {
        if (row.meaning >= Meaning::level) add(row);
      }
    }
  }

  std::optional<Meaning> of(std::string_view name) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    for (const Pattern& pattern : patterns_) {
      // A netdev has thousands of names, and most fail these two quick tests.
      if (name.starts_with(pattern.start) && name.ends_with(pattern.end) &&
          ::fnmatch(pattern.text.c_str(), std::string(name).c_str(), 0) == 0) {
        return pattern.meaning;
      }
    }
    return std::nullopt;
  }

 private:
  struct Pattern {
    std::string text;
    std::string_view start;
    std::string_view end;
    Meaning meaning;
  };

  void add(const VendorCounters& row) {
    for (const std::string_view name : split(row.names, ' ')) {
      const std::size_t first = name.find_first_of("*?[");
      if (first == std::string_view::npos) {
        exact_.emplace(name, row.meaning);
      } else {
        patterns_.push_back({std::string(name), name.substr(0, first),
                             name.substr(name.find_last_of("*?]") + 1), row.meaning});
      }
    }
  }

  std::map<std::string_view, Meaning> exact_;
  std::vector<Pattern> patterns_;
};

}  // namespace

std::optional<Meaning> meaning_of(CounterGroup group, std::string_view name) {
  static const std::array groups = {Meanings(CounterGroup::standard), Meanings(CounterGroup::hw),
                                    Meanings(CounterGroup::netdev), Meanings(CounterGroup::set)};
  // cxgb4 pads its names with spaces.
  return groups.at(static_cast<std::size_t>(group)).of(trim(name));
}

std::optional<Meaning> event_of(const Counter& counter) {
  using enum Counter::Source;
  if (counter.type != Counter::Type::total) return std::nullopt;
  if (counter.source == driver || counter.source == netdev) {
    const auto meaning = meaning_of(
        counter.source == driver ? CounterGroup::hw : CounterGroup::netdev, counter.name);
    return is_event(meaning) ? meaning : std::nullopt;
  }
  for (const auto& [name, meaning] : kStandardErrors) {
    if (name == counter.name) return meaning;
  }
  return std::nullopt;
}

std::string_view name_of(Meaning meaning) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"transmit_bytes", "receive_bytes", "transmit_packets", "receive_packets", "level",
       "retransmission", "timeout", "sequence_error", "out_of_buffer", "receive_drop",
       "congestion_notification", "ecn_mark", "pause", "refused_creation", "link_error",
       "link_down"});
  static_assert(kNames.size() == static_cast<std::size_t>(Meaning::link_down) + 1);
  return kNames.at(static_cast<std::size_t>(meaning));
}

}  // namespace rdma
