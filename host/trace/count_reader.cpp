#include "host/trace/count_reader.hpp"

#include <array>
#include <cstring>

#include "base/addresses.hpp"
#include "host/trace/arguments.hpp"

namespace rdma {
namespace {

std::string cgroup_text_of(const trace_place& place) {
  constexpr std::array<const char*, TRACE_HIERARCHIES> kStarts = {
      "0::", "1:memory:", "2:freezer:", "3:rdma:"};
  std::string text;
  for (std::size_t hierarchy = 0; hierarchy < kStarts.size(); ++hierarchy) {
    if (place.levels[hierarchy] == 0) continue;
    text += kStarts[hierarchy];
    for (auto level = std::min<__u32>(place.levels[hierarchy], TRACE_CGROUP_LEVELS); level-- > 0;) {
      const char* const name = place.names[hierarchy][level];
      text.append("/").append(name, ::strnlen(name, TRACE_CGROUP_NAME_BYTES));
    }
    text += '\n';
  }
  return text.empty() ? "0::/\n" : text;
}

std::uint64_t milliseconds_since_epoch(__u64 monotonic_nanoseconds) {
  const Duration age = Clock::now() - Time(std::chrono::nanoseconds(monotonic_nanoseconds));
  return static_cast<std::uint64_t>((std::chrono::system_clock::now() - age).time_since_epoch() /
                                    std::chrono::milliseconds(1));
}

}  // namespace

// A count is removed only once it has been idle, since a program may be about to add to a busy one.
// One whose place did not fit goes too, so that its next event describes the place again.
template <typename Value, typename Report>
Result<void> CountReader::read_growth(Counts<Value>& counts, const Report& report) {
  std::vector<std::pair<trace_count_key, Value>> all;
  auto read =
      counts.map.each([&](const auto& key, const Value& value) { all.emplace_back(key, value); });
  for (auto& [key, value] : all) {
    const std::string bytes(reinterpret_cast<const char*>(&key), sizeof key);
    const Value before = counts.last[bytes];
    if (value.count > 0 && (value.count == before.count || !places_.find(key.place))) {
      value = counts.map.take(key).value_or(value);
      counts.last.erase(bytes);
    } else {
      counts.last[bytes] = value;
      used_places_.insert(key.place);
    }
    if (value.count > before.count) report(key, before, value);
  }
  return read;
}

TraceDigest::Caller CountReader::caller_of(const trace_count_key& key, TraceDigest& digest) {
  const auto [found, is_new] = place_indexes_.try_emplace(key.place, digest.places.size());
  if (is_new) {
    const auto place = places_.find(key.place);
    digest.places.push_back(place ? cgroup_text_of(*place) : "");
  }
  return {found->second, {key.comm, ::strnlen(key.comm, sizeof key.comm)}, key.device};
}

TraceDigest::Failures CountReader::failure_of(const trace_count_key& key, const trace_call& call,
                                              TraceDigest& digest) {
  return {caller_of(key, digest),
          key.what,
          key.error,
          1,
          milliseconds_since_epoch(call.time),
          call.pid,
          call.uid,
          call.note,
          {call.device, ::strnlen(call.device, sizeof call.device)},
          arguments_of(key.what, call.request)};
}

// Gives whether the process has had a failure within the time to go on.
bool CountReader::add_failures_of(const trace_suspect& suspect, __u64 now, TraceDigest& digest) {
  const auto time_to_go_on = static_cast<std::uint64_t>(kTimeToGoOn.count());
  const bool has_ended = suspect.end_time != 0;
  const auto milliseconds_since = [end = has_ended ? suspect.end_time : now](__u64 time) {
    return (end - std::min(end, time)) / 1'000'000;
  };
  bool is_recent = false;
  for (const trace_open_failure& open : suspect.failures) {
    is_recent = is_recent || milliseconds_since(open.last.time) < time_to_go_on;
    if (open.thread == 0) continue;
    used_places_.insert(open.key.place);
    if (!has_ended && milliseconds_since(open.first_time) < time_to_go_on) continue;
    // Only an end that follows at once can still be laid to a failure that was passed.
    const bool is_passed = open.is_passed != 0;
    if (is_passed && (!has_ended || milliseconds_since(open.last.time) >= time_to_go_on)) continue;
    digest.open_failures.push_back(
        {failure_of(open.key, open.last, digest), open.is_at_limit != 0 && !is_passed,
         milliseconds_since(is_passed ? open.last.time : open.first_time),
         milliseconds_since(open.last.time)});
    if (has_ended)
      digest.open_failures.back().wait_status = static_cast<std::uint32_t>(suspect.wait_status);
  }
  return is_recent;
}

// A process is dropped once it has ended, or has had no failure for the time to go on.
Result<void> CountReader::add_open_failures(TraceDigest& digest) {
  const auto now =
      static_cast<__u64>(Clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  std::vector<__u64> settled;
  auto read = suspects_.each([&](__u64 process, const trace_suspect& suspect) {
    if (!add_failures_of(suspect, now, digest) || suspect.end_time != 0) settled.push_back(process);
  });
  for (const __u64 process : settled) suspects_.erase(process);
  return read;
}

Result<void> CountReader::add_incidents(TraceDigest& digest) {
  const auto now =
      static_cast<__u64>(Clock::now().time_since_epoch() / std::chrono::nanoseconds(1));
  const auto milliseconds_since = [now](__u64 time) {
    return (now - std::min(now, time)) / 1'000'000;
  };
  const auto text_of = [](const trace_address& address) {
    return socket_address_text(
        {reinterpret_cast<const char*>(address.bytes), sizeof address.bytes});
  };
  return incidents_.take_each([&](const trace_incident_key& key, const trace_incident& count) {
    trace_count_key caller{.place = key.actor.place, .device = key.device};
    std::ranges::copy(key.actor.comm, caller.comm);
    used_places_.insert(caller.place);
    digest.incidents.push_back({caller_of(caller, digest), key.actor.pid, key.source, key.event,
                                static_cast<std::uint32_t>(key.status), key.number,
                                text_of(key.peer), text_of(count.local),
                                std::max<std::uint64_t>(count.count, 1),
                                milliseconds_since(count.first_time),
                                milliseconds_since(std::max(count.first_time, count.last_time))});
  });
}

Result<void> CountReader::add_peers(TraceDigest& digest) const {
  std::map<std::tuple<__u32, __u32, std::string, std::optional<__u32>>, std::vector<std::uint32_t>>
      groups;
  auto read = peers_.take_each([&](const trace_qp& qp, const trace_peer& peer) {
    const bool has_gid = std::ranges::any_of(peer.gid, [](__u8 byte) { return byte != 0; });
    groups[{qp.device, peer.pid,
            has_gid ? address_of_gid(peer.gid) : "lid " + std::to_string(peer.lid),
            has_gid ? std::optional<__u32>(peer.gid_index) : std::nullopt}]
        .push_back(qp.number);
  });
  for (auto& [key, numbers] : groups) {
    const auto& [device, pid, peer, gid_index] = key;
    digest.connected.push_back({device, pid, peer, gid_index, std::move(numbers)});
  }
  return read;
}

// A place is written just before its first count, so it is dropped only if it stays without one.
Result<void> CountReader::drop_unused_places() {
  std::set<__u64> unused;
  auto read = places_.each([&](__u64 id, const trace_place&) {
    if (!used_places_.contains(id)) unused.insert(id);
  });
  for (const __u64 id : std::exchange(unused_places_, unused)) {
    if (unused.contains(id)) places_.erase(id);
  }
  return read;
}

Result<void> CountReader::add_to(TraceDigest& digest) {
  place_indexes_.clear();
  used_places_.clear();
  const auto add_creations = [&](const trace_count_key& key, const trace_creations& before,
                                 const trace_creations& now) {
    digest.creations.push_back({caller_of(key, digest), key.what, now.count - before.count,
                                now.nanoseconds - before.nanoseconds});
    for (std::size_t at = 0; now.nanoseconds > 0 && at < TRACE_BUCKETS; ++at) {
      digest.creations.back().buckets.push_back(now.buckets[at] - before.buckets[at]);
    }
  };
  const auto add_failures = [&](const trace_count_key& key, const trace_failures& before,
                                const trace_failures& now) {
    digest.failures.push_back(failure_of(key, now.last, digest));
    digest.failures.back().count = now.count - before.count;
  };
  auto read = read_growth(creations_, add_creations);
  // Before the counts, so that each of these is counted by the same digest at the latest.
  if (read) read = add_open_failures(digest);
  if (read) read = read_growth(failures_, add_failures);
  if (read) read = add_incidents(digest);
  if (read) read = add_peers(digest);
  return read ? drop_unused_places() : read;
}

}  // namespace rdma
