#pragma once

#include <atomic>
#include <memory>

namespace rdma {

// Limits the requests that do something at the same time.
class RequestLimit {
  struct Leave {
    void operator()(std::atomic<std::size_t>* inside) const { --*inside; }
  };

 public:
  using Place = std::unique_ptr<std::atomic<std::size_t>, Leave>;

  // 0 is no limit.
  explicit RequestLimit(std::size_t most) : most_(most) {}

  std::size_t most() const { return most_; }
  // Null if every place is taken.
  Place enter() const {
    std::size_t inside = inside_;
    do {
      if (most_ != 0 && inside >= most_) return nullptr;
    } while (!inside_.compare_exchange_weak(inside, inside + 1));
    return Place(&inside_);
  }

 private:
  const std::size_t most_;
  mutable std::atomic<std::size_t> inside_ = 0;
};

}  // namespace rdma
