#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/time.hpp"

namespace rdma {

// Stays the same for as long as the owner lives. The start time tells a reused pid apart.
struct OwnerId {
  // `idle` has the contexts and PDs that are in no use, and whose creating thread has exited.
  enum class Kind : std::uint8_t { process, kernel, unknown, idle };

  Kind kind = Kind::unknown;
  std::uint32_t pid = 0;
  std::optional<std::uint64_t> start_ticks;  // absent where /proc hides the process
  std::string module;

  static OwnerId of_module(std::string name) { return {Kind::kernel, 0, {}, std::move(name)}; }
  bool is_process() const { return kind == Kind::process; }
  bool is_unknown() const { return kind == Kind::unknown; }
  bool is_idle() const { return kind == Kind::idle; }
  // Such an owner stands for many processes, one after another.
  bool is_unnamed() const { return is_unknown() || is_idle(); }
  // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
  auto operator<=>(const OwnerId&) const = default;

  template <typename Archive>
  friend void transfer(Archive& archive, OwnerId& owner) {
    archive(owner.kind, owner.pid, owner.start_ticks, owner.module);
  }
};

// Where a process runs. Each part is empty where it does not apply or is not known.
struct Workload {
  std::string cgroup;
  std::string unit;
  std::string container_id;
  std::string container;
  std::string pod;
  std::string pod_uid;
  std::string name_space;
  std::string hpc_job;
};

// The parts of a workload under their names in JSON.
inline constexpr auto kWorkloadFields =
    std::to_array<std::pair<std::string_view, std::string Workload::*>>({
        {"cgroup", &Workload::cgroup},
        {"unit", &Workload::unit},
        {"container_id", &Workload::container_id},
        {"container", &Workload::container},
        {"pod", &Workload::pod},
        {"pod_uid", &Workload::pod_uid},
        {"namespace", &Workload::name_space},
        {"hpc_job", &Workload::hpc_job},
    });

struct ProcessDetails {
  Workload workload;
  std::optional<double> start_time;  // seconds since the epoch
  std::optional<std::uint64_t> memlock_limit;
  std::string allowed_cpus;  // a mask in hexadecimal
};

inline constexpr const char* kUnknownComm = "[unknown]";

// A process, a kernel module, [idle] or [unknown].
struct Owner {
  OwnerId id;
  std::string comm;  // empty where /proc hides the process
  std::optional<std::uint32_t> uid;
  std::optional<std::uint64_t> pinned_bytes;
  bool has_ipc_lock = false;
  Time read_at;
  std::shared_ptr<const ProcessDetails> details;  // null until the process collector has run
  // Without shared memory, which may have been charged long before this process maps it.
  std::optional<std::uint64_t> resident_bytes;
  char state = 0;  // as in /proc/PID/stat

  const Workload& workload() const;
  // Of its memlock limit, how much it has pinned. Absent if no limit binds it, or that is 0.
  std::optional<double> memlock_share() const;
  // The uid and the parts of the workload that are known, under their names in JSON.
  std::map<std::string, std::string> fields() const;
  // The label `workload`, which outlives the pid: such as "job/3385", or else the comm.
  std::string workload_name() const;
  // Such as "job 3385" or "pod ml/trainer-0". Empty if there is none.
  std::string workload_title() const;
  // Such as "python (pid 4711, job 3385)".
  std::string description() const;
};

using OwnerRef = std::shared_ptr<const Owner>;

}  // namespace rdma
