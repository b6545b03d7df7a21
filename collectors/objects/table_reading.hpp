#pragma once

#include "collectors/collector.hpp"
#include "netlink/resources.hpp"

namespace rdma {

using Ids = std::vector<std::uint32_t>;

inline constexpr std::size_t kIdsAtOnce = 4 * nldev::kMaxBatch;

// One reading of one table of a device. docs/architecture.md explains the methods.
struct TableReading {
  const Context& context;
  const nldev::Table& table;
  ObjectStore::Walk& walk;
  // Hands an object to the walk. False if the walk had seen it already.
  std::function<bool(const nldev::Resource&, Time now)> take;

  std::uint32_t device() const { return context.device.nldev->index; }
  bool is_of(const nldev::Table& kind) const { return &table == &kind; }
  std::shared_ptr<const IdLayout> layout() const {
    return walk.with_table([](const ObjectTable& known) { return known.layout(); });
  }

  std::uint64_t seen() const { return walk.with_ledger(std::mem_fn(&Ledger::seen)); }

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
