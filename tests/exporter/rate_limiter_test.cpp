#include "exporter/http/rate_limiter.hpp"

#include "tests/support/catch.hpp"

namespace rdma {
namespace {

TEST_CASE("The rate limiter regains one token in each interval, up to the burst") {
  const RateLimiter limiter(RateLimit{.burst = 3, .interval = Seconds(8)});
  const auto admitted_at = [&](int second) {
    int count = 0;
    while (limiter.admit(Time(std::chrono::seconds(second)))) ++count;
    return count;
  };
  CHECK(admitted_at(1) == 3);
  CHECK(admitted_at(5) == 0);
  CHECK(admitted_at(9) == 1);
  CHECK(admitted_at(2) == 0);
  CHECK(admitted_at(17) == 1);
  CHECK(admitted_at(1000) == 3);
}

}  // namespace
}  // namespace rdma
