#include "exporter/metrics/owner_quota.hpp"

#include <algorithm>

namespace rdma {
namespace {

// An owner counts once for each device that it uses. Details come back only at the lower figure, so
// that a passing process does not make them come and go.
constexpr std::ptrdiff_t kMostWithDetails = 32;
constexpr std::ptrdiff_t kMostToRegainDetails = 24;
constexpr std::size_t kMostOnAHost = 88;
constexpr std::size_t kMostOnADevice = 256;
constexpr std::size_t kLeastOnADevice = 4;

std::size_t shown_with(std::size_t on_each_device, const HostView& view) {
  std::size_t shown = 0;
  for (const DeviceView& device : view.devices)
    shown += std::min(device.holders.size(), on_each_device);
  return shown;
}

}  // namespace

OwnerQuota OwnerQuota::for_host(const HostView& view, const OwnerQuota& before) {
  std::ptrdiff_t processes = 0;
  for (const DeviceView& device : view.devices) {
    processes += std::ranges::count_if(device.holders,
                                       [](const Holder& one) { return one.owner.id.is_process(); });
  }
  if (processes <= (before.has_details ? kMostWithDetails : kMostToRegainDetails))
    return {kMostOnADevice, true};
  // A device with few owners leaves its places to the others.
  std::size_t owners = kMostOnAHost;
  while (owners > kLeastOnADevice && shown_with(owners, view) > kMostOnAHost) --owners;
  return {owners, false};
}

}  // namespace rdma
