#include "exporter/metrics/samples.hpp"

namespace rdma {
namespace {

using namespace metrics;

void add_workload(const WorkloadView& workload, Samples& samples) {
  const std::string& name = workload.name;
  samples.add<kWorkloadInfo>(1, name, workload.hpc_job, workload.name_space, workload.pod,
                             workload.uid);
  for (const auto& [device, own] : workload.devices) {
    for (const auto& [resource, amount] : own.amounts) {
      if (resource != kMrBytes && amount > 0.0)
        samples.add<kWorkloadResources>(amount, device, name, resource);
      if (resource == kMrBytes && own.amounts.at("mr") > 0.0)
        samples.add<kWorkloadMrBytes>(amount, device, name);
    }
    if (own.unsized_mrs > 0) samples.add<kWorkloadUnsizedMrs>(own.unsized_mrs, device, name);
  }
  if (workload.pids.empty()) return;
  samples.add<kWorkloadProcesses>(workload.pids.size(), name);
  samples.add<kWorkloadPinnedBytes>(workload.pinned_bytes, name);
}

void add_traffic(const DeviceView& device, Samples& samples) {
  using enum Counter::Source;
  for (const auto& [workload, traffic] : device.traffic_by_workload) {
    SampleList<2> own;
    for (const auto& [source, value] : traffic) {
      if (source == transmit_bytes) own.add<kWorkloadTransmitBytes>(value);
      if (source == receive_bytes) own.add<kWorkloadReceiveBytes>(value);
      if (source == transmit_packets) own.add<kWorkloadTransmitPackets>(value);
      if (source == receive_packets) own.add<kWorkloadReceivePackets>(value);
    }
    samples.add_all(std::move(own), device.name, workload);
  }
}

}  // namespace

bool add_workloads(const HostView& view, std::size_t max_series, Samples& samples) {
  for (const DeviceView& device : view.devices) add_traffic(device, samples);
  const std::size_t before = samples.samples().size();
  for (const WorkloadView& workload : view.workloads) {
    if (samples.samples().size() - before >= max_series) return false;
    add_workload(workload, samples);
  }
  return true;
}

}  // namespace rdma
