#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/time.hpp"
#include "host/trace/records.h"

namespace rdma {

// The samples of stacks that wait to be unwound, which is slow. A leak comes by the same path again
// and again, so such paths go first, and a short process never costs anything. Not thread-safe.
class SampleQueue {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{8} << 20U;
  static constexpr Duration kRecurs = std::chrono::seconds(1);
  // A path that has not recurred waits this long, and then only for spare time.
  static constexpr Duration kWaitOfAOneOff = std::chrono::seconds(10);

  using Sample = std::unique_ptr<trace_sample>;

  void add(const trace_sample& sample, Time now);
  // A copy of the sample that should be unwound next. Null if none is due.
  Sample next(Time now, bool has_spare_time);
  // Removes those that were taken at the same depth as this one, and that `is_done` accepts.
  void remove_like(const trace_sample& sample,
                   const std::function<bool(const trace_sample&)>& is_done);
  void keep_processes(const std::function<bool(std::uint32_t)>& is_running);

  bool holds(std::uint64_t id) const { return ids_.contains(id); }
  std::uint64_t dropped() const { return dropped_; }

 private:
  struct Group {
    std::uint32_t pid = 0;
    Time first;
    Time last;
    Time turn;  // since when it has waited
    // Each is a trace_sample without the unused end of its stack.
    std::vector<std::string> samples;

    bool recurs() const { return last - first >= kRecurs; }
  };

  void forget(const std::string& sample);
  void drop_one();

  std::map<std::uint64_t, Group> groups_;  // by depth
  std::unordered_set<std::uint64_t> ids_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace rdma
