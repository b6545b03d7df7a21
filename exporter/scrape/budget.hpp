#pragma once

#include <algorithm>

#include "host/host.hpp"

namespace rdma {

// Lets a collector that takes more than a second run for only a tenth of the time.
class WorkBudget {
 public:
  static constexpr Duration kHang = std::chrono::seconds(5);

  // `longest_step` is the longest wait for one answer from the kernel.
  void charge(Time began, Duration work, Duration longest_step, bool is_next_run_cheap = false) {
    // A single hang is not charged, so that recovery is quick. Two hangs in a row mean a slow
    // adapter, so charge the second, up to a cap.
    const bool hung = longest_step > kHang;
    Duration cost = work;
    if (hung) cost -= longest_step - (hung_ ? std::min(longest_step, kMaxHangCharge) : Duration());
    hung_ = hung;
    rest_until_ = Time::min();
    if (cost <= kFreeWork) return;
    owed_until_ = std::max(owed_until_, began) + work + rest_after(cost);
    // Resting would hold back cheap runs for nothing, so two costly ones are allowed first.
    rest_until_ = owed_until_ - (is_next_run_cheap ? kRunsBeforeARest * 10 * cost : Duration());
  }

  static Duration rest_after(Duration cost) { return cost > kFreeWork ? 9 * cost : Duration(); }

  bool allows_run(Time now) const { return now >= rest_until_; }

 private:
  static constexpr Duration kFreeWork = std::chrono::seconds(1);
  static constexpr Duration kMaxHangCharge = std::chrono::minutes(1);

  static constexpr int kRunsBeforeARest = 2;

  Time owed_until_ = Time::min();
  Time rest_until_ = Time::min();
  bool hung_ = false;
};

}  // namespace rdma
