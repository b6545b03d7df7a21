#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "exporter/log.hpp"
#include "model/view.hpp"

namespace rdma {

// Counts one collector's faults on one device, and logs each cause at most once an hour.
// Thread-safe. Writing the log can block, so callers must hold no lock.
class FaultLog {
 public:
  FaultLog(const Log& log, std::string_view collector) : log_(log), collector_(collector) {}

  // The faults of one run. With none, it logs that the collector has recovered.
  void record(std::span<const Error> faults, const std::string& device, Time now);
  ErrorCounts counts() const;

 private:
  // Whether the fault is worth a warning.
  bool is_new(const Error& fault, bool is_counted, Time now);

  const Log& log_;
  std::string_view collector_;
  mutable std::mutex mutex_;
  ErrorCounts counts_;
  std::map<std::string, Time> logged_;
  std::atomic<bool> awaits_recovery_ = false;
};

}  // namespace rdma
