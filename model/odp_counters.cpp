#include "model/odp_counters.hpp"

#include <utility>

namespace rdma {

void OdpCounters::note(const OdpReading& reading) {
  for (const auto& [name, value] : reading.values) {
    const auto at = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
    if (at == kMaxNames) continue;
    if (at == names_.size()) names_.push_back(name);
    regions_[reading.mr].read[at] = value;
  }
}

void OdpCounters::book(ObjectTable& mrs, const ProcessTable& processes) {
  std::erase_if(regions_, [&](const auto& one) { return mrs.ledger().find(one.first) == nullptr; });
  for (auto& [id, region] : regions_) {
    const Ledger::Record& record = *mrs.ledger().find(id);
    const bool is_new = std::exchange(region.first_seen, record.first_seen) != record.first_seen;
    Totals& totals = totals_[mrs.owner_of(record)];
    for (std::size_t at = 0; at < names_.size(); ++at) {
      const std::uint64_t now = region.read[at];
      const std::uint64_t before = std::exchange(region.booked[at], now);
      // Registering an MR again can start its counters anew.
      totals[names_[at]] += is_new || now < before ? now : now - before;
    }
  }
  std::erase_if(totals_, [&](const auto& one) {
    return one.first.is_process() && !processes.is_running(one.first);
  });
}

void OdpCounters::add_processes_to(std::set<OwnerId>& processes) const {
  for (const auto& [owner, totals] : totals_) {
    if (owner.is_process()) processes.insert(owner);
  }
}

}  // namespace rdma
