#include "model/set_counters.hpp"

#include <algorithm>

namespace rdma {
namespace {

constexpr int kMaxDumpsPostponed = 3;

bool lacks_owner(const OwnedSet& one) { return one.is_of_one_thread && one.owner.is_unknown(); }

// A set that was made before the port's mode changed may hold the QPs of several processes.
OwnerId common_owner(const CounterSet& set, const OwnerLinks& links) {
  OwnerId common;
  for (const std::uint32_t qp : set.qps) {
    const OwnerId* const owner = links.owner_of(Link::qp, qp);
    if (owner == nullptr) continue;
    if (!common.is_unknown() && common != *owner) return {};
    common = *owner;
  }
  return common;
}

}  // namespace

void SetCounters::take_dump(std::vector<OwnedSet> sets, Filter is_counted,
                            const ProcessTable& processes) {
  sets_ = std::move(sets);
  is_counted_ = is_counted;
  is_booked_ = false;
  for (OwnedSet& one : sets_) {
    if (!one.owner.is_unknown()) continue;
    const OwnerId last = history_.last_owner(one.set);
    if (last.start_ticks && processes.is_running(last)) one.owner = last;
  }
}

bool SetCounters::needs_qps() const {
  return !is_booked_ && std::any_of(sets_.begin(), sets_.end(), lacks_owner);
}

void SetCounters::book(const OwnerLinks* links, const ProcessTable& processes) {
  if (is_booked_) return;
  // Growth cannot be moved to its process later, so wait a few dumps for the QPs to be readable.
  const bool lacks_qps = needs_qps() && links == nullptr;
  const bool may_wait = lacks_qps && dumps_postponed_ < kMaxDumpsPostponed;
  dumps_postponed_ = lacks_qps ? std::min(dumps_postponed_ + 1, kMaxDumpsPostponed) : 0;
  is_booked_ = true;
  // A process keeps its totals for as long as it runs, with or without sets.
  std::erase_if(totals_, [&](const auto& entry) {
    return entry.first.is_process() && !processes.is_running(entry.first);
  });
  for (OwnedSet& one : sets_) {
    if (lacks_owner(one) && links != nullptr) one.owner = common_owner(one.set, *links);
    if (lacks_owner(one) && may_wait) {
      history_.postpone(one.set);
      continue;
    }
    const auto qp_type = one.owner.is_unknown() ? one.set.qp_type : std::nullopt;
    Totals& totals = totals_[one.owner];
    for (const auto& [name, growth] : history_.advance(one.set, one.owner)) {
      if (is_counted_(name)) totals[{one.set.port, qp_type, name}] += growth;
    }
  }
  history_.end_dump();
}

void SetCounters::add_processes_to(std::set<OwnerId>& processes) const {
  for (const auto& [owner, totals] : totals_) {
    if (owner.is_process()) processes.insert(owner);
  }
  for (const OwnedSet& one : sets_) {
    if (one.owner.is_process()) processes.insert(one.owner);
  }
}

}  // namespace rdma
