#include "collectors/objects/change_reader.hpp"

#include "collectors/objects/death_search.hpp"
#include "collectors/processes/proc_reader.hpp"

namespace rdma {
namespace {

// A QP without a port can be replaced by another such QP, which only a dump shows.
constexpr int kSweepsBetweenDumps = 12;

bool is_of(const TableReading& reading, const nldev::Table& table) {
  return &reading.table == &table;
}

Duration sweep_period(const TableReading& reading) {
  const SweepPeriods& periods = reading.context.settings.sweeps;
  return is_of(reading, nldev::kMrTable) ? periods.mrs : periods.states;
}

bool can_read_by_change(const TableReading& reading) {
  const Settings& settings = reading.context.settings;
  const std::uint64_t count = reading.count().value_or(0);
  return sweep_period(reading) > Duration() && count > settings.max_dumped_objects &&
         count <= settings.max_objects;
}

}  // namespace

// One walk by id. Its functions give false if only a dump can make the count add up.
class ChangeReader::Attempt {
 public:
  Attempt(ChangeReader& reader, const TableReading& reading, bool is_in_step)
      : reader_(reader), reading_(reading), is_in_step_(is_in_step) {}

  bool read_changes(const Ids& traced) {
    const auto census = reading_.census();
    for (const OwnerId& process : census->processes) {
      if (!reading_.context.proc.is_running(process)) exited_.insert(process);
    }
    asker_.ask(reading_.walk.with_ledger([](const Ledger& ledger) { return ledger.missed(); }));
    births_.probe(traced);
    // A child may keep what an exited process held.
    recheck({.owners = exited_});
    deaths_.among_the_young(newest_before_);
    deaths_.at_the_ends_of(census->spans);
    if (is_of(reading_, nldev::kMrTable)) recheck(reader_.witnesses_.hear(reading_));
    // One old object that has gone unexpectedly is seldom the only one.
    if (deaths_.in_slice(next_slice()) > 0) deaths_.everywhere();
    return finish();
  }

  // A dump of QPs is quadratic like any other, and by id they take linear time.
  bool read_all_qps() {
    Host& host = reading_.context.host;
    const auto head = nldev::dump_resources(
        host, reading_.device(), reading_.table,
        [&](const nldev::Resource& qp) { reading_.take(qp, host.now()); }, [] { return false; });
    if (!head) return false;
    deaths_.everywhere();
    reading_.walk.with_ledger([&](const Ledger& ledger) {
      reader_.frontier_.start_again(ledger, reading_.table.max_id);
    });
    Ids of_ports;
    for (const std::uint32_t port : reading_.context.device.ports) {
      of_ports.insert(of_ports.end(), {nldev::qp_id(0, port), nldev::qp_id(1, port)});
    }
    births_.probe(of_ports);
    return finish();
  }

 private:
  std::uint64_t held() { return reading_.walk.with_ledger(std::mem_fn(&Ledger::held)); }

  Sweep::Slice next_slice() {
    const Duration period = sweep_period(reading_);
    const Time now = reading_.context.host.now();
    return reading_.walk.with_ledger(
        [&](const Ledger& ledger) { return reader_.sweep_.next_slice(ledger, now, period); });
  }

  void recheck(const Witnesses::Suspects& suspects) {
    if (suspects.owners.empty() && suspects.pds.empty()) return;
    deaths_.everywhere([&](const ObjectTable& table, const Ledger::Record& record) {
      const auto pd = table.pd_of(record);
      return suspects.owners.contains(table.owner_of(record)) || (pd && suspects.pds.contains(*pd));
    });
  }

  bool finish() {
    asker_.ask_again_for_those_without_port();
    const bool adds_up_at_once = held() == count_;
    const bool adds_up = adds_up_at_once || make_add_up();
    asker_.ask_again_for_those_without_port();
    births_.remember(adds_up_at_once);
    std::uint64_t& short_walks_left = reader_.hints_.short_walks_left;
    short_walks_left = fell_short_ ? short_walks_left - 1 : count_ / kObjectsForAShortWalk;
    return adds_up && !asker_.has_given_up();
  }

