#pragma once

#include "collectors/objects/table_reading.hpp"

namespace rdma {

enum class QpChange { none, possible, failure };

// Tells, without a firmware command, whether a device's QPs may have changed since the last call.
// The use counts of CQs move when a QP comes or goes, and the fatal counters when one fails.
class QpSigns {
 public:
  // Call it before the QPs are read, so that a change during the reading shows the next time.
  QpChange compare(const TableReading& reading);

 private:
  using CqUsers = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

  static std::optional<CqUsers> read_cq_users(const TableReading& reading);

  std::map<Fatality, double> failures_;
  double flushes_ = 0;
  std::optional<CqUsers> cq_users_;
  std::optional<std::uint64_t> count_;
};

}  // namespace rdma
