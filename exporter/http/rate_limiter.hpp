#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "base/time.hpp"

namespace rdma {

struct RateLimit {
  std::int64_t burst = 0;
  Seconds interval{};
};

// One token bucket for all clients, as in the exporter toolkit. It starts with `burst` tokens, and
// regains one in each `interval`.
class RateLimiter {
 public:
  explicit RateLimiter(std::optional<RateLimit> limit)
      : limit_(limit), tokens_(limit ? static_cast<double>(limit->burst) : 0) {}

  bool is_enabled() const { return limit_.has_value(); }
  // Takes a token, if there is one.
  bool admit(Time now) const;

 private:
  const std::optional<RateLimit> limit_;
  mutable std::mutex mutex_;
  mutable double tokens_;
  mutable Time refilled_at_;
};

}  // namespace rdma