  bool make_add_up() {
    // Births that have not been found hide as many deaths, so no search for old ones stops early.
    if (reading_.table.ids == nldev::Table::Ids::drivers && !births_.fill_holes(count_)) {
      deaths_.everywhere();
    }
    if (held() > count_ && has_deaths_left_to_find()) deaths_.everywhere();
    if (held() >= count_ || asker_.has_given_up() || is_short_through_churn()) return true;
    deaths_.everywhere();
    births_.search(count_);
    asker_.ask_again_for_those_without_port();
    return held() >= count_ || has_shrunk_since_the_count();
  }

  // The surplus may also be objects that were made after the count, which a new one tells.
  bool has_deaths_left_to_find() {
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

  // An object can be counted, and be gone before it is asked for.
  bool is_short_through_churn() {
    const std::uint64_t found = held();
    if (count_ - found > count_ / kChurnTolerance) return false;
    bool has_changed = false;
    for (int recount = 0; recount < kRecounts; ++recount) {
      const std::optional<std::uint64_t> count = reading_.count_again();
      if (count == found) return true;
      has_changed = has_changed || count.value_or(count_) != count_;
      if (has_changed && reader_.hints_.short_walks_left > 1) break;
    }
    return has_changed && try_to_fall_short();
  }

  bool has_shrunk_since_the_count() {
    return reading_.count_again().value_or(count_) <= held() && try_to_fall_short();
  }

  bool try_to_fall_short() {
    fell_short_ = reader_.hints_.short_walks_left > 0;
    return fell_short_;
  }

  // A record that was loaded from the state file has no traits.
  bool trusts(const ObjectTable& table, const Ledger::Record& record) const {
    return is_in_step_ && !table.traits_of(record).port &&
           !exited_.contains(table.owner_of(record));
  }

  ChangeReader& reader_;
  const TableReading& reading_;
  const bool is_in_step_;
  const std::uint64_t count_ = *reading_.count();
  const std::uint32_t newest_before_ = reader_.frontier_.newest;
  IdAsker asker_{reading_, std::bind_front(&Attempt::trusts, this)};
  BirthProbe births_{reading_, asker_, reader_.frontier_};
  DeathSearch deaths_{reading_, asker_};
  std::set<OwnerId> exited_;
  bool fell_short_ = false;
};

bool ChangeReader::is_dump_due(const TableReading& reading) const {
  const Duration since = reading.context.host.now() - read_whole_at_;
  return is_of(reading, nldev::kQpTable) && reading.census()->has_objects_without_port &&
         since / kSweepsBetweenDumps >= sweep_period(reading);
}

Result<WalkOutcome> ChangeReader::read(const TableReading& reading, const Ids& traced) {
  const bool was_in_step = std::exchange(is_in_step_, false);
  has_read_large_table_ = can_read_by_change(reading);
  if (!has_read_large_table_) return read_whole_table(reading, hints_);

  const Time began = reading.context.host.now();
  if (was_in_step && !is_dump_due(reading) && Attempt(*this, reading, true).read_changes(traced)) {
    witnesses_.weigh(reading);
    return WalkOutcome{WalkEnd::Unseen::are_unchanged};
  }
  Result<WalkOutcome> outcome = WalkOutcome{WalkEnd::Unseen::are_gone};
  if (!was_in_step && !is_of(reading, nldev::kQpTable)) {
    outcome = read_whole_table(reading, hints_);
  } else if (was_in_step || !Attempt(*this, reading, false).read_all_qps()) {
    reading.walk.start_again();
    outcome = dump_whole_table(reading, hints_);
  }
  reading.walk.with_ledger(
      [&](const Ledger& ledger) { frontier_.start_again(ledger, reading.table.max_id); });
  witnesses_ = {};
  sweep_.start_again(began);
  read_whole_at_ = began;
  return outcome;
}

void ChangeReader::note_finished(const TableReading& reading) {
  is_in_step_ = has_read_large_table_;
  if (is_in_step_ && is_of(reading, nldev::kMrTable)) witnesses_.remember(reading);
}

}  // namespace rdma
