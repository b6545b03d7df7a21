#include "collectors/adapters/adapter_guard.hpp"

#include <algorithm>
#include <array>

namespace rdma {
namespace {

using namespace std::chrono_literals;

// How long the adapter is left alone after a timeout, by the slots that it has lost in a day.
constexpr std::array<Duration, AdapterGuard::kMaxLostSlots> kPauses = {0s,    30s,   1min, 2min,
                                                                       10min, 30min, 2h,   12h};
// Two, so that a slow reading of QPs does not hold up the counters.
constexpr std::size_t kCallsAtOnce = 2;
// A collector that no scrape asks for any more cannot take back what it noted.
constexpr Duration kRefusalStands = 15min;

Time time_of(const CommandTimeout& timeout) { return Time(std::chrono::seconds(timeout.seconds)); }

// Of the timeouts that are certain, or with a name, of those that this collector doubts.
struct Losses {
  unsigned slots = 0;
  Time pause_ends = Time::min();
};

Losses losses_in(const CommandTimeouts& timeouts, std::string_view doubted_by, Time now) {
  Losses losses;
  std::size_t in_a_day = 0;
  for (const CommandTimeout& one : timeouts) {
    if (one.doubted_by != doubted_by) continue;
    losses.slots += one.slots;
    // One slow call says little, however slow it was.
    if (now - time_of(one) < 24h) in_a_day += doubted_by.empty() ? one.slots : 1;
    losses.pause_ends = time_of(one) + kPauses.at(std::min(in_a_day, kPauses.size() - 1));
  }
  return losses;
}

}  // namespace

std::optional<Error> AdapterGuard::objection(Time now, std::string_view collector) const {
  const Losses certain = losses_in(timeouts_, "", now);
  if (certain.slots >= kMaxLostSlots) {
    return Error{Reason::timed_out,
                 "firmware commands keep timing out, so the adapter is not asked again until its "
                 "driver resets it"};
  }
  if (now < std::max(certain.pause_ends, losses_in(timeouts_, collector, now).pause_ends)) {
    return Error{Reason::timed_out,
                 "a call to the adapter took as long as a firmware timeout, so it is left alone "
                 "for a while"};
  }
  if (!calls_.empty() && now - calls_.front() > kShortestTimeout) {
    return Error{Reason::timed_out, "an earlier call to the adapter has not returned"};
  }
  return std::nullopt;
}

Result<AdapterGuard::Call> AdapterGuard::begin_call(Host& clock, std::string_view collector) {
  std::unique_lock lock(mutex_);
  while (true) {
    const Time now = clock.now();
    if (auto error = objection(now, collector)) return fail(std::move(*error));
    // After a timeout each call is a probe, and may cost a slot.
    if (calls_.size() < (timeouts_.empty() ? kCallsAtOnce : 1)) {
      return calls_.insert(calls_.end(), now);
    }
    call_ended_.wait_for(lock, 100ms);
  }
}

void AdapterGuard::end_call(Call call, const std::optional<CommandTimeout>& timeout) {
  const std::lock_guard lock(mutex_);
  calls_.erase(call);
  if (timeout) timeouts_.push_back(*timeout);
  call_ended_.notify_one();
}

void AdapterGuard::note_good_run(std::string_view collector) {
  const std::lock_guard lock(mutex_);
  std::erase_if(timeouts_, [&](const CommandTimeout& one) { return one.doubted_by == collector; });
}

CommandTimeouts AdapterGuard::timeouts(Time now) const {
  const std::lock_guard lock(mutex_);
  CommandTimeouts all = timeouts_;
  for (const Time began : calls_) {
    if (now - began > kShortestTimeout) all.push_back({whole_seconds(now)});
  }
  return all;
}

void AdapterGuard::note_refusal(const std::string& counters, bool is_refused, Time now) {
  const std::lock_guard lock(mutex_);
  if (is_refused) {
    refusals_[counters] = now;
  } else {
    refusals_.erase(counters);
  }
}

bool AdapterGuard::refuses_counters(Time now) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(refusals_,
                             [&](auto& one) { return now - one.second < kRefusalStands; });
}

AdapterGuards::AdapterGuards(const Timeouts& known) {
  for (const auto& [key, timeouts] : known) guards_[key] = std::make_shared<AdapterGuard>(timeouts);
}

std::shared_ptr<AdapterGuard> AdapterGuards::of(const std::string& key) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<AdapterGuard>& guard = guards_[key];
  if (!guard) guard = std::make_shared<AdapterGuard>();
  return guard;
}

void AdapterGuards::tidy(Time now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(guards_, [&](const auto& one) {
    return one.second.use_count() == 1 && one.second->timeouts(now).empty();
  });
}

AdapterGuards::Timeouts AdapterGuards::timeouts(Time now) const {
  const std::lock_guard lock(mutex_);
  Timeouts all;
  for (const auto& [key, guard] : guards_) {
    if (CommandTimeouts own = guard->timeouts(now); !own.empty()) all[key] = std::move(own);
  }
  return all;
}

}  // namespace rdma
