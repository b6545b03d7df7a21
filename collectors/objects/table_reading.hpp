#pragma once

#include "collectors/collector.hpp"
#include "netlink/resources.hpp"

namespace rdma {

using Ids = std::vector<std::uint32_t>;

inline constexpr std::size_t kIdsAtOnce = 4 * nldev::kMaxBatch;
inline constexpr std::uint64_t kMaxProbes = 8;  // for each object in the table
inline constexpr int kRecounts = 3;
// While a table changes, objects may live too briefly to be found. One in this many may be missed.
inline constexpr std::uint64_t kChurnTolerance = 1000;
// A long-lived object could be among the missed ones, so a complete walk must follow. That may need
// a dump, whose cost grows quadratically, so one short walk in a row is allowed per this many
// objects.
inline constexpr std::uint64_t kObjectsForAShortWalk = 10'000;

// One reading of one table of a device. docs/performance.md explains the methods.
struct TableReading {
  const Context& context;
  const nldev::Table& table;
  ObjectStore::Walk& walk;
  // Hands an object to the walk. False if the walk had seen it already.
  std::function<bool(const nldev::Resource&, Time now)> take;

  std::uint32_t device() const { return context.device.nldev->index; }
  std::shared_ptr<const Census> census() const {
    return walk.with_table([](const ObjectTable& known) { return known.census(); });
  }

  // The kernel's count as of this scrape's summary, and as of now. Absent if that has failed.
  std::optional<std::uint64_t> count() const {
    return context.summary != nullptr ? count_in(*context.summary) : std::nullopt;
  }
  std::optional<std::uint64_t> count_again() const {
    const auto summary = nldev::get_summary(context.host, device());
    return summary ? count_in(*summary) : std::nullopt;
  }

  std::optional<std::uint64_t> count_in(const nldev::Summary& summary) const {
    const auto entry = std::ranges::find(summary, table.name, &nldev::SummaryEntry::resource);
    return entry != summary.end() ? std::optional(entry->current) : std::nullopt;
  }
};

}  // namespace rdma
