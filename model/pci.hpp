#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rdma {

// An adapter's PCI function, as its RDMA device leads to it.
struct PcieLink {
  struct Shape {
    std::optional<double> lanes;
    std::optional<double> transfers_per_second;  // on each lane

    std::optional<double> bandwidth() const {
      return lanes && transfers_per_second ? std::optional(*lanes * *transfers_per_second)
                                           : std::nullopt;
    }
  };
  // A link between a switch and what is above it.
  struct Uplink {
    std::string address;  // of its lower end
    Shape current;
    Shape best;  // that both ends allow
  };
  // One of devlink's health reporters.
  struct Health {
    std::string reporter;
    bool is_in_error = false;
    double errors = 0;
  };

  Shape current;
  Shape adapter_max;
  Shape slot_max;
  std::map<std::string, double> errors;  // by severity
  std::optional<std::uint32_t> numa_node;
  std::vector<Uplink> uplinks;  // only those that can be read
  std::vector<Health> health;
  std::string local_cpus;  // a mask in hexadecimal
};

// So that an adapter in an older slot is no trouble.
inline PcieLink::Shape lesser_of(const PcieLink::Shape& one, const PcieLink::Shape& other) {
  const auto lesser = [](std::optional<double> left, std::optional<double> right) {
    return left && right ? std::min(left, right) : std::max(left, right);
  };
  return {lesser(one.lanes, other.lanes),
          lesser(one.transfers_per_second, other.transfers_per_second)};
}

// A physical function that can have an RDMA device, whether or not it has one.
struct PciFunction {
  enum class State : std::uint8_t { serving, pod, guest, network_only, no_device, no_driver };
  static constexpr auto kStateNames = std::to_array<std::string_view>(
      {"serving", "pod", "guest", "network_only", "no_device", "no_driver"});

  std::string address;
  std::string driver;
  State state = State::serving;

  bool is_handed_over() const { return state == State::pod || state == State::guest; }
  bool is_dead() const { return state >= State::no_device; }
};

struct GpuPath {
  enum class Distance : std::uint8_t { switches, host_bridge, numa_node, unknown, other_numa_node };

  std::string gpu;                    // its PCI address
  std::vector<std::string> adapters;  // the nearest functions
  Distance distance = Distance::unknown;
  std::optional<bool> acs_redirects;  // for a path through switches, if that may be read
  std::string iommu_mode;             // of the first adapter; empty without an IOMMU
};

struct PciBus {
  std::vector<PciFunction> functions;
  std::vector<GpuPath> gpus;
  bool has_peermem = false;
  std::optional<bool> has_dmabuf;
};

}  // namespace rdma
