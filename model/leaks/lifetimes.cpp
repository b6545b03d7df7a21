#include "model/leaks/lifetimes.hpp"

#include <algorithm>

#include "model/leaks/policy.hpp"

namespace rdma {
namespace {

constexpr double kUnit = 1000;

std::uint32_t plus(std::uint32_t thousandths, double amount) {
  return static_cast<std::uint32_t>(std::min(thousandths + kUnit * amount, 4e9));
}

}  // namespace

void Lifetimes::add(std::uint32_t first_seen, std::uint32_t last_seen, double objects,
                    double window) {
  const double lifetime = 1.0 * last_seen - first_seen;
  if (lifetime >= kLeakPolicy.long_life * window) {
    if (objects >= kLeakPolicy.pool_objects &&
        (pool_freed_ == 0 || 1.0 * last_seen - pool_freed_ > kLeakPolicy.between_pools * window)) {
      pool_born_ = first_seen;
      pool_freed_ = last_seen;
    }
    if (std::abs(1.0 * first_seen - pool_born_) <= kLeakPolicy.pool_set_up * window &&
        1.0 * last_seen - pool_freed_ <= kLeakPolicy.pool_release * window) {
      return;
    }
    if (1.0 * first_seen - began_ <= kLeakPolicy.first_objects * window) {
      drained_ += static_cast<std::uint32_t>(objects);
      drained_lately_ = plus(drained_lately_, objects);
      return;
    }
  }
  const auto step = static_cast<std::size_t>(3 * std::log2(std::max(lifetime, 1.0)));
  std::uint32_t& weight = weights_[std::min(step, kSteps - 1)];
  weight = plus(weight, weight_of_batch(objects));
}

void Lifetimes::fade(std::uint32_t now, double window) {
  const double since = std::max(1.0 * now - drained_at_, 0.0);
  drained_lately_ = static_cast<std::uint32_t>(
      drained_lately_ * std::exp(-since / (kLeakPolicy.memory_of_drain * window)));
  drained_at_ = now;
  const double elapsed = static_cast<double>(now) - faded_at_;
  if (elapsed < window) return;
  faded_at_ = now;
  for (std::size_t step = 0; step < kSteps; ++step) {
    const double kept =
        std::exp(-elapsed / (kLeakPolicy.memory_of_frees * std::max(window, age_of_step(step))));
    weights_[step] = static_cast<std::uint32_t>(weights_[step] * kept);
  }
}

std::array<double, Lifetimes::kSteps> Lifetimes::at_or_after() const {
  std::array<double, kSteps> sums{};
  double sum = 0;
  for (std::size_t step = kSteps; step-- > 0;) sums[step] = sum += weights_[step] / kUnit;
  return sums;
}

double Lifetimes::drain_rate(double window) const {
  return drained_lately_ / kUnit / (kLeakPolicy.memory_of_drain * window);
}

}  // namespace rdma
