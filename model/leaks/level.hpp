#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace rdma {

// How far the number of objects that one owner holds has moved lately. Unlike ages, the number is
// right even when the kernel reuses ids.
class Level {
 public:
  // The least time that the swing covers, in windows.
  static constexpr double kSpan = 0.5;

  void add(std::uint32_t now, double objects, double window) {
    if (1.0 * now - began_ >= kSpan * window) {
      before_ = current_;
      current_ = {};
      began_ = now;
    }
    const auto count = static_cast<std::uint32_t>(objects);
    current_ = {std::min(current_.least, count), std::max(current_.most, count)};
  }

  double swing() const {
    return 1.0 * std::max(current_.most, before_.most) - std::min(current_.least, before_.least);
  }

  template <typename Archive>
  friend void transfer(Archive& archive, Level& level) {
    archive(level.began_, level.current_.least, level.current_.most, level.before_.least,
            level.before_.most);
  }

 private:
  static constexpr std::uint32_t kMost = std::numeric_limits<std::uint32_t>::max();
  struct Range {
    std::uint32_t least = kMost;
    std::uint32_t most = 0;
  };

  std::uint32_t began_ = 0;
  Range current_{0, kMost};  // nothing is known of the time before the first count
  Range before_;
};

}  // namespace rdma
