#include "collectors/devices/gpu_paths.hpp"

#include <cstring>

#include "base/strings.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

struct BusPlace {
  std::string address;
  std::string host_bridge;  // such as pci0000:3a
  std::vector<std::string> path;
  std::optional<std::uint64_t> numa_node;
};

BusPlace place_on_bus(Host& host, const std::string& address) {
  const std::string target = host.read_link(pci_file(address)).value_or("");
  const std::size_t bridge = std::min(target.find("/pci"), target.size());
  return {address, target.substr(bridge, target.find('/', bridge + 1) - bridge),
          pci_path_of(host, pci_file(address)),
          parse_number(read_sysfs_text(host, pci_file(address, "numa_node")))};
}

std::size_t shared_bridges(const BusPlace& one, const BusPlace& other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one.path, other.path).in1 -
                                  one.path.begin());
}

// The second counts the bridges in between.
std::pair<GpuPath::Distance, std::size_t> distance_of(const BusPlace& gpu,
                                                      const BusPlace& adapter) {
  using enum GpuPath::Distance;
  if (const std::size_t shared = shared_bridges(gpu, adapter); shared > 0)
    return {switches, gpu.path.size() + adapter.path.size() - 2 * shared};
  if (!gpu.host_bridge.empty() && gpu.host_bridge == adapter.host_bridge) return {host_bridge, 0};
  if (!gpu.numa_node || !adapter.numa_node) return {unknown, 0};
  return {gpu.numa_node == adapter.numa_node ? numa_node : other_numa_node, 0};
}

// Absent unless the extended configuration space can be read, which needs CAP_SYS_ADMIN.
std::optional<bool> redirects_peers(Host& host, const std::string& bridge) {
  constexpr std::size_t kFirstExtended = 0x100;
  constexpr std::uint32_t kAcs = 0x0D;
  constexpr unsigned kRedirects = 0x0C;  // of requests and of completions
  const std::string space = host.read_file(pci_file(bridge, "config")).value_or("");
  if (space.size() <= kFirstExtended) return std::nullopt;
  const auto byte = [&](std::size_t at) {
    return std::uint32_t{static_cast<unsigned char>(space[at])};
  };
  std::size_t at = kFirstExtended;
  for (int left = 512; left > 0 && at >= kFirstExtended && at + 8 <= space.size(); --left) {
    if ((byte(at) | byte(at + 1) << 8U) == kAcs) return (byte(at + 6) & kRedirects) != 0;
    at = (byte(at + 2) >> 4U | byte(at + 3) << 4U) & ~3U;
  }
  return false;
}

std::optional<bool> acs_redirects(Host& host, const BusPlace& gpu, const BusPlace& adapter) {
  std::optional<bool> redirects = false;
  for (const BusPlace* end : {&gpu, &adapter}) {
    for (std::size_t at = shared_bridges(gpu, adapter); at + 1 < end->path.size(); ++at) {
      const auto one = redirects_peers(host, end->path[at]);
      if (one == true) return true;
      if (!one) redirects.reset();
    }
  }
  return redirects;
}

GpuPath path_of_gpu(Host& host, const BusPlace& gpu, const std::vector<BusPlace>& adapters) {
  const auto from_gpu = [&](const BusPlace& adapter) { return distance_of(gpu, adapter); };
  const BusPlace& nearest = *std::ranges::min_element(adapters, {}, from_gpu);
  GpuPath path{.gpu = gpu.address,
               .distance = from_gpu(nearest).first,
               .iommu_mode = read_sysfs_text(host, pci_file(nearest.address, "iommu_group/type"))};
  for (const BusPlace& adapter : adapters) {
    if (from_gpu(adapter) == from_gpu(nearest)) path.adapters.push_back(adapter.address);
  }
  if (path.distance == GpuPath::Distance::switches)
    path.acs_redirects = acs_redirects(host, gpu, nearest);
  return path;
}

// MRs of dmabufs came with Linux 5.12. Of NVIDIA's modules, only the open ones export them.
std::optional<bool> has_dmabuf(Host& host) {
  const std::string nvidia = read_sysfs_text(host, {Root::procfs, "driver/nvidia/version"});
  if (!nvidia.empty() && nvidia.find("Open") == std::string::npos) return false;
  const std::string release = read_sysfs_text(host, {Root::procfs, "sys/kernel/osrelease"});
  // Older kernels can have it as a backport.
  return ::strverscmp(release.c_str(), "5.12") >= 0 ? std::optional(true) : std::nullopt;
}

}  // namespace

Path pci_file(const std::string& address, std::string_view name) {
  return {Root::sysfs,
          "bus/pci/devices/" + address + (name.empty() ? "" : "/") + std::string(name)};
}

void add_gpu_paths(Host& host, const std::vector<std::string>& gpus, PciBus& bus) {
  bus.gpus.clear();
  if (gpus.empty()) return;
  std::vector<BusPlace> adapters;
  for (const PciFunction& function : bus.functions) {
    if (function.state == PciFunction::State::serving)
      adapters.push_back(place_on_bus(host, function.address));
  }
  if (adapters.empty()) return;
  for (const std::string& gpu : gpus)
    bus.gpus.push_back(path_of_gpu(host, place_on_bus(host, gpu), adapters));
  bus.has_peermem = std::ranges::any_of(
      std::array{"module/nvidia_peermem", "module/nv_peer_mem", "kernel/mm/memory_peers"},
      [&](const char* folder) {
        return host.count_entries({Root::sysfs, folder}).value_or(0) > 0;
      });
  bus.has_dmabuf = has_dmabuf(host);
}

}  // namespace rdma
