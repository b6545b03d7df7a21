#include "collectors/objects/id_walk.hpp"

#include "collectors/processes/proc_reader.hpp"

namespace rdma {
namespace {

constexpr int kRecounts = 3;
// While a table changes, objects may live too briefly to be found. One in this many may be missed.
constexpr std::uint64_t kChurnTolerance = 1000;

}  // namespace

bool IdWalk::read_all(std::uint32_t end_of_head) {
  deaths_.everywhere();
  if (reading_.is_of(nldev::kQpTable)) {
    for (const std::uint32_t port : reading_.context.device.ports) {
      asker_.ask({nldev::qp_id(0, port), nldev::qp_id(1, port)});
    }
  }
  births_.probe_upwards(end_of_head, count_);
  return finish();
}

bool IdWalk::read_all_without_count() {
  deaths_.everywhere();
  births_.probe_upwards(std::nullopt, count_);
  return !asker_.has_given_up();
}

bool IdWalk::read_changes(const Ids& ids, Sweep::Slice slice, QpChange change) {
  is_by_change_ = true;
  const auto layout = reading_.layout();
  const std::uint32_t newest_before = expected_.newest;
  for (const OwnerId& process : layout->processes) {
    if (!reading_.context.proc.is_running(process)) exited_.insert(process);
  }
  asker_.ask(reading_.walk.with_ledger([](const Ledger& ledger) { return ledger.missed(); }));
  births_.probe(ids);
  // A child may keep what an exited process held.
  ask_for_objects_of(exited_);
  if (change != QpChange::none || held() != count_) {
    deaths_.among_the_young(newest_before);
    deaths_.at_the_ends_of(layout->spans);
  }
  // One old object that has gone unexpectedly is seldom the only one.
  if (deaths_.in_slice(slice) > 0 || change == QpChange::failure) deaths_.everywhere();
  return finish();
}

// A record that was loaded from the state file has no traits.
bool IdWalk::trusts(const ObjectTable& table, const Ledger::Record& record) const {
  return is_by_change_ && !table.traits_of(record).port &&
         !exited_.contains(table.owner_of(record));
}

void IdWalk::ask_for_objects_of(const std::set<OwnerId>& owners) {
  if (owners.empty()) return;
  deaths_.everywhere([&](const ObjectTable& table, const Ledger::Record& record) {
    return owners.contains(table.owner_of(record));
  });
}

// As many as hold a tenth of the table together.
std::set<OwnerId> IdWalk::small_owners() const {
  std::multimap<std::uint64_t, OwnerId> by_size;
  const auto holdings =
      reading_.walk.with_table([](ObjectTable& table) { return table.holdings(); });
  for (const auto& [owner, holding] : *holdings) by_size.emplace(holding.all.objects, owner);
  std::set<OwnerId> owners;
  std::uint64_t sum = 0;
  for (const auto& [objects, owner] : by_size) {
    sum += objects;
    if (sum <= count_ / 10) owners.insert(owner);
  }
  return owners;
}

bool IdWalk::finish() {
  asker_.ask_again_for_those_without_port();
  const bool adds_up_at_once = held() == count_;
  // Births that have not been found hide as many deaths.
  if (!adds_up_at_once && reading_.table.ids == nldev::Table::Ids::drivers &&
      !births_.fill_holes(count_)) {
    deaths_.everywhere();
  }
  if (is_by_change_ && held() > count_) remove_surplus();
  const bool adds_up = held() >= count_ || (!asker_.has_given_up() && make_up_shortfall());
  asker_.ask_again_for_those_without_port();
  births_.remember(adds_up_at_once);
  return adds_up && !asker_.has_given_up();
}

void IdWalk::remove_surplus() {
  if (!has_deaths_left_to_find()) return;
  // Otherwise a small owner's every change would cost a reading of its large neighbour.
  if (reading_.table.ids == nldev::Table::Ids::kernels) {
    ask_for_objects_of(small_owners());
    if (held() == count_) return;
  }
  deaths_.everywhere();
}

// The surplus may also be objects that were made after the count, which a new one tells.
bool IdWalk::has_deaths_left_to_find() {
  Ids fresh;
  reading_.walk.with_ledger([&](const Ledger& ledger) {
    for (const Ledger::Record& record : ledger.fresh()) fresh.push_back(record.id);
  });
  const std::uint64_t before = held();
  if (before - count_ > fresh.size()) return true;
  const std::uint64_t count = reading_.count_again().value_or(count_);
  // An object that existed both before and after a count was part of that count.
  const std::uint64_t lasting = before > count ? before - asker_.count_gone(fresh) : before;
  births_.probe_again();
  return lasting > count;
}

// An object can be counted and be gone before it is asked for, or lie beyond a gap in the ids.
bool IdWalk::make_up_shortfall() {
  const bool is_tolerable = may_fall_short_ && count_ - held() <= count_ / kChurnTolerance;
  const std::optional<std::uint64_t> least = least_of_changing_counts(is_tolerable);
  if (least && is_tolerable) return accept_shortfall();
  // The count also falls when objects that this walk has seen are freed, so check those.
  if (least && *least <= held()) {
    const Ids seen = reading_.walk.with_ledger(std::mem_fn(&Ledger::seen_ids));
    if (held() - asker_.count_gone(seen) >= *least) return true;
  }
  deaths_.everywhere();
  births_.search(count_);
  asker_.ask_again_for_those_without_port();
  return held() >= count_ || (least && *least <= held() && accept_shortfall());
}

// Absent if the summary's count has not changed, or cannot be read.
std::optional<std::uint64_t> IdWalk::least_of_changing_counts(bool is_any_change_enough) const {
  std::optional<std::uint64_t> least;
  for (int recount = 0; recount < kRecounts; ++recount) {
    const auto count = reading_.count_again();
    if (!count) break;
    if (*count != count_) least = std::min(least.value_or(*count), *count);
    if (least && (is_any_change_enough || *least <= held())) break;
  }
  return least;
}

}  // namespace rdma
