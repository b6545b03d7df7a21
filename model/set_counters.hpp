#pragma once

#include "model/owner_links.hpp"
#include "model/set_history.hpp"

namespace rdma {

struct OwnedSet {
  CounterSet set;
  OwnerId owner;
  // The port gives each thread its own set, so the QPs lead to the process if the thread has gone.
  bool is_of_one_thread = false;
};

// What the QP counter sets of one device have counted, by process. ObjectStore locks it.
class SetCounters {
 public:
  struct Key {
    std::uint32_t port = 0;
    std::optional<std::uint8_t> qp_type;  // only for sets without an owner
    std::string counter;

    // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
    auto operator<=>(const Key&) const = default;
  };
  using Totals = std::map<Key, std::uint64_t>;
  // False for the names that a set lists although they are no counters of its QPs.
  using Filter = bool (*)(std::string_view name);

  void take_dump(std::vector<OwnedSet> sets, Filter is_counted, const ProcessTable& processes);
  bool needs_qps() const;
  // Adds the last dump's growth to the totals, once. `links` is null if the QPs could not be read.
  void book(const OwnerLinks* links, const ProcessTable& processes);

  void add_processes_to(std::set<OwnerId>& processes) const;
  const std::vector<OwnedSet>& sets() const { return sets_; }
  // Those of sets without an owner are under [unknown].
  const std::map<OwnerId, Totals>& totals() const { return totals_; }

 private:
  std::vector<OwnedSet> sets_;
  Filter is_counted_ = nullptr;
  bool is_booked_ = true;
  int dumps_postponed_ = 0;
  SetHistory history_;
  std::map<OwnerId, Totals> totals_;
};

}  // namespace rdma
