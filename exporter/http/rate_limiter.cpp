#include "exporter/http/rate_limiter.hpp"

#include <algorithm>

namespace rdma {

bool RateLimiter::admit(Time now) const {
  if (!limit_) return true;
  const std::lock_guard lock(mutex_);
  // Threads read the clock before they take the lock, so times can arrive out of order.
  if (now > refilled_at_) {
    tokens_ = std::min(tokens_ + ((now - refilled_at_) / limit_->interval),
                       static_cast<double>(limit_->burst));
    refilled_at_ = now;
  }
  if (tokens_ < 1) return false;
  tokens_ -= 1;
  return true;
}

}  // namespace rdma
