#include "collectors/objects/motion_watch.hpp"

namespace rdma {

void MotionWatch::observe(const nldev::Resource& qp) {
  constexpr std::uint8_t kReadyToSend = 3;
  if (qp.id && qp.sequence_numbers && qp.state == kReadyToSend)
    seen_.push_back({*qp.id, *qp.sequence_numbers});
}

Motions MotionWatch::end_walk(ObjectTable& table, Time now) {
  Motions present;
  std::ranges::stable_sort(seen_, {}, &Reading::id);
  for (const auto& [id, sequence_numbers] : seen_) {
    const Ledger::Record* const record = table.ledger().find(id);
    if (record == nullptr || !table.owner_of(*record).is_process()) continue;
    const OwnerId& owner = table.owner_of(*record);
    Motion& motion = motions_.try_emplace(owner, Motion{now}).first->second;
    const auto before = std::ranges::lower_bound(known_, id, {}, &Reading::id);
    const bool is_known = before != known_.end() && before->id == id;
    if (!is_known) motion.still_since = now;
    if (is_known && before->sequence_numbers != sequence_numbers) {
      motion = {now, true};
      last_to_move_[owner] = id;
    }
    last_to_move_.try_emplace(owner, id);
    present[owner] = motion;
  }
  // What this walk has read takes the place of what was known.
  const auto fresh = static_cast<std::ptrdiff_t>(seen_.size());
  std::ranges::copy_if(known_, std::back_inserter(seen_),
                       [&](const Reading& one) { return table.ledger().find(one.id) != nullptr; });
  std::ranges::inplace_merge(seen_, seen_.begin() + fresh, {}, &Reading::id);
  known_.clear();
  std::ranges::unique_copy(seen_, std::back_inserter(known_), {}, &Reading::id);
  seen_ = {};
  std::erase_if(last_to_move_, [&](const auto& one) {
    return !present.contains(one.first) || table.ledger().find(one.second) == nullptr;
  });
  std::erase_if(motions_, [&](const auto& one) { return !table.holdings()->contains(one.first); });
  samples_.clear();
  for (const auto& [owner, id] : last_to_move_) samples_.push_back(id);
  return present;
}

}  // namespace rdma
