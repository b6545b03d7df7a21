#pragma once

#include "base/error.hpp"
#include "host/trace/records.h"
#include "model/trace/site.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

// What the eBPF programs have seen since the digest before, in the numbers of records.h. It is a
// Host's answer about tracing, and so part of the capture format. It holds no memory address.
struct TraceDigest {
  struct Caller {
    std::uint32_t place = 0;  // an index into `places`
    std::string comm;
    std::uint32_t device = 0;
  };
  struct Creations {
    Caller caller;
    std::uint32_t kind = 0;
    std::uint64_t count = 0;
    std::uint64_t nanoseconds = 0;
    std::vector<std::uint64_t> buckets;
  };
  struct Failures {
    Caller caller;
    std::uint32_t call = 0;
    std::uint32_t error = 0;
    std::uint64_t count = 0;
    // The rest describes the last one.
    std::uint64_t milliseconds = 0;  // since the epoch
    std::uint32_t pid = 0;
    std::uint32_t uid = 0;
    trace_note note{};
    std::string device;  // empty for librdmacm, and in version 1
    std::string arguments;
  };
  // Like failures of one thread, which has not got on with its work since the first of them.
  struct OpenFailure {
    Failures last;
    bool is_at_limit = false;
    // Both until the end of its process, or else until now.
    std::uint64_t milliseconds_since_first = 0;
    std::uint64_t milliseconds_since_last = 0;
    std::optional<std::uint32_t> wait_status;  // absent while the process runs
  };
  struct Objects {
    std::uint32_t device = 0;
    std::uint32_t kind = 0;
    std::uint64_t site = 0;  // 0 if it is not known
    std::uint32_t pid = 0;
    std::uint64_t started = 0;  // the process, in nanoseconds since boot
    std::vector<std::uint32_t> ids;
  };

  struct ConnectedQps {
    std::uint32_t device = 0;
    std::uint32_t pid = 0;
    std::string peer;
    std::optional<std::uint32_t> gid_index;
    std::vector<std::uint32_t> numbers;
  };
  struct Incidents {
    Caller caller;
    std::uint32_t pid = 0;
    std::uint32_t source = 0;
    std::uint32_t event = 0;
    std::uint32_t status = 0;  // as the bits of an int
    std::uint32_t number = 0;
    std::string peer;  // each with its port
    std::string local;
    std::uint64_t count = 0;
    std::uint64_t milliseconds_since_first = 0;
    std::uint64_t milliseconds_since_last = 0;
  };

  std::uint64_t sequence = 0;
  std::vector<TraceFeature> features;
  std::uint64_t lost_events = 0;    // since tracing began
  std::vector<std::string> places;  // each like the text of /proc/PID/cgroup
  std::vector<Creations> creations;
  std::vector<Failures> failures;
  std::vector<OpenFailure> open_failures;
  bool follows_failures = true;    // version 1 did not
  std::vector<Objects> births;     // those that nldev lists, and that still live
  std::vector<Objects> untracked;  // all that live
  std::vector<CallSite> sites;
  std::uint64_t dropped_samples = 0;  // of stacks, since tracing began
  std::vector<ConnectedQps> connected;
  std::vector<Incidents> incidents;
};

// How long an open failure is followed.
inline constexpr std::chrono::milliseconds kTimeToGoOn = std::chrono::seconds(10);

inline constexpr std::string_view kFailuresFeature = "verbs_failures";
// The feature on which births and untracked objects depend.
inline constexpr std::string_view kObjectsFeature = "objects";

std::string encode_digest(const TraceDigest& digest);
Result<TraceDigest> decode_digest(std::string_view bytes);

}  // namespace rdma
