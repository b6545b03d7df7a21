#include "exporter/views/growth.hpp"

#include <algorithm>

namespace rdma {

std::optional<double> Growth::of(const DeviceView& device, const Use& use) const {
  const DeviceView* const before = first_.device(device.name);
  const Use* const used = before != nullptr ? before->use_of(use.resource) : nullptr;
  if (!use.current || used == nullptr || !used->current) return std::nullopt;
  return *use.current - *used->current;
}

std::optional<double> Growth::of(const Holder& holder, std::string_view resource) const {
  const DeviceView* const device = first_.device(holder.device);
  const auto now = holder.amount(resource);
  if (!now || device == nullptr ||
      std::ranges::count(device->kinds, resource == kMrBytes ? "mr" : resource) == 0) {
    return std::nullopt;
  }
  const Holder* const before = device->holder(holder.owner.id);
  return *now - (before != nullptr ? before->amount(resource).value_or(0) : 0);
}

}  // namespace rdma
