#include "collectors/objects/witnesses.hpp"

#include "collectors/processes/proc_reader.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxPds = 256;
constexpr int kMaxFalseAlarms = 2;
constexpr Duration kDistrust = std::chrono::minutes(10);
// An MR pins whole pages, at both of its ends.
constexpr double kRoundingKibibytes = 8;

// What a walk has found so far.
struct Change {
  std::int64_t events = 0;
  std::int64_t objects = 0;
  double bytes = 0;
};
struct Changes {
  std::map<OwnerId, Change> by_owner;
  std::map<std::uint32_t, Change> by_pd;
};

Changes changes_in(ObjectTable& table) {
  Changes changes;
  const auto note = [&](const Ledger::Record& record, int objects) {
    const auto add_to = [&](Change& change) {
      change = {change.events + 1, change.objects + objects,
                change.bytes + objects * static_cast<double>(record.size)};
    };
    add_to(changes.by_owner[table.owner_of(record)]);
    if (const auto pd = table.pd_of(record)) add_to(changes.by_pd[*pd]);
  };
  const Ledger& ledger = table.ledger();
  for (const Ledger::Record& record : ledger.fresh()) note(record, 1);
  for (const std::uint32_t position : ledger.gone()) {
    const Ledger::Record& record = ledger.records()[position];
    note(record, record.misses == 0 ? -1 : 0);
  }
  for (const std::uint32_t id : ledger.missed()) {
    if (ledger.has_seen(id)) note(ledger.records()[ledger.position_of(id)], 1);
  }
  return changes;
}

std::int64_t regions_in(const Census& census, std::uint32_t pd) {
  const auto found = census.objects_by_pd.find(pd);
  return found != census.objects_by_pd.end() ? static_cast<std::int64_t>(found->second) : 0;
}

Ids fullest_pds(const Census& census) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> pds;
  for (const auto& [pd, objects] : census.objects_by_pd) pds.emplace_back(objects, pd);
  std::ranges::sort(pds, std::greater());
  Ids ids;
  for (std::size_t at = 0; at < std::min(pds.size(), kMaxPds); ++at) ids.push_back(pds[at].second);
  return ids;
}

// A PD that cannot be read is left out, and is no witness.
void read_users(const TableReading& reading, const Ids& pds,
                std::map<std::uint32_t, std::int64_t>& users) {
  std::ignore = nldev::get_resources(
      reading.context.host, reading.device(), nldev::kPdTable, pds, {},
      [&](const nldev::Resource& pd) {
        if (pd.users) users[*pd.id] = static_cast<std::int64_t>(*pd.users & UINT32_MAX);
      },
      [&](std::uint32_t pd) { users[pd] = 0; });
}

std::int64_t pinned_by(const OwnerId& process, ProcReader& proc) {
  const OwnerRef owner = proc.process_of_thread(process.pid);
  return owner && owner->pinned_bytes ? static_cast<std::int64_t>(*owner->pinned_bytes / 1024) : -1;
}

}  // namespace

bool Witnesses::Witness::speak(std::int64_t changes, Time now) {
  if (now - erred_at > kDistrust) false_alarms = 0;
  if (false_alarms < kMaxFalseAlarms) changes_when_heard = changes;
  return changes_when_heard.has_value();
}

void Witnesses::Witness::weigh(std::int64_t changes, Time now) {
  if (std::exchange(changes_when_heard, {}) != changes) return;
  ++false_alarms;
  erred_at = now;
}

Witnesses::Suspects Witnesses::hear(const TableReading& reading) {
  const auto census = reading.census();
  const Time now = reading.context.host.now();
  users_.clear();
  read_users(reading, fullest_pds(*census), users_);
  Changes changes = reading.walk.with_table(changes_in);
  Suspects suspects;
  for (auto& [owner, pinned] : pinned_) {
    const Change& found = changes.by_owner[owner];
    const auto moved = static_cast<double>(pinned_by(owner, reading.context.proc) - pinned.figure);
    const bool is_explained = std::abs(moved - found.bytes / 1024) <=
                              kRoundingKibibytes * static_cast<double>(found.events);
    if (!is_explained && pinned.speak(found.events, now)) suspects.owners.insert(owner);
  }
  for (auto& [pd, others] : other_users_) {
    const Change& found = changes.by_pd[pd];
    const bool has_fallen =
        users_.contains(pd) && users_[pd] - regions_in(*census, pd) - found.objects < others.figure;
    if (has_fallen && others.speak(found.events, now)) suspects.pds.insert(pd);
  }
  return suspects;
}

void Witnesses::weigh(const TableReading& reading) {
  const auto has_spoken = [](const auto& one) { return one.second.changes_when_heard.has_value(); };
  if (std::ranges::none_of(pinned_, has_spoken) && std::ranges::none_of(other_users_, has_spoken)) {
    return;
  }
  const Time now = reading.context.host.now();
  Changes changes = reading.walk.with_table(changes_in);
  for (auto& [owner, pinned] : pinned_) pinned.weigh(changes.by_owner[owner].events, now);
  for (auto& [pd, others] : other_users_) others.weigh(changes.by_pd[pd].events, now);
}

void Witnesses::remember(const TableReading& reading) {
  const auto census = reading.census();
  auto pinned_before = std::exchange(pinned_, {});
  for (const OwnerId& owner : census->processes) {
    (pinned_[owner] = pinned_before[owner]).figure = pinned_by(owner, reading.context.proc);
  }
  Ids unread = fullest_pds(*census);
  std::erase_if(unread, [&](std::uint32_t pd) { return users_.contains(pd); });
  read_users(reading, unread, users_);
  auto others_before = std::exchange(other_users_, {});
  for (const auto& [pd, users] : std::exchange(users_, {})) {
    (other_users_[pd] = others_before[pd]).figure = users - regions_in(*census, pd);
  }
}

}  // namespace rdma
