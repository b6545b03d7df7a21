#pragma once

#include "exporter/metrics/owner_cap.hpp"

// Which series each part of a view gives.
namespace rdma {

// All of a device's series that have no owner, without the label `device`.
SampleList<1> samples_of_device(const DeviceView& device);
OwnerSamples samples_of_holder(const Holder& holder);
// Without the labels `pid` and `comm`.
SampleList<2> samples_of_process(const Owner& process);
// Only for the cgroups of exported processes.
void add_cgroups(const HostView& view, const std::map<std::uint32_t, const Owner*>& exported,
                 Samples& samples);
void add_exporter(const HostView& view, Samples& samples);
void add_collector(const CollectorView& collector, Samples& samples);

}  // namespace rdma
