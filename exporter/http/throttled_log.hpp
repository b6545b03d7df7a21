#pragma once

#include <future>
#include <map>
#include <mutex>

#include "base/time.hpp"
#include "exporter/log.hpp"

namespace rdma {

// For what clients can cause. Logs each message at most once a minute, with how often it has
// occurred since the start. The caller never waits for the log to be written. Thread-safe.
class ThrottledLog {
 public:
  explicit ThrottledLog(Log log) : log_(std::move(log)) {}

  // `message` and the names of the fields must be literals.
  void note(LogLevel level, std::string_view message, LogFields fields, Time now = Clock::now());

 private:
  struct Entry {
    std::size_t occurrences = 0;
    Time quiet_until;
    std::future<void> writing;
  };

  const Log log_;
  std::mutex mutex_;
  std::map<std::string_view, Entry> entries_;
};

}  // namespace rdma
