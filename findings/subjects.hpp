#pragma once

#include "findings/kind.hpp"
#include "model/workloads.hpp"

// What several kinds of finding look at, and their shared words.
namespace rdma {

struct DevicePort {
  const DeviceView& device;
  const PortView& port;

  About about() const {
    return {{Part::device, device.name}, {Part::port, std::to_string(port.number)}};
  }
  std::string name() const { return fmt::format("Port {} of {}", port.number, device.name); }
};

// Those with a known state, without representors.
std::vector<DevicePort> ports_of(const HostView& view);
// The same, without those of virtual functions and subfunctions, which go down with their pods.
std::vector<DevicePort> physical_ports(Inquiry& inquiry);
bool is_virtual(const DeviceView& device, Inquiry& inquiry);

// Each process that holds objects, once.
std::vector<const Owner*> processes_of(const HostView& view);
// Null if no known process in the cgroup holds objects on that device.
const Holder* largest_holder(const CgroupUse& use, const HostView& view);

// A job that runs in several pods is named without one.
About about_owner_on(const Owner& owner, const std::string& device, std::string_view resource,
                     const HostView& view);
About about_cgroup(const CgroupUse& use);
std::string amount_in_words(std::string_view resource, double amount);
// A sentence to append, such as " job/42 holds the most: 450." Empty if no holder is known.
std::string largest_workload(const HostView& view, const std::string& device,
                             std::string_view resource);

// Parts of alerts' templates.
inline constexpr std::string_view kOwnerOnHost =
    "{{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }}";
inline constexpr std::string_view kPortOnHost =
    "Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }}";
inline constexpr std::string_view kLargestWorkload =
    "{{ range printf "
    R"x("topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource=%q})" )x"
    R"($labels.job $labels.instance $labels.device $labels.resource | query }})"
    " {{ .Labels.workload }} holds the most: {{ .Value | humanize }}.{{ end }}";

template <typename... Parts>
std::string joined(const Parts&... parts) {
  std::string text;
  (text.append(parts), ...);
  return text;
}

}  // namespace rdma
