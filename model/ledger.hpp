#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

namespace rdma {

// The records of one table, sorted by id, and which of them the current walk has seen.
class Ledger {
 public:
  // A dump can skip a live object under churn, so a record outlasts this many absences.
  static constexpr std::uint32_t kMaxMisses = 3;

  struct Record {
    std::uint64_t size = 0;
    std::uint32_t id = 0;
    std::uint32_t first_seen = 0;  // seconds on the monotonic clock
    std::uint32_t parent = 0;
    std::uint32_t group : 28 = 0;  // an index into the table's groups; 0 in a new record
    std::uint32_t misses : 3 = 0;  // finished walks in a row that did not see it
    std::uint32_t seen : 1 = 0;
  };

  void begin_walk();
  // Finds or adds the record. Null if this walk has already seen the id.
  Record* visit(std::uint32_t id);
  // The kernel has said that the object does not exist.
  void mark_gone(std::uint32_t id);
  // Not called after a failed walk, which says nothing about what is missing. If the walk is known
  // to have skipped nothing, absent objects are dropped at once.
  void end_walk(bool skipped_nothing, const std::function<void(const Record&)>& dropped);

  // As of the last finished walk.
  std::deque<Record>& records() { return known_; }
  const std::deque<Record>& records() const { return known_; }
  Record* find(std::uint32_t id);

  bool has_seen(std::uint32_t id) const;
  // Up to `count` known ids that this walk has neither seen nor found gone, from `position` on.
  std::vector<std::uint32_t> next_unseen(std::size_t& position, std::size_t count) const;
  // The same for the ids, known or new, that this walk has seen.
  std::vector<std::uint32_t> next_seen(std::size_t& position, std::size_t count) const;

 private:
  // Deques grow and shrink without holding two copies.
  std::deque<Record> known_;
  std::deque<Record> fresh_;
  std::vector<bool> is_gone_;  // for each known record, during a walk
  std::size_t cursor_ = 0;
};

static_assert(sizeof(Ledger::Record) <= 24);

}  // namespace rdma
