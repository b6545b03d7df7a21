#pragma once

#include "base/named_value.hpp"
#include "model/object_table.hpp"

namespace rdma {

// What the driver has counted for one MR that is paged on demand.
struct OdpReading {
  std::uint32_t mr = 0;
  NamedValues values;
};

// The page faults and invalidations of one device's MRs, by owner. A total does not fall when an
// MR is freed. ObjectStore locks it.
class OdpCounters {
 public:
  using Totals = std::map<std::string, std::uint64_t>;

  void note(const OdpReading& reading);
  // Adds the growth since the last call to the totals. Call it once the MRs' owners are known.
  void book(ObjectTable& mrs, const ProcessTable& processes);
  void add_processes_to(std::set<OwnerId>& processes) const;
  const std::map<OwnerId, Totals>& totals() const { return totals_; }

 private:
  static constexpr std::size_t kMaxNames = 6;  // mlx5 has five
  using Values = std::array<std::uint64_t, kMaxNames>;

  struct Region {
    Values read{};
    Values booked{};
    std::uint32_t first_seen = 0;
  };

  std::vector<std::string> names_;
  std::map<std::uint32_t, Region> regions_;
  std::map<OwnerId, Totals> totals_;
};

}  // namespace rdma
