#include "model/exhaustion.hpp"

#include <algorithm>
#include <cmath>

namespace rdma {
namespace {

// How fast one leak uses up one limit.
struct Draw {
  std::string_view limit;
  std::string pool;  // the same for all leaks that share the limit
  double value = 0;
  double used = 0;
  double rate = 0;
};

void add_device_draws(const LeakView& leak, const DeviceView& device, std::vector<Draw>& draws) {
  const auto add = [&](std::string_view limit, std::string_view resource, double rate) {
    const Use* const use = device.use_of(resource);
    if (use == nullptr || !use->limit() || !use->current) return;
    draws.push_back({limit, device.name + " " + use->resource, *use->limit(), *use->current, rate});
  };
  add("device", leak.kind, leak.leak.objects_per_second);
  if (leak.has_bytes) add(kMrBytes, kMrBytes, leak.leak.size_per_second);
}

void add_memlock_draw(const LeakView& leak, std::vector<Draw>& draws) {
  constexpr double kLeastPageBytes = 4096;
  const Owner& owner = leak.owner;
  if (!leak.has_bytes || !owner.details || !owner.details->memlock_limit || !owner.pinned_bytes) {
    return;
  }
  // ODP and GPU memory are not pinned, so leaking them does not approach this limit.
  const auto pinned = static_cast<double>(*owner.pinned_bytes);
  if (leak.leak.size == 0 || pinned < leak.leak.size / 2) return;
  draws.push_back(
      {"memlock", std::to_string(owner.id.pid), static_cast<double>(*owner.details->memlock_limit),
       pinned,
       std::max(leak.leak.size_per_second, leak.leak.objects_per_second * kLeastPageBytes)});
}

std::optional<double> figure_of(const CgroupView::Figures& figures, const std::string& device,
                                const std::string& resource) {
  const auto of_device = figures.find(device);
  if (of_device == figures.end() || !of_device->second.contains(resource)) return std::nullopt;
  return static_cast<double>(of_device->second.at(resource));
}

void add_cgroup_draws(const LeakView& leak, const HostView& view, std::vector<Draw>& draws) {
  const std::string resource(kind_of_object(leak.kind).charged_as);
  for (const CgroupView& cgroup : view.cgroups) {
    if (!cgroup.pids.contains(leak.owner.id.pid)) continue;
    const auto limit = figure_of(cgroup.limits, leak.device, resource);
    const auto used = figure_of(cgroup.current, leak.device, resource);
    if (!limit || !used) continue;
    draws.push_back({"cgroup", leak.device + " " + resource + cgroup.path, *limit, *used,
                     leak.leak.objects_per_second});
  }
}

}  // namespace

void forecast_exhaustion(HostView& view) {
  std::vector<std::pair<LeakView*, std::vector<Draw>>> all;
  std::map<std::string, double> rates;  // by pool
  for (DeviceView& device : view.devices) {
    for (LeakView& leak : device.leaks) {
      std::vector<Draw>& draws = all.emplace_back(&leak, std::vector<Draw>()).second;
      add_device_draws(leak, device, draws);
      add_memlock_draw(leak, draws);
      add_cgroup_draws(leak, view, draws);
      for (const Draw& draw : draws) rates[draw.pool] += draw.rate;
    }
  }
  for (const auto& [leak, draws] : all) {
    for (const Draw& draw : draws) {
      if (draw.rate <= 0) continue;
      const double seconds = std::round(std::max(draw.value - draw.used, 0.0) / rates[draw.pool]);
      if (leak->exhaustion && leak->exhaustion->seconds <= seconds) continue;
      leak->exhaustion = {std::string(draw.limit), draw.value, seconds};
    }
  }
}

}  // namespace rdma
