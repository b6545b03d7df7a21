#include "collectors/objects/birth_probe.hpp"

namespace rdma {
namespace {

constexpr std::uint64_t kLeastReach = 512;
constexpr std::uint64_t kMaxProbes = 8;  // for each object in the table
constexpr std::size_t kMaxVacated = 1024;
// Numbers 0 and 1 are those of each port's own QPs.
constexpr std::uint32_t kLastReservedQp = 1;

bool comes_after(std::uint32_t id, std::uint32_t other) {
  return static_cast<std::int32_t>(id - other) > 0;
}

// Ids wrap around, so the newest is the one before the longest run of unused ids.
std::optional<std::uint32_t> newest_of(const std::deque<Ledger::Record>& records,
                                       std::uint32_t max_id) {
  if (records.empty() || records.front().id > max_id) return std::nullopt;
  std::uint32_t newest = records.front().id;
  std::uint32_t before = newest;
  std::uint32_t longest = 0;
  for (const Ledger::Record& record : records) {
    if (record.id > max_id) break;
    if (record.id - before > longest)
      std::tie(longest, newest) = std::pair(record.id - before, before);
    before = record.id;
  }
  return max_id - before + records.front().id >= longest ? before : newest;
}

}  // namespace

void ExpectedIds::start_again(const Ledger& ledger, std::uint32_t max_id) {
  const auto fresh = newest_of(ledger.fresh(), max_id);
  newest = certain = fresh ? *fresh : newest_of(ledger.records(), max_id).value_or(0);
}

std::uint32_t BirthProbe::follow(std::uint32_t last, std::uint64_t max_gap, std::uint64_t enough) {
  const std::uint32_t end = reuses_ids() ? reading_.table.max_id : last - 1;
  const std::uint64_t max_probes =
      max_gap + kMaxProbes * reading_.count().value_or(reading_.seen());
  for (std::uint64_t gap = 0, probes = 0; gap < max_gap && probes < max_probes;) {
    const Ids ids = reading_.walk.with_ledger([&](const Ledger& ledger) {
      return ledger.held() < enough ? ledger.next_vacant(last, end, kIdsAtOnce) : Ids();
    });
    if (ids.empty() || asker_.has_given_up()) break;
    const IdAsker::Answers answers = asker_.ask(ids);
    probes += ids.size();
    gap += ids.size();
    if (answers.gone.size() == ids.size()) continue;
    longest_gap_ = std::max(longest_gap_, std::exchange(gap, 0));
    if (!answers.found.empty() &&
        (reuses_ids() || comes_after(answers.found.back(), expected_.newest))) {
      expected_.newest = answers.found.back();
    }
  }
  return last;
}

std::uint32_t BirthProbe::highest_id() {
  return reading_.walk.with_ledger([&](const Ledger& ledger) {
    std::uint32_t highest = kLastReservedQp;
    for (const auto* records : {&ledger.records(), &ledger.fresh()}) {
      const auto last = std::find_if(records->rbegin(), records->rend(), [&](const auto& record) {
        return record.id <= reading_.table.max_id;
      });
      if (last != records->rend()) highest = std::max(highest, last->id);
    }
    return highest;
  });
}

void BirthProbe::probe(const Ids& traced) {
  const std::uint64_t reach = std::max(kLeastReach, expected_.reach);
  follow(expected_.newest, reach);
  const std::uint32_t newest = expected_.newest;
  for (const std::uint32_t id : asker_.ask(traced).found) {
    if (id <= reading_.table.max_id && comes_after(id, expected_.newest)) expected_.newest = id;
  }
  if (expected_.newest != newest) follow(expected_.newest, kLeastReach);
  if (!reuses_ids()) return;
  if (const std::uint32_t highest = highest_id(); highest > expected_.newest) {
    follow(highest, kLeastReach);
  }
  asker_.ask(expected_.vacated);
}

void BirthProbe::probe_upwards(std::optional<std::uint32_t> end_of_head, std::uint64_t count) {
  const std::uint32_t highest = highest_id();
  probed_up_to_ = follow(highest, kLeastReach, count);
  // Once the ids have wrapped, the newest follow the head.
  std::uint64_t gap = 0;
  for (std::uint32_t last = end_of_head.value_or(highest); last < highest && gap < kLeastReach;) {
    const auto end =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(last + kIdsAtOnce, highest));
    const Ids ids = reading_.walk.with_ledger([&](const Ledger& ledger) {
      return ledger.held() < count ? ledger.next_vacant(last, end, kIdsAtOnce) : Ids();
    });
    gap = asker_.ask(ids).found.empty() ? gap + kIdsAtOnce : 0;
  }
}

void BirthProbe::probe_again() { follow(expected_.newest, kIdsAtOnce); }

// After twice as many misses as there are objects, a dump is cheaper.
void BirthProbe::search(std::uint64_t count) {
  const std::uint32_t newest = expected_.newest;
  follow(probed_up_to_.value_or(reuses_ids() ? highest_id() : newest), 2 * count, count);
  if (!probed_up_to_ && !reuses_ids() && expected_.certain != newest)
    follow(expected_.certain, 2 * count, count);
}

bool BirthProbe::fill_holes(std::uint64_t count) {
  const std::uint32_t highest = highest_id();
  if (highest > 3 * count + kMaxVacated) return false;
  for (std::uint32_t last = kLastReservedQp; last != highest && !asker_.has_given_up();) {
    const Ids found = asker_
                          .ask(reading_.walk.with_ledger([&](const Ledger& ledger) {
                            return ledger.next_vacant(last, highest, kIdsAtOnce);
                          }))
                          .found;
    if (!found.empty()) expected_.newest = found.back();
  }
  return true;
}

void BirthProbe::remember(bool has_added_up_at_once) {
  if (has_added_up_at_once) expected_.certain = expected_.newest;
  expected_.reach =
      std::min(std::max(expected_.reach / 2, 2 * longest_gap_), reading_.count().value_or(0));
  if (!reuses_ids()) return;
  Ids& vacated = expected_.vacated;
  reading_.walk.with_ledger([&](const Ledger& ledger) {
    std::erase_if(vacated, [&](std::uint32_t id) { return ledger.has_seen(id); });
    for (const std::uint32_t position : ledger.gone()) {
      if (vacated.size() < 2 * kMaxVacated) vacated.push_back(ledger.records()[position].id);
    }
  });
  if (vacated.size() > kMaxVacated) vacated.erase(vacated.begin(), vacated.end() - kMaxVacated);
}

}  // namespace rdma
