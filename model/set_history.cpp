#include "model/set_history.hpp"

#include <algorithm>

namespace rdma {
namespace {

// A dump can skip a live set under churn. Remember it, so that it is not counted again from 0.
constexpr int kDumpsRemembered = 4;

bool share_a_qp(const CounterSet& left, const CounterSet& right) {
  return std::any_of(left.qps.begin(), left.qps.end(), [&](std::uint32_t qp) {
    return std::binary_search(right.qps.begin(), right.qps.end(), qp);
  });
}

std::optional<std::uint64_t> value_in(const CounterSet& set, const std::string& name) {
  for (const NamedValue& counter : set.values) {
    if (counter.name == name) return counter.value;
  }
  return std::nullopt;
}

bool has_fallen(const CounterSet& before, const CounterSet& now) {
  return std::any_of(now.values.begin(), now.values.end(), [&](const NamedValue& counter) {
    return counter.value < value_in(before, counter.name).value_or(0);
  });
}

}  // namespace

// A reused id that looks like the old set is treated as that set. This can lose some growth, but
// never counts any twice.
const SetHistory::Known* SetHistory::same_set(const CounterSet& set) const {
  const auto found = known_.find(set.id);
  if (found == known_.end()) return nullptr;
  const Known& known = found->second;
  const CounterSet& before = known.set;
  if (before.port != set.port || before.mode != set.mode || before.qp_type != set.qp_type ||
      (set.thread && set.thread != before.thread)) {
    return nullptr;
  }
  if (share_a_qp(before, set)) return &known;
  return known.dumps_since_seen <= 1 && !has_fallen(before, set) ? &known : nullptr;
}

OwnerId SetHistory::last_owner(const CounterSet& set) const {
  const Known* const known = same_set(set);
  // If none of its QPs remain, the set's id may have been reused for another process.
  return known != nullptr && share_a_qp(known->set, set) ? known->owner : OwnerId();
}

void SetHistory::postpone(const CounterSet& set) {
  if (same_set(set) != nullptr) known_.at(set.id).dumps_since_seen = 0;
}

NamedValues SetHistory::advance(const CounterSet& set, const OwnerId& owner) {
  NamedValues growth = set.values;
  if (const Known* const known = same_set(set)) {
    for (NamedValue& counter : growth) {
      const std::uint64_t before = value_in(known->set, counter.name).value_or(0);
      if (counter.value >= before) counter.value -= before;  // else it has wrapped
    }
  }
  known_[set.id] = {set, owner, 0};
  return growth;
}

void SetHistory::end_dump() {
  for (auto& [id, known] : known_) ++known.dumps_since_seen;
  std::erase_if(known_,
                [](const auto& entry) { return entry.second.dumps_since_seen > kDumpsRemembered; });
}

}  // namespace rdma
