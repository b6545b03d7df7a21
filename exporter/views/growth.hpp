#pragma once

#include "model/view.hpp"

namespace rdma {

// How much has been gained since the first frame of `show --watch`.
class Growth {
 public:
  explicit Growth(HostView first) : first_(std::move(first)) {}

  // Both are absent where either end is unknown.
  std::optional<double> of(const DeviceView& device, const Use& use) const;
  // A process that has started since then began with nothing.
  std::optional<double> of(const Holder& holder, std::string_view resource) const;

 private:
  const HostView first_;
};

}  // namespace rdma
