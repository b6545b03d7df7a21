#include "collectors/objects/qp_policy.hpp"

namespace rdma {
namespace {

constexpr std::uint64_t kFewQps = 100;
// A QP without a port can be replaced by another such QP, which only a dump shows.
constexpr int kSweepsBetweenDumps = 12;

}  // namespace

bool QpPolicy::are_too_many_for_every_scrape(const TableReading& reading) {
  return reading.count().value_or(0) > kFewQps;
}

Duration QpPolicy::sweep_period(const TableReading& reading) {
  const SweepPeriods& periods = reading.context.settings.sweeps;
  const auto qps = static_cast<Duration::rep>(reading.count().value_or(0));
  return std::max(periods.states, qps * periods.least_for_a_qp);
}

std::size_t QpPolicy::usual_slice(const TableReading& reading) {
  return std::clamp<std::size_t>(reading.count().value_or(0) / 16, 64, 240);
}

std::optional<QpChange> QpPolicy::change_to_read(const TableReading& reading, bool is_large) {
  const QpChange change = signs_.compare(reading);
  has_unread_failure_ = has_unread_failure_ || change == QpChange::failure;
  if (is_dump_due(reading)) return std::nullopt;
  if (!is_large && (has_unread_failure_ || change != QpChange::none)) return std::nullopt;
  if (!has_unread_failure_) return change;
  // A server whose clients keep failing would otherwise be read whole all the time, and then rest.
  const bool may_read_all = reading.context.host.now() >= next_search_for_failures_;
  return may_read_all ? QpChange::failure : QpChange::possible;
}

void QpPolicy::note_read_whole(Time began) {
  read_whole_at_ = began;
  has_unread_failure_ = false;
}

void QpPolicy::note_searched_for_failures(const TableReading& reading, Time began) {
  has_unread_failure_ = false;
  next_search_for_failures_ = began + reading.context.settings.sweeps.states;
}

bool QpPolicy::is_dump_due(const TableReading& reading) const {
  const Duration since = reading.context.host.now() - read_whole_at_;
  return reading.layout()->has_objects_without_port &&
         since / kSweepsBetweenDumps >= reading.context.settings.sweeps.states;
}

}  // namespace rdma
