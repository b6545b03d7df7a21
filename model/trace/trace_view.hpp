#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "model/owner.hpp"

// What tracing has seen, beyond the call sites of leaks and the untracked objects of holders.
namespace rdma {

inline constexpr std::string_view kPeersFeature = "peers";
inline constexpr std::string_view kCmEventsFeature = "cm_events";
inline constexpr std::string_view kPortEventsFeature = "port_events";

// One thing that tracing can do, and why it cannot if it is not attached.
struct TraceFeature {
  std::string name;
  std::string obstacle;
  std::string fix;
  bool is_waiting = false;  // for a device or a module, without which there is nothing to miss

  bool is_attached() const { return obstacle.empty(); }
  bool sees_failures() const { return name == "verbs_failures" && (is_attached() || is_waiting); }

  // Version 1 of the digest ends here.
  template <typename Archive>
  friend void transfer(Archive& archive, TraceFeature& feature) {
    archive(feature.name, feature.obstacle, feature.fix);
  }
};

// Calls of one verb that failed alike, in processes of one name and workload.
struct FailedCalls {
  std::string device;  // empty for a call of librdmacm
  std::string workload;
  std::string verb;
  std::string error;        // such as ENOMEM
  std::string cause;        // memlock, cgroup, address, network, device or other
  std::uint64_t count = 0;  // 0 if they did harm, but were counted as [other]

  // The rest describes the last of them that did harm, or else the last.
  Owner process;
  double time = 0;  // of the very last, in seconds since the epoch
  std::string arguments;
  std::optional<std::uint64_t> asked_bytes;
  std::optional<std::uint64_t> used;  // pinned bytes, or objects charged to the cgroup
  std::optional<std::uint64_t> limit;
  std::string limiting_cgroup;
  std::string peer;
  std::optional<std::uint64_t> gid_index;
  std::optional<std::uint64_t> firmware_opcode;
  std::optional<std::uint64_t> firmware_status;
  std::optional<std::uint64_t> firmware_syndrome;
  bool is_followed = true;  // false if it is not known what the program did next
  // Absent unless the program failed to get past one of these calls.
  std::optional<double> harm_time;
  // Of the process after that call. Both are absent if it was still running.
  std::optional<std::uint64_t> exit_status;
  std::optional<std::uint64_t> signal;
};

// Like events of a connection, a QP, a CQ or a port.
struct Incident {
  enum class Of : std::uint8_t { connection, qp, cq, port };

  Of of = Of::connection;
  std::string name;    // such as rejected, qp_fatal or port_down
  std::string reason;  // in words; may be empty
  std::uint32_t device_index = 0;
  std::string device;
  std::uint32_t number = 0;  // of the QP or the port
  Owner owner;
  std::string peer;  // each may have a port
  std::string local;
  std::uint64_t count = 0;
  Time first;
  Time last;
};

struct CreatedObjects {
  std::string device;
  std::string workload;
  std::string kind;
  std::uint64_t count = 0;
};

struct Histogram {
  static constexpr std::size_t kBuckets = 12;

  // In seconds. The last bucket has none.
  static double end_of(std::size_t bucket) { return static_cast<double>(4U << 2 * bucket) / 1e6; }

  std::array<std::uint64_t, kBuckets> counts{};
  double seconds = 0;
};

struct TraceView {
  std::vector<TraceFeature> features;
  std::uint64_t lost_events = 0;
  std::vector<FailedCalls> failures;  // the latest first
  std::vector<CreatedObjects> creations;
  std::map<std::string, Histogram> registration_times;  // by device
  std::uint64_t dropped_samples = 0;                    // of stacks
  std::vector<Incident> incidents;                      // each is in only one view

  bool has(std::string_view feature) const {
    return std::ranges::any_of(
        features, [&](const auto& one) { return one.name == feature && one.is_attached(); });
  }
};

}  // namespace rdma
