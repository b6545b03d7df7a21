#pragma once

#include "base/named_value.hpp"
#include "model/owner.hpp"

namespace rdma {

// A hardware counter object, and the QPs that count into it.
struct CounterSet {
  std::uint32_t id = 0;
  std::uint32_t port = 0;
  std::uint32_t mode = 0;
  std::optional<std::uint8_t> qp_type;
  std::optional<std::uint32_t> thread;
  std::vector<std::uint32_t> qps;  // sorted
  NamedValues values;
};

// Works out how much each counter set has grown. Sets come and go, and their ids are reused.
class SetHistory {
 public:
  // The owner that this set had when it was last seen.
  OwnerId last_owner(const CounterSet& set) const;
  // What the set has counted since it was last seen. A new set's growth is all that it holds.
  NamedValues advance(const CounterSet& set, const OwnerId& owner);
  // Instead of advance(): the set still exists, and its growth is left for the next dump.
  void postpone(const CounterSet& set);
  // Call after each complete dump.
  void end_dump();

 private:
  struct Known {
    CounterSet set;
    OwnerId owner;
    int dumps_since_seen = 0;
  };

  const Known* same_set(const CounterSet& set) const;

  std::map<std::uint32_t, Known> known_;
};

}  // namespace rdma
