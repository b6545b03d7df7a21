#include "collectors/counters/vendors.hpp"
#include "exporter/metrics/samples.hpp"
#include "netlink/names.hpp"
#include "netlink/protocol.hpp"

namespace rdma {
namespace {

using namespace metrics;
using DeviceSamples = SampleList<1>;

void add_use(const Use& use, DeviceSamples& samples) {
  if (use.is_in_bytes()) return samples.add<kMrCeilingBytes>(use.ceiling);
  samples.add<kResourceCurrent>(use.current, use.resource);
  if (use.unlisted > 0) samples.add<kResourceUnlisted>(use.unlisted, use.resource);
  samples.add<kResourceMax>(use.max, use.resource);
  samples.add<kResourceCeiling>(use.ceiling, use.resource);
}

void add_port(const PortView& port, DeviceSamples& samples) {
  samples.add<kPortInfo>(1, port.number, port.link_layer, port.netdev);
  samples.add<kPortState>(port.state, port.number);
  samples.add<kPortPhysicalState>(port.physical_state, port.number);
  samples.add<kPortRate>(port.bytes_per_second, port.number);
  samples.add<kPortBondedLinks>(port.bonded_links, port.number);
  samples.add<kPortBondedLinksUp>(port.bonded_links_up, port.number);
  samples.add<kPortMtu>(port.mtu, port.number);
  if (port.is_representor) samples.add<kPortRepresentor>(1, port.number);
  for (const std::string& type : port.gid_types) samples.add<kPortGidType>(1, port.number, type);
  if (port.is_switched_off) samples.add<kPortSwitchedOff>(1, port.number);
  samples.add<kPortIpoibUp>(port.is_ipoib_up, port.number);
  if (!port.gids) return;
  constexpr std::size_t kOtherGids = 5;
  std::size_t others = 0;
  for (const Gid& gid : *port.gids) {
    if (&gid == port.best_gid() || ++others <= kOtherGids)
      samples.add<kPortGid>(1, port.number, gid.index, gid.is_version_2 ? "2" : "1", gid.netdev,
                            gid.address);
  }
}

void add_pcie(const PcieLink& link, DeviceSamples& samples) {
  samples.add<kNumaNode>(link.numa_node);
  samples.add<kPcieLanes>(link.current.lanes);
  samples.add<kPcieSpeed>(link.current.transfers_per_second);
  for (const auto& [end, most] :
       {std::pair("adapter", link.adapter_max), {"slot", link.slot_max}}) {
    samples.add<kPcieMaxLanes>(most.lanes, end);
    samples.add<kPcieMaxSpeed>(most.transfers_per_second, end);
  }
  for (const auto& [severity, count] : link.errors) samples.add<kPcieErrors>(count, severity);
  const auto narrowest =
      std::ranges::min_element(link.uplinks, {}, [](auto& one) { return one.current.bandwidth(); });
  if (narrowest != link.uplinks.end())
    samples.add<kPcieUplinkBandwidth>(narrowest->current.bandwidth());
  for (const PcieLink::Health& one : link.health)
    samples.add<kFirmwareErrors>(one.errors, one.reporter);
}

void add_event(const Counter& counter, DeviceSamples& samples) {
  if (!counter.event) return;
  samples.add<kHwEvents>(counter.value, counter.port, counter.netdev, name_of(*counter.event),
                         counter.name);
}

void add_counter(const Counter& counter, DeviceSamples& samples) {
  using Source = Counter::Source;
  using Type = Counter::Type;
  const auto& [port, source, type, name, value, netdev, event, fatality] = counter;
  if (type == Type::is_saturated) return samples.add<kPortStatSaturated>(value, port, name);
  if (type == Type::is_enabled) return samples.add<kHwStatEnabled>(value, port, name);
  switch (source) {
    case Source::transmit_bytes:
      return samples.add<kPortTransmitBytes>(value, port);
    case Source::receive_bytes:
      return samples.add<kPortReceiveBytes>(value, port);
    case Source::transmit_packets:
      return samples.add<kPortTransmitPackets>(value, port);
    case Source::receive_packets:
      return samples.add<kPortReceivePackets>(value, port);
    case Source::port:
      return samples.add<kPortStat>(value, port, name);
    case Source::driver:
      if (type == Type::level) return samples.add<kHwLevel>(value, port, name);
      add_event(counter, samples);
      return samples.add<kHwStat>(value, port, name);
    case Source::netdev:
      if (type == Type::level) return samples.add<kNetdevLevel>(value, port, netdev, name);
      add_event(counter, samples);
      return samples.add<kNetdevStat>(value, port, netdev, name);
  }
}

void add_counter_sets(const DeviceView& device, DeviceSamples& samples) {
  struct Counts {
    double sets = 0;
    double qps = 0;
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Counts> by_port_and_mode;
  for (const std::uint32_t port : device.port_numbers) {
    by_port_and_mode[{port, RDMA_COUNTER_MODE_AUTO}] = {};
    by_port_and_mode[{port, RDMA_COUNTER_MODE_MANUAL}] = {};
  }
  for (const OwnedSet& one : *device.counter_sets) {
    Counts& counts = by_port_and_mode[{one.set.port, one.set.mode}];
    ++counts.sets;
    counts.qps += static_cast<double>(one.set.qps.size());
  }
  for (const auto& [key, counts] : by_port_and_mode) {
    samples.add<kQpSets>(counts.sets, key.first, nldev::counter_mode_name(key.second));
    samples.add<kQpSetBoundQps>(counts.qps, key.first, nldev::counter_mode_name(key.second));
  }
  for (const auto& [key, value] : device.unowned_counters) {
    samples.add<kQpSetStat>(value, key.port, nldev::qp_type_name(key.qp_type), key.counter);
  }
}

}  // namespace

DeviceSamples samples_of_device(const DeviceView& device) {
  DeviceSamples samples;
  if (const auto& info = device.info) {
    samples.add<kDeviceInfo>(1, info->node_type, info->protocol, info->node_guid, info->firmware,
                             info->driver, info->board_id, info->pci_address, info->parent,
                             info->netns, info->pci_id);
  }
  if (device.pcie) add_pcie(*device.pcie, samples);
  if (const auto& pools = device.frmr_pools) {
    samples.add<kFrmrHandles>(pools->idle, "idle");
    samples.add<kFrmrHandles>(pools->in_use, "in_use");
    samples.add<kFrmrPinnedHandles>(pools->pinned);
  }
  for (const Use& use : device.uses) add_use(use, samples);
  for (const PortView& port : device.ports) add_port(port, samples);
  for (const Counter& counter : device.counters) add_counter(counter, samples);
  if (device.counter_sets) add_counter_sets(device, samples);
  return samples;
}

void add_pci_bus(const PciBus& bus, Samples& samples) {
  for (const auto& [address, driver, state] : bus.functions) {
    if (state != PciFunction::State::serving)
      samples.add<kPciFunction>(1, address, driver,
                                PciFunction::kStateNames.at(static_cast<std::size_t>(state)));
  }
}

void add_exporter(const HostView& view, Samples& samples) {
  if (view.found_devices) samples.add<kExporterDevices>(view.devices.size());
  samples.add<kExporterInfo>(1, view.build.version, view.build.revision, view.source(),
                             view.netns_mode);
  samples.add<kOwnCpuSeconds>(view.usage.cpu_seconds);
  samples.add<kOwnResidentBytes>(view.usage.resident_bytes);
  samples.add<kOwnOpenFds>(view.usage.open_descriptors);
  samples.add<kOwnStartTime>(view.usage.start_time);
}

void add_collector(const CollectorView& collector, Samples& samples) {
  const auto& [name, device, success, duration, age, errors] = collector;
  samples.add<kCollectorSuccess>(success, name, device);
  samples.add<kCollectorDuration>(duration, name, device);
  samples.add<kCollectorAge>(age, name, device);
  for (const auto& [reason, count] : errors) {
    samples.add<kCollectorErrors>(count, name, device, name_of(reason));
  }
}

}  // namespace rdma
