#pragma once

#include <algorithm>

#include "base/time.hpp"
#include "model/ledger.hpp"

namespace rdma {

// Goes round a table's ids, a slice in each walk, so that a lap takes no longer than its period.
class Sweep {
 public:
  struct Slice {
    std::size_t begin = 0;  // positions in the ledger
    std::size_t end = 0;
  };

  // The whole table has just been read.
  void start_again(Time now) {
    lap_began_ = swept_at_ = now;
    next_id_ = 0;
  }

  Slice next_slice(const Ledger& ledger, Time now, Duration period, std::size_t least) {
    const std::size_t size = ledger.records().size();
    const Duration passed = now - swept_at_;
    const Duration left = lap_began_ + period - swept_at_;
    Slice slice{passed < period ? ledger.position_of(next_id_) : 0, size};
    if (passed < left) {
      const double due = static_cast<double>(size - slice.begin) * (Seconds(passed) / left);
      slice.end = std::min(size, slice.begin + std::max(least, static_cast<std::size_t>(due) + 1));
    }
    if (slice.end == size) {
      start_again(now);
    } else {
      swept_at_ = now;
      next_id_ = ledger.records()[slice.end].id;
    }
    return slice;
  }

 private:
  Time lap_began_;
  Time swept_at_;
  std::uint32_t next_id_ = 0;
};

}  // namespace rdma
