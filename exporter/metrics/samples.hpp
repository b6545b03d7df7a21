#pragma once

#include "exporter/metrics/owner_cap.hpp"
#include "findings/finding.hpp"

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
void add_os_limits(const HostView& view, const std::map<std::uint32_t, const Owner*>& exported,
                   Samples& samples);
// The owners that leak, are near a limit or have another finding, up to a bound. `shown` are those
// of the last scrape.
std::set<OwnerId> owners_to_spare(const DeviceView& device, const JudgedView& view,
                                  const std::set<OwnerId>& shown);
// The leaks of owners that are not shown are summed for each workload, as [other].
void add_leaks(const DeviceView& device, const std::set<OwnerId>& shown, Samples& samples);
// False if the smallest workloads were left out, to stay near `max_series`.
bool add_workloads(const HostView& view, std::size_t max_series, Samples& samples);
// The samples refer to the view's histograms.
void add_trace(const TraceView& trace, Samples& samples);
void add_findings(const JudgedView& view, Samples& samples);
void add_pci_bus(const PciBus& bus, Samples& samples);
void add_exporter(const HostView& view, Samples& samples);
void add_collector(const CollectorView& collector, Samples& samples);

}  // namespace rdma
