#include "exporter/scrape/fault_log.hpp"

#include <set>

namespace rdma {
namespace {

constexpr std::chrono::hours kQuietPeriod{1};
constexpr std::size_t kMaxCausesInPeriod = 16;

}  // namespace

bool FaultLog::is_new(const Error& fault, bool is_counted, Time now) {
  const std::lock_guard lock(mutex_);
  if (is_counted) ++counts_[fault.reason];
  std::erase_if(logged_, [&](const auto& entry) { return now - entry.second > kQuietPeriod; });
  return logged_.size() < kMaxCausesInPeriod && logged_.try_emplace(fault.message, now).second;
}

void FaultLog::record(std::span<const Error> faults, const std::string& device, Time now) {
  if (faults.empty() && awaits_recovery_.exchange(false)) {
    log_(LogLevel::info, "collection recovered",
         {{"collector", std::string(collector_)}, {"device", device}});
  }
  std::set<Reason> reasons;
  for (const Error& fault : faults) {
    const bool warns = is_new(fault, reasons.insert(fault.reason).second, now);
    if (warns) awaits_recovery_ = true;
    log_(warns ? LogLevel::warn : LogLevel::debug, "collection failed",
         {{"collector", std::string(collector_)},
          {"device", device},
          {"reason", std::string(name_of(fault.reason))},
          {"error", fault.message}});
  }
}

ErrorCounts FaultLog::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace rdma
