#pragma once

#include <algorithm>
#include <cerrno>
#include <map>

#include "host/host.hpp"

namespace rdma {

// Spaces out reads that keep failing, since each try can write to the kernel log. Between tries it
// returns the last error.
class Backoff {
 public:
  template <typename Read>
  auto attempt(Host& host, const std::string& key, const Read& read) -> decltype(read()) {
    const auto known = failing_.find(key);
    if (known != failing_.end() && host.now() < known->second.next_try) {
      return fail(known->second.error);
    }
    auto result = read();
    // Opening a missing file never reaches the driver, so it needs no backoff.
    if (result || result.error().reason == Reason::vanished) {
      if (known != failing_.end()) failing_.erase(known);
      return result;
    }
    // Neither does a file that the exporter had no descriptor for.
    if (is_shortage(result.error()) && result.error().code != ENOMEM) return result;
    // The adapter's guard spaces out those.
    if (result.error().reason == Reason::timed_out) return result;
    Failing& failing = failing_[key];
    failing.error = result.error();
    if (++failing.failures > kFreeRetries) {
      failing.wait = std::clamp<Duration>(2 * failing.wait, kFirstWait, kLongestWait);
      failing.next_try = host.now() + failing.wait;
    }
    return result;
  }

 private:
  static constexpr unsigned kFreeRetries = 2;
  static constexpr std::chrono::seconds kFirstWait{30};
  static constexpr std::chrono::minutes kLongestWait{30};

  struct Failing {
    Error error;
    unsigned failures = 0;
    Duration wait{};
    Time next_try = Time::min();
  };
  std::map<std::string, Failing> failing_;
};

}  // namespace rdma
