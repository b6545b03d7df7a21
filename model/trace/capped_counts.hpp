#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "base/time.hpp"

namespace rdma {

// Counts whose keys users choose, in a bounded number. A key has a member `workload`, and a
// function folded() that gives the key under which it is counted when there is no room for it.
template <typename Key, typename Value>
class CappedCounts {
 public:
  static constexpr Duration kExpiry = std::chrono::hours(1);
  // A count makes room for a new one only once Prometheus and its alerts have had time to see it.
  static constexpr Duration kLeastStay = std::chrono::minutes(15);

  struct Entry {
    Value value;
    Time changed;
  };

  explicit CappedCounts(std::size_t cap) : cap_(cap) {}

  // Null if there is no room even for the folded key, for which as many again are reserved.
  Value* find_or_add(const Key& key, Time now) {
    const bool fits = entries_.contains(key) || entries_.size() < cap_ || drop_idlest(now);
    const Key chosen = fits ? key : key.folded();
    if (!entries_.contains(chosen) && entries_.size() >= 2 * cap_) return nullptr;
    Entry& entry = entries_[chosen];
    entry.changed = now;
    return &entry.value;
  }

  void expire(const std::set<std::string>& running_workloads, Time now) {
    std::erase_if(entries_, [&](const auto& one) {
      return now - one.second.changed > kExpiry && !running_workloads.contains(one.first.workload);
    });
  }

  const std::map<Key, Entry>& entries() const { return entries_; }

 private:
  bool drop_idlest(Time now) {
    const auto idlest =
        std::min_element(entries_.begin(), entries_.end(), [](const auto& one, const auto& other) {
          return one.second.changed < other.second.changed;
        });
    if (now - idlest->second.changed < kLeastStay) return false;
    entries_.erase(idlest);
    return true;
  }

  const std::size_t cap_;
  std::map<Key, Entry> entries_;
};

}  // namespace rdma
