#pragma once

#include "exporter/metrics/owner_quota.hpp"
#include "exporter/metrics/series.hpp"

namespace rdma {

// Those of one owner on one device, without the labels device, pid and comm.
using OwnerSamples = SampleList<3>;

struct CappedOwners {
  std::vector<std::pair<const Holder*, OwnerSamples>> shown;
  OwnerSamples other;
  std::size_t folded = 0;
  bool ran_out_of_series = false;
};

// Keeps one device's largest owners, and sums the rest as [other].
class OwnerCap {
 public:
  using SampleMaker = OwnerSamples (*)(const Holder&);

  // Takes the series that it uses from `series_left`. The `spared` are shown whole, whatever their
  // size.
  CappedOwners apply(const DeviceView& device, SampleMaker samples_of, const OwnerQuota& quota,
                     const std::set<OwnerId>& spared, std::size_t& series_left);
  const std::set<OwnerId>& shown() const { return shown_; }

 private:
  using Sums = std::map<std::pair<const Metric*, Labels>, double>;

  std::vector<const Holder*> rank(const DeviceView& device) const;
  void fold(const std::vector<Sample>& samples, Sums& other);
  static void fold_details(std::vector<Sample>& samples, Sums& other);
  void track_counters(const OwnerId& owner, const std::vector<Sample>& samples, bool is_folded);
  void forget_counters_of_the_gone(const DeviceView& device);

  std::set<OwnerId> shown_;
  // A plain sum of counters would fall whenever an owner left [other], so growth is summed instead.
  std::map<OwnerId, Sums> last_counters_;
  Sums other_counters_;
};

}  // namespace rdma
