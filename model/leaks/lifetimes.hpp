#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace rdma {

// Objects that are created together usually share one fate, so many count as less than their
// number.
inline double weight_of_batch(double objects) { return std::sqrt(objects); }

// How long the objects that one owner has freed had lived: a histogram of fixed size, in seconds.
class Lifetimes {
 public:
  static constexpr std::size_t kSteps = 76;  // the last begins at a year

  static double age_of_step(std::size_t step) { return std::exp2(static_cast<double>(step) / 3); }

  // `began` is when the owner's first objects were seen.
  explicit Lifetimes(std::uint32_t began) : began_(began) {}

  // Objects that were first seen together, and were last seen together.
  void add(std::uint32_t first_seen, std::uint32_t last_seen, double objects, double window);
  // Old frees count less and less, so that a leak is found in a process that has changed its ways.
  void fade(std::uint32_t now, double window);
  // For each step, the weight of the frees at that age or later.
  std::array<double, kSteps> at_or_after() const;
  // How many of its start-up objects the owner has freed in all, and lately in a second.
  double drained() const { return drained_; }
  double drain_rate(double window) const;

  template <typename Archive>
  friend void transfer(Archive& archive, Lifetimes& lifetimes) {
    archive(lifetimes.faded_at_, lifetimes.pool_born_, lifetimes.pool_freed_);
    archive(lifetimes.began_, lifetimes.drained_, lifetimes.drained_lately_, lifetimes.drained_at_);
    for (std::uint32_t& weight : lifetimes.weights_) archive(weight);
  }

 private:
  std::array<std::uint32_t, kSteps> weights_{};  // in thousandths
  std::uint32_t faded_at_ = 0;
  // The last pool that was released. One such release does not show what the owner normally does.
  std::uint32_t pool_born_ = 0;
  std::uint32_t pool_freed_ = 0;
  // Nor do the objects from start-up, which may drain for hours. They are counted apart.
  std::uint32_t began_;
  std::uint32_t drained_ = 0;
  std::uint32_t drained_lately_ = 0;  // in thousandths
  std::uint32_t drained_at_ = 0;
};

}  // namespace rdma
