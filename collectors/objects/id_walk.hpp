#pragma once

#include "collectors/objects/birth_probe.hpp"
#include "collectors/objects/death_search.hpp"
#include "collectors/objects/qp_signs.hpp"

namespace rdma {

// One reading of a table by id: it asks for what has changed since the ledger was written, which at
// first is everything. Its functions give false if only a dump can make the count add up.
class IdWalk {
 public:
  // With `may_fall_short`, it may miss a few objects of a table that changes meanwhile.
  IdWalk(const TableReading& reading, ExpectedIds& expected, bool may_fall_short)
      : reading_(reading), expected_(expected), may_fall_short_(may_fall_short) {}

  // Asks for every known object, and then for the new ones. A dump has read up to `end_of_head`.
  // Captures hold the answers to exactly these requests, so more of them would need a new format.
  bool read_all(std::uint32_t end_of_head);
  // The same where the kernel has given no count, so that nothing proves the result complete.
  bool read_all_without_count();
  // Asks where changes are likely, and for `ids` and the slice. The ledger must hold a finished
  // walk.
  bool read_changes(const Ids& ids, Sweep::Slice slice, QpChange change);
  bool has_fallen_short() const { return has_fallen_short_; }

 private:
  std::uint64_t held() const { return reading_.walk.with_ledger(std::mem_fn(&Ledger::held)); }
  bool trusts(const ObjectTable& table, const Ledger::Record& record) const;
  void ask_for_objects_of(const std::set<OwnerId>& owners);
  std::set<OwnerId> small_owners() const;
  bool finish();
  void remove_surplus();
  bool has_deaths_left_to_find();
  bool make_up_shortfall();
  std::optional<std::uint64_t> least_of_changing_counts(bool is_any_change_enough) const;
  bool accept_shortfall() { return has_fallen_short_ = may_fall_short_; }

  const TableReading& reading_;
  ExpectedIds& expected_;
  const bool may_fall_short_;
  const std::uint64_t count_ = reading_.count().value_or(UINT64_MAX);
  IdAsker asker_{reading_, std::bind_front(&IdWalk::trusts, this)};
  BirthProbe births_{reading_, asker_, expected_};
  DeathSearch deaths_{reading_, asker_};
  std::set<OwnerId> exited_;
  bool is_by_change_ = false;
  bool has_fallen_short_ = false;
};

}  // namespace rdma
