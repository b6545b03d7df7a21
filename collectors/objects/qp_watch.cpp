#include "collectors/objects/qp_watch.hpp"

namespace rdma {
namespace {

constexpr std::uint8_t kReadyToSend = 3;

// Null unless it is a process.
const OwnerId* process_that_holds(std::uint32_t id, ObjectTable& table) {
  const Ledger::Record* const record = table.ledger().find(id);
  return record != nullptr && table.owner_of(*record).is_process() ? &table.owner_of(*record)
                                                                   : nullptr;
}

}  // namespace

void QpWatch::observe(const nldev::Resource& qp) {
  if (!qp.id || !qp.state) return;
  seen_.push_back(
      {*qp.id, *qp.state, qp.state == kReadyToSend ? qp.sequence_numbers : std::nullopt});
}

void QpWatch::compare(const Reading& qp, ObjectTable& table) {
  const auto before = std::ranges::lower_bound(known_, qp.id, {}, &Reading::id);
  const bool has_same_state =
      before != known_.end() && before->id == qp.id && before->state == qp.state;
  // The first walk cannot tell a QP that is being connected from one that is parked.
  if (qp.state < kReadyToSend && !has_same_state && !known_.empty()) ids_to_read_.push_back(qp.id);
  const OwnerId* const owner = qp.sequence_numbers ? process_that_holds(qp.id, table) : nullptr;
  if (owner == nullptr) return;
  Motion& motion = motions_.try_emplace(*owner, Motion{qp.read_at}).first->second;
  if (!has_same_state || !before->sequence_numbers) {
    motion.still_since = qp.read_at;
  } else if (before->sequence_numbers != qp.sequence_numbers) {
    motion = {qp.read_at, true};
    last_to_move_[*owner] = qp.id;
  }
}

Motions QpWatch::end_walk(ObjectTable& table, Time now) {
  ids_to_read_.clear();
  if (!std::ranges::is_sorted(seen_, {}, &Reading::id))
    std::ranges::stable_sort(seen_, {}, &Reading::id);
  for (Reading& qp : seen_) {
    qp.read_at = now;
    compare(qp, table);
  }
  // What this walk has read takes the place of what was known.
  std::vector<Reading> merged;
  std::ranges::set_union(seen_, known_, std::back_inserter(merged), {}, &Reading::id, &Reading::id);
  known_.clear();
  std::ranges::unique_copy(merged, std::back_inserter(known_), {}, &Reading::id);
  std::erase_if(known_, [&](const Reading& qp) { return table.ledger().find(qp.id) == nullptr; });
  seen_ = {};

  std::erase_if(motions_, [&](const auto& one) { return !table.holdings()->contains(one.first); });
  Motions present;
  for (const Reading& qp : known_) {
    const OwnerId* const owner = qp.sequence_numbers ? process_that_holds(qp.id, table) : nullptr;
    if (owner == nullptr) continue;
    const Motion& known = motions_.try_emplace(*owner, Motion{now}).first->second;
    Motion& motion = present.try_emplace(*owner, known).first->second;
    motion.all_read_at = std::min(motion.all_read_at, qp.read_at);
  }
  std::erase_if(last_to_move_, [&](const auto& one) {
    return !present.contains(one.first) || table.ledger().find(one.second) == nullptr;
  });
  for (const auto& [owner, id] : last_to_move_) ids_to_read_.push_back(id);
  return present;
}

}  // namespace rdma
