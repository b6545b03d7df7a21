#include "exporter/metrics/owner_quota.hpp"

#include <algorithm>

namespace rdma {
namespace {

// A process counts once for each device that it uses. Details come back only at the lower figure,
// so that a passing process does not make them come and go.
constexpr std::size_t kMostWithDetails = 32;
constexpr std::size_t kMostToRegainDetails = 24;
constexpr std::size_t kMostOnAHost = 80;
constexpr std::size_t kLeastOnADevice = 4;

}  // namespace

OwnerQuota OwnerQuota::for_host(const HostView& view, const OwnerQuota& before) {
  std::vector<std::size_t> processes;
  for (const DeviceView& device : view.devices) {
    processes.push_back(static_cast<std::size_t>(std::ranges::count_if(
        device.holders, [](const Holder& one) { return one.owner.id.is_process(); })));
  }
  // A device with few processes leaves its places to the others.
  const auto shown_with = [&](std::size_t on_each_device) {
    std::size_t shown = 0;
    for (const std::size_t count : processes) shown += std::min(count, on_each_device);
    return shown;
  };
  std::size_t owners = kMostOnAHost;
  const bool has_details =
      shown_with(owners) <= (before.has_details ? kMostWithDetails : kMostToRegainDetails);
  while (owners > kLeastOnADevice && shown_with(owners) > kMostOnAHost) --owners;
  return {owners, has_details, true};
}

}  // namespace rdma
