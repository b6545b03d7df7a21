#pragma once

#include <algorithm>

#include "host/host.hpp"

namespace rdma {

// Makes long work pause for four fifths of the time. For each datagram of a dump, the kernel walks
// the table under the lock that applications need, and each QP costs a firmware command.
class Pacer {
 public:
  explicit Pacer(Host& host) : host_(host) {}

  // Call it between two steps.
  void pause() {
    const Time now = host_.now();
    if (now - began_ > kUnpaced) host_.pause(kPauseFactor * std::min(now - resumed_, kUnpaced));
    resumed_ = host_.now();
  }

 private:
  static constexpr Duration kUnpaced = std::chrono::milliseconds(250);
  static constexpr int kPauseFactor = 4;

  Host& host_;
  const Time began_ = host_.now();
  Time resumed_ = began_;
};

}  // namespace rdma
