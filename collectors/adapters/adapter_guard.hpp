#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "host/host.hpp"

namespace rdma {

// A call in which the driver gave up on the firmware, or may have.
struct CommandTimeout {
  std::uint64_t seconds = 0;  // when, on the monotonic clock
  unsigned slots = 1;
  // Set if the call succeeded, and may only have been slow. The record then holds back only that
  // collector, until its next good run.
  std::string doubted_by;

  bool operator==(const CommandTimeout&) const = default;

  template <typename Archive>
  friend void transfer(Archive& archive, CommandTimeout& timeout) {
    archive(timeout.seconds, timeout.slots, timeout.doubted_by);
  }
};
using CommandTimeouts = std::vector<CommandTimeout>;

// Decides whether one PCI function may be asked. mlx5 has 31 command slots, and loses one with each
// command that times out; without them no program can use the adapter. Thread-safe.
class AdapterGuard {
 public:
  // The driver reports a timeout as EINVAL or not at all, so only the time taken shows one. It
  // waits this long beyond the firmware's own figure.
  static constexpr Duration kShortestTimeout = std::chrono::seconds(5);
  static constexpr unsigned kMaxSlotsOfACall = 4;
  static constexpr unsigned kMaxLostSlots = 8;

  using Call = std::list<Time>::iterator;

  explicit AdapterGuard(CommandTimeouts known = {}) : timeouts_(std::move(known)) {}

  // Waits for its turn. Fails with Reason::timed_out while the adapter is to be left alone.
  Result<Call> begin_call(Host& clock, std::string_view collector);
  void end_call(Call call, const std::optional<CommandTimeout>& timeout);
  void note_good_run(std::string_view collector);
  // A call that is overdue counts as one.
  CommandTimeouts timeouts(Time now) const;

  // `counters` names a group that the adapter used to give.
  void note_refusal(const std::string& counters, bool is_refused, Time now);
  // Then the calls that hide errors would give old values, and write to the kernel log.
  bool refuses_counters(Time now) const;

 private:
  std::optional<Error> objection(Time now, std::string_view collector) const;

  mutable std::mutex mutex_;
  std::condition_variable call_ended_;
  std::list<Time> calls_;  // when each began, the oldest first
  CommandTimeouts timeouts_;
  std::map<std::string, Time> refusals_;
};

// The guards of a host's devices. A driver that resets an adapter registers its device anew, which
// gives it another key. Thread-safe.
class AdapterGuards {
 public:
  using Timeouts = std::map<std::string, CommandTimeouts>;

  explicit AdapterGuards(const Timeouts& known);

  std::shared_ptr<AdapterGuard> of(const std::string& key);
  // Forgets the guards that nobody uses, unless they know of a timeout.
  void tidy(Time now);
  Timeouts timeouts(Time now) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<AdapterGuard>> guards_;
};

}  // namespace rdma
