#include "exporter/metrics/workload_traffic.hpp"

#include "collectors/counters/traffic.hpp"
#include "exporter/formats/printable.hpp"

namespace rdma {
namespace {

std::map<Counter::Source, double> traffic_of(const Holder& holder) {
  std::map<std::uint32_t, NamedValues> by_port;
  for (const auto& [key, value] : holder.counters)
    by_port[key.port].push_back({key.counter, value});
  std::map<Counter::Source, double> figures;
  for (const auto& [port, counters] : by_port) {
    for (const Counter& one : traffic_in_set(counters, port)) figures[one.source] += one.value;
  }
  return figures;
}

}  // namespace

void WorkloadTraffic::add_to(Samples& samples, const DeviceView& device) {
  using namespace metrics;
  using enum Counter::Source;
  if (!device.counter_sets) return;
  std::set<std::string> present;
  for (const Holder& holder : device.holders) {
    const std::string workload = printable(holder.owner.workload_name());
    present.insert(workload);
    for (const auto& [source, value] : traffic_of(holder)) {
      double& last = last_[holder.owner.id][source];
      totals_[workload][source] += std::max(value - last, 0.0);
      last = std::max(last, value);
    }
  }
  std::erase_if(last_, [&](const auto& one) { return device.holder(one.first) == nullptr; });
  std::erase_if(totals_, [&](const auto& one) { return !present.contains(one.first); });
  for (const auto& [workload, figures] : totals_) {
    // A set also lists these counters, as 0, when only its port counts them.
    if (std::ranges::none_of(figures, [](const auto& one) { return one.second > 0; })) continue;
    for (const auto& [source, value] : figures) {
      SampleList<2> own;
      if (source == transmit_bytes) own.add<kWorkloadTransmitBytes>(value);
      if (source == receive_bytes) own.add<kWorkloadReceiveBytes>(value);
      if (source == transmit_packets) own.add<kWorkloadTransmitPackets>(value);
      if (source == receive_packets) own.add<kWorkloadReceivePackets>(value);
      samples.add_all(std::move(own), device.name, workload);
    }
  }
}

}  // namespace rdma
