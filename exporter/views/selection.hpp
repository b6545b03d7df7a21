#pragma once

#include "model/view.hpp"
#include "netlink/details.hpp"

namespace rdma {

inline constexpr std::string_view kCountersKind = "counters";
inline constexpr std::string_view kLeaksKind = "leaks";
inline constexpr std::string_view kFailuresKind = "failures";
inline constexpr std::string_view kConnectionsKind = "connections";
inline constexpr std::string_view kFindingsKind = "findings";

// What `show` takes as KIND.
std::vector<std::string> kinds_of_objects();
// The columns of a table of holders: each kind of object, and registered bytes.
std::vector<std::string_view> held_resources();

// The filters of `show` and `check`. Each is empty, or lists values of which one must match.
struct Selection {
  std::vector<std::string> devices;
  std::vector<std::uint32_t> pids;
  std::vector<std::string> comms;
  std::vector<std::string> jobs;
  std::vector<std::string> pods;
  std::vector<std::uint32_t> uids;
  std::optional<std::uint64_t> started_after;  // seconds since the epoch
  bool is_outside_jobs = false;
  std::vector<std::uint32_t> ports;
  std::vector<std::string> states;
  std::vector<std::uint32_t> rkeys;
  std::vector<std::uint32_t> lkeys;

  bool names_processes() const {
    return !pids.empty() || !comms.empty() || !jobs.empty() || !pods.empty() || !uids.empty() ||
           started_after || is_outside_jobs;
  }
  bool names_keys() const { return !rkeys.empty() || !lkeys.empty(); }

  // Refuses a filter or a state that the kind does not have. An empty kind is the overview.
  Result<void> check_fits(const std::string& kind) const;
  // Of `devices`, those that the host lacks.
  std::vector<std::string> missing_devices(const HostView& view) const;

  bool matches_device(const std::string& name) const;
  // `rdma` shows a thread's id as the pid, so that matches too.
  bool matches(const Owner& process, std::optional<std::uint32_t> thread = {}) const;
  // Whether the process might match, if only more were known of it.
  bool cannot_judge(const Owner& process) const;
  // The words that say so.
  static std::string sentence_of_doubt(const std::string& device, const Owner& process);
  // For a workload of which only the name is known, such as one that has ended.
  bool may_include(const std::string& workload) const;
  bool matches(const nldev::Details& object) const;
};

}  // namespace rdma
