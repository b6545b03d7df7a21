#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

namespace rdma {

// What a finished walk says of the objects that it has not seen.
struct WalkEnd {
  enum class Unseen : std::uint8_t {
    may_be_skipped,  // a dump can skip a live object under churn
    are_gone,
    are_unchanged,  // the walk has read only what changed
  };

  Unseen unseen = Unseen::are_gone;
  // The kernel's count from before the walk. Objects beyond it were made since, and are left for
  // the next walk, so that owners never add up to more than the total.
  std::optional<std::uint64_t> total;
  // Ids above this are those of the device's own objects, which are never the newest.
  std::uint32_t max_id = UINT32_MAX;
};

// The records of one table, sorted by id, and which of them the current walk has seen.
class Ledger {
 public:
  // A record outlasts this many absences from a dump.
  static constexpr std::uint32_t kMaxMisses = 3;

  struct Record {
    std::uint64_t size = 0;
    std::uint32_t id = 0;
    std::uint32_t first_seen = 0;  // seconds on the monotonic clock
    std::uint32_t parent = 0;
    std::uint32_t group : 28 = 0;  // an index into the table's groups; 0 in a new record
    std::uint32_t misses : 3 = 0;  // finished walks in a row that did not count it
  };

  void begin_walk();
  // Finds or adds the record. Null if this walk has already seen the id.
  Record* visit(std::uint32_t id);
  // The kernel has said that the object does not exist.
  void mark_gone(std::uint32_t id);
  // Not called after a failed walk, which says nothing about what is missing.
  void end_walk(const WalkEnd& end, const std::function<void(const Record&)>& dropped);

  // As of the last finished walk.
  std::deque<Record>& records() { return known_; }
  const std::deque<Record>& records() const { return known_; }
  Record* find(std::uint32_t id);
  // The position of the first record whose id is not lower.
  std::size_t position_of(std::uint32_t id) const;
  // The ids of the records that are not counted.
  const std::vector<std::uint32_t>& missed() const { return missed_; }

  // The rest is of the current walk.
  // How many objects there are, if all that it has not asked about are unchanged.
  std::uint64_t held() const { return held_; }
  const std::deque<Record>& fresh() const { return fresh_; }
  // The positions of the records that were marked as gone.
  const std::vector<std::uint32_t>& gone() const { return gone_; }
  bool is_settled(std::size_t position) const { return is_seen_[position] || is_gone_[position]; }
  bool has_seen(std::uint32_t id) const;
  std::uint64_t seen() const { return seen_; }
  std::vector<std::uint32_t> seen_ids() const;
  // Up to `count` ids above `last` and up to `end` that have no record. Moves `last` on.
  std::vector<std::uint32_t> next_vacant(std::uint32_t& last, std::uint32_t end,
                                         std::size_t count) const;

 private:
  void drop_absent(WalkEnd::Unseen unseen, const std::function<void(const Record&)>& dropped);
  void hold_back_surplus(const WalkEnd& end);
  void merge_fresh();

  // Deques grow and shrink without holding two copies.
  std::deque<Record> known_;
  std::deque<Record> fresh_;
  std::vector<std::uint32_t> missed_;
  // For each known record, during a walk.
  std::vector<bool> is_seen_;
  std::vector<bool> is_gone_;
  std::vector<std::uint32_t> gone_;
  std::uint64_t held_ = 0;
  std::uint64_t seen_ = 0;
  std::size_t cursor_ = 0;
};

static_assert(sizeof(Ledger::Record) <= 24);

}  // namespace rdma
