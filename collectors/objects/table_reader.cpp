#include "collectors/objects/table_reader.hpp"

#include "collectors/objects/id_walk.hpp"

namespace rdma {
namespace {

// A sweep reads more only where it must to keep its period.
constexpr std::size_t kUsualSlice = 256;
// A long-lived object could be among those that a walk misses, so a complete walk must follow. That
// may need a dump, whose cost grows quadratically, so one short walk in a row is allowed per this
// many objects.
constexpr std::uint64_t kObjectsForAShortWalk = 10'000;

Duration sweep_period(const TableReading& reading) {
  if (reading.is_of(nldev::kQpTable)) return QpPolicy::sweep_period(reading);
  const SweepPeriods& periods = reading.context.settings.sweeps;
  return reading.is_of(nldev::kMrTable) ? periods.mrs : periods.states;
}

std::size_t usual_slice(const TableReading& reading) {
  return reading.is_of(nldev::kQpTable) ? QpPolicy::usual_slice(reading) : kUsualSlice;
}

bool is_large(const TableReading& reading, std::uint64_t objects) {
  return objects > reading.context.settings.max_dumped_objects;
}

bool has_kernels_ids(const TableReading& reading) {
  return reading.table.ids == nldev::Table::Ids::kernels;
}

Failure too_many_objects(std::size_t limit) {
  return fail(Reason::limit, "more than " + std::to_string(limit) + " objects (--limit.objects)");
}

}  // namespace

Result<WalkOutcome> TableReader::read(const TableReading& reading, const Ids& ids) {
  const bool was_in_step = std::exchange(is_in_step_, false);
  const std::size_t limit = reading.context.settings.max_objects;
  const std::uint64_t count = reading.count().value_or(0);
  if (count > limit) return too_many_objects(limit);
  was_large_ = is_large(reading, count);
  const bool is_of_qps = reading.is_of(nldev::kQpTable);
  can_read_by_change_ =
      sweep_period(reading) > Duration() &&
      (was_large_ || (is_of_qps && QpPolicy::are_too_many_for_every_scrape(reading)));
  const std::optional<QpChange> change = is_of_qps && can_read_by_change_
                                             ? qps_.change_to_read(reading, was_large_)
                                             : QpChange::possible;

  const Time began = reading.context.host.now();
  const bool tries_changes = can_read_by_change_ && was_in_step;
  if (tries_changes && change) {
    if (read_changes(reading, ids, *change)) return WalkOutcome{WalkEnd::Unseen::are_unchanged};
    reading.walk.start_again();
  }
  TableDump dump(reading);
  const bool is_by_id =
      was_large_ && !tries_changes && (has_kernels_ids(reading) || can_read_by_change_);
  auto outcome = is_by_id ? read_all_by_id(reading, dump) : dump_all(reading, dump);
  if (reading.seen() > limit) return too_many_objects(limit);
  if (!outcome) return outcome;
  last_without_port_ = dump.last_without_port();
  qps_.note_read_whole(began);
  sweep_.start_again(began);
  if (can_read_by_change_) {
    reading.walk.with_ledger(
        [&](const Ledger& ledger) { expected_.start_again(ledger, reading.table.max_id); });
  }
  return outcome;
}

void TableReader::note_complete(const TableReading& reading, bool has_fallen_short) {
  short_walks_left_ = has_fallen_short ? short_walks_left_ - 1
                                       : reading.count().value_or(0) / kObjectsForAShortWalk;
  has_walked_ = true;
}

bool TableReader::read_changes(const TableReading& reading, const Ids& ids, QpChange change) {
  const Time now = reading.context.host.now();
  const Sweep::Slice slice = reading.walk.with_ledger([&](const Ledger& ledger) {
    return sweep_.next_slice(ledger, now, sweep_period(reading), usual_slice(reading));
  });
  IdWalk walk(reading, expected_, short_walks_left_ > 0);
  if (!walk.read_changes(ids, slice, change)) return false;
  if (change == QpChange::failure) qps_.note_searched_for_failures(reading, now);
  note_complete(reading, walk.has_fallen_short());
  return true;
}

Result<WalkOutcome> TableReader::read_all_by_id(const TableReading& reading, TableDump& dump) {
  // The first datagram is cheap, and shows where the ids begin, also after they have wrapped.
  auto dumped = dump.read_while([&] { return dump.last_id() < last_without_port_; });
  if (!dumped) return fail(dumped.error());
  IdWalk walk(reading, expected_, short_walks_left_ > 0);
  const std::optional<std::uint32_t> end_of_head = dump.last_id();
  if ((!end_of_head || !walk.read_all(*end_of_head)) && reading.seen() < reading.count()) {
    dumped = dump.read_while([&] { return reading.seen() < reading.count(); });
    if (!dumped) return fail(dumped.error());
  }
  note_complete(reading, walk.has_fallen_short());
  return WalkOutcome();
}

Result<WalkOutcome> TableReader::dump_all(const TableReading& reading, TableDump& dump) {
  const std::optional<std::uint64_t> count = reading.count();
  bool is_cut_short = false;
  const auto dumped = dump.read_while([&] {
    is_cut_short = !count && has_kernels_ids(reading) && is_large(reading, reading.seen());
    return !is_cut_short;
  });
  if (!dumped) return fail(dumped.error());
  WalkOutcome outcome;
  if (is_cut_short) {
    // Without a count, a walk by id is trusted only to update an earlier, complete one.
    outcome.problem = {Reason::failed,
                       "the table is too large to dump, and the summary that would verify a walk "
                       "by id has failed"};
    if (!has_walked_ || !IdWalk(reading, expected_, false).read_all_without_count())
      return fail(*outcome.problem);
    return outcome;
  }
  if (dump.datagrams() <= 1 || (!has_kernels_ids(reading) && reading.seen() == count)) {
    outcome.unseen = WalkEnd::Unseen::are_gone;
  }
  // A dump can skip objects between two datagrams, so ask for the missing ids before dropping them.
  if (has_kernels_ids(reading)) {
    IdAsker asker(reading, [](const ObjectTable&, const Ledger::Record&) { return false; });
    DeathSearch(reading, asker).everywhere();
  }
  note_complete(reading, false);
  return outcome;
}

}  // namespace rdma
