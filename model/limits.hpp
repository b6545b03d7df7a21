#pragma once

#include <string_view>
#include <vector>

#include "model/owner.hpp"

namespace rdma {

// The values of the label `limit`.
namespace limit {
inline constexpr std::string_view kDevice = "device";
inline constexpr std::string_view kMemlock = "memlock";
inline constexpr std::string_view kCgroup = "cgroup";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kMappings = "mappings";
inline constexpr std::string_view kOpenFiles = "open_files";
}  // namespace limit

// A limit that is not RDMA's own, but that ends a leak all the same: the memory of the host or of a
// cgroup, or one process's mappings or open files.
struct OsLimit {
  std::string_view name;
  std::string cgroup;
  std::vector<std::uint32_t> pids;  // the owners that it binds, in order; empty for the host's
  std::optional<double> used;       // of memory, what cannot be reclaimed
  std::optional<double> max;

  bool is_seen() const { return used && max; }
};

// How many processes in a cgroup, or below it, the kernel has killed for memory.
struct MemoryKills {
  std::string cgroup;
  std::uint64_t count = 0;
  bool is_of_one_workload = false;
};

// Steady growth that will reach a limit. It may be a leak, a cache or honest work.
struct Forecast {
  // An owner that adds to the growth.
  struct Grower {
    Owner owner;
    std::string device;
    std::string resource;
  };

  std::string_view limit;
  std::string device;    // for the limits of a device and of an RDMA cgroup
  std::string resource;  // the same
  std::string cgroup;
  double used = 0;
  double max = 0;
  double per_second = 0;
  double steady_seconds = 0;
  bool is_urgent = false;
  std::vector<Grower> growers;  // the chief ones; empty if none is known

  double seconds_left() const { return used < max ? (max - used) / per_second : 0; }
};

}  // namespace rdma
