#include "collectors/objects/qp_signs.hpp"

#include "collectors/counters/vendors.hpp"
#include "collectors/objects/pacer.hpp"

namespace rdma {

// Absent if the CQs are too many to dump, or cannot be read.
std::optional<QpSigns::CqUsers> QpSigns::read_cq_users(const TableReading& reading) {
  const Context& context = reading.context;
  const nldev::Summary& summary = *context.summary;
  const auto cqs = std::ranges::find(summary, nldev::kCqTable.name, &nldev::SummaryEntry::resource);
  if (cqs == summary.end() || cqs->current > context.settings.max_dumped_objects) return {};
  CqUsers users;
  Pacer pacer(context.host);
  const auto dumped = nldev::dump_resources(
      context.host, reading.device(), nldev::kCqTable,
      [&](const nldev::Resource& cq) {
        users.emplace_back(cq.id.value_or(0), cq.users.value_or(0));
      },
      [&] {
        pacer.pause();
        return true;
      });
  return dumped ? std::optional(std::move(users)) : std::nullopt;
}

QpChange QpSigns::compare(const TableReading& reading) {
  const std::optional<CqUsers> users_before = std::exchange(cq_users_, std::nullopt);
  const bool has_same_count = std::exchange(count_, reading.count()) == reading.count();
  if (reading.context.counters == nullptr) return QpChange::possible;
  std::map<Fatality, double> sums;
  for (const Counter& counter : *reading.context.counters) {
    if (const auto fatality = fatality_of(counter)) sums[*fatality] += counter.value;
  }
  if (sums.contains(Fatality::any_completion_error)) cq_users_ = read_cq_users(reading);
  // Every disconnection flushes, which is no reason to read a large table whole.
  const double flushes = std::exchange(sums[Fatality::flush], 0);
  sums[Fatality::any_completion_error] -= flushes;
  const bool has_same_flushes = std::exchange(flushes_, flushes) == flushes;
  if (std::exchange(failures_, sums) != sums) return QpChange::failure;
  const bool is_quiet =
      has_same_count && has_same_flushes && cq_users_ && cq_users_ == users_before;
  return is_quiet ? QpChange::none : QpChange::possible;
}

}  // namespace rdma
