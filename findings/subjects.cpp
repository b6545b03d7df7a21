#include "findings/subjects.hpp"

namespace rdma {

std::vector<DevicePort> ports_of(const HostView& view) {
  std::vector<DevicePort> ports;
  for (const DeviceView& device : view.devices) {
    for (const PortView& port : device.ports) {
      if (port.state && !port.is_representor) ports.push_back({device, port});
    }
  }
  return ports;
}

// One that goes during a scrape is last seen without its parent.
bool is_virtual(const DeviceView& device, Inquiry& inquiry) {
  const bool has_parent = device.info && !device.info->parent.empty();
  return inquiry.history.has_held(HistoryKey().with("virtual", device.identity), has_parent,
                                  std::chrono::hours(24));
}

std::vector<DevicePort> physical_ports(Inquiry& inquiry) {
  std::vector<DevicePort> ports;
  for (const DevicePort& one : ports_of(inquiry.view)) {
    if (!is_virtual(one.device, inquiry)) ports.push_back(one);
  }
  return ports;
}

std::vector<const Owner*> processes_of(const HostView& view) {
  std::vector<const Owner*> owners;
  for (const DeviceView& device : view.devices) {
    for (const Holder& holder : device.holders) {
      if (holder.owner.id.is_process()) owners.push_back(&holder.owner);
    }
  }
  std::ranges::sort(owners, {}, [](const Owner* one) { return one->id.pid; });
  const auto is_same = [](const Owner* one, const Owner* other) {
    return one->id.pid == other->id.pid;
  };
  owners.erase(std::unique(owners.begin(), owners.end(), is_same), owners.end());
  return owners;
}

const Holder* largest_holder(const CgroupUse& use, const HostView& view) {
  const DeviceView* const device = view.device(use.device);
  if (device == nullptr) return nullptr;
  const Holder* largest = nullptr;
  for (const Holder& holder : device->holders) {
    if (!use.cgroup.pids.contains(holder.owner.id.pid)) continue;
    if (largest == nullptr || holder.weight > largest->weight) largest = &holder;
  }
  return largest;
}

About about_owner_on(const Owner& owner, const std::string& device, std::string_view resource,
                     const HostView& view) {
  About about = about_owner(owner);
  about[Part::device] = device;
  about[Part::resource] = resource;
  const auto workload =
      std::ranges::find(view.workloads, about[Part::workload], &WorkloadView::name);
  if (workload != view.workloads.end()) {
    about[Part::name_space] = workload->name_space;
    about[Part::pod] = workload->pod;
  }
  return about;
}

About about_cgroup(const CgroupUse& use) {
  return {
      {Part::cgroup, use.cgroup.path}, {Part::device, use.device}, {Part::resource, use.resource}};
}

std::string amount_in_words(std::string_view resource, double amount) {
  return resource == kMrBytes ? format_bytes(amount) : format_count(amount);
}

std::string largest_workload(const HostView& view, const std::string& device,
                             std::string_view resource) {
  std::string sentence;
  double most = 0;
  for (const WorkloadView& workload : view.workloads) {
    if (!workload.devices.contains(device)) continue;
    const WorkloadView::Amounts& amounts = workload.devices.at(device).amounts;
    const auto held = amounts.find(resource);
    if (held == amounts.end() || held->second <= most) continue;
    most = *held->second;
    sentence =
        fmt::format(" {} holds the most: {}.", workload.name, amount_in_words(resource, most));
  }
  return sentence;
}

}  // namespace rdma
