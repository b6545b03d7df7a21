#include "collectors/devices/gpu_paths.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

constexpr Duration kBusInterval = std::chrono::minutes(1);
constexpr Duration kGpuInterval = std::chrono::minutes(15);

// What never changes about a function.
struct FunctionKind {
  enum class Is : std::uint8_t { other, gpu, network, adapter } is = Is::other;
  std::string model;  // the ids of its vendor and device
};

FunctionKind kind_of_function(Host& host, const std::string& address) {
  using enum FunctionKind::Is;
  const auto text = [&](const char* name) {
    return read_sysfs_text(host, pci_file(address, name));
  };
  const std::string code = text("class").substr(0, 6);
  if (code == "0x0302" || code == "0x0380" || code == "0x1200") return {gpu};
  // A server's own VGA controller is no GPU.
  if (code == "0x0300")
    return {text("vendor") == "0x10de" || text("vendor") == "0x1002" ? gpu : other};
  if ((!code.starts_with("0x02") && code != "0x0c06") ||
      host.read_link(pci_file(address, "physfn")))
    return {};
  const std::string model = text("vendor") + ":" + text("device");
  const bool is_fabric = code == "0x0207" || code == "0x0208" || code == "0x0c06";
  // All of NVIDIA's can do RDMA, and EFA can do nothing else.
  const bool is_known = model.starts_with("0x15b3:") || model.starts_with("0x1d0f:0xefa");
  return {is_fabric || is_known ? adapter : network, model};
}

// `awaits_driver` tells that its network driver has offered it to an RDMA driver, which is not
// bound.
PciFunction look_at_function(Host& host, const std::string& address, bool& awaits_driver) {
  using enum PciFunction::State;
  PciFunction function{address, read_link_name(host, pci_file(address, "driver"))};
  const auto names = host.list_directory(pci_file(address)).value_or(std::vector<std::string>());
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  const auto is_for_rdma = [&](const std::string& name) {
    const auto is_part = [&](const char* part) { return name.find(part) != std::string::npos; };
    return std::ranges::any_of(std::array{".rdma.", ".roce.", ".iwarp.", ".ib."}, is_part);
  };
  const auto is_bound_to_rdma = [&](const std::string& name) {
    return is_for_rdma(name) && host.read_link(pci_file(address, name + "/driver"));
  };
  const auto is_for_others = [&](const char* part) {
    return function.driver.find(part) != std::string::npos;
  };
  // The folders stay, and look empty, when their devices move to another network namespace.
  if (has("infiniband") && host.count_entries(pci_file(address, "infiniband")).value_or(0) > 0) {
    function.state = serving;
  } else if (has("infiniband") || std::ranges::any_of(names, is_bound_to_rdma)) {
    function.state = pod;
  } else if (std::ranges::any_of(std::array{"vfio", "uio", "stub", "pciback"}, is_for_others)) {
    function.state = guest;
  } else {
    function.state = has("net") ? network_only : function.driver.empty() ? no_driver : no_device;
    awaits_driver = function.state == network_only && std::ranges::any_of(names, is_for_rdma);
  }
  return function;
}

class PciCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Host& host = context.host;
    // A device that comes or goes is the cue to look again.
    auto devices =
        host.list_directory({Root::sysfs, "class/infiniband"}).value_or(std::vector<std::string>());
    const bool has_changed = devices != devices_ || !context.settings.spares_repeated_reads;
    if (host.now() < next_look_ && !has_changed) return Report{bus_};
    const auto addresses = host.list_directory({Root::sysfs, "bus/pci/devices"});
    if (!addresses) return fail(Reason::unsupported, "the PCI bus cannot be seen");
    devices_ = std::move(devices);
    next_look_ = host.now() + kBusInterval;
    const std::vector<std::string> gpus = look_at_functions(host, *addresses);
    if (has_changed || host.now() >= next_gpu_look_) {
      next_gpu_look_ = host.now() + kGpuInterval;
      add_gpu_paths(host, gpus, bus_);
    }
    return Report{bus_};
  }

 private:
  // Gives the GPUs.
  std::vector<std::string> look_at_functions(Host& host,
                                             const std::vector<std::string>& addresses) {
    using Is = FunctionKind::Is;
    std::erase_if(
        kinds_, [&](const auto& one) { return !std::ranges::binary_search(addresses, one.first); });
    std::vector<std::string> gpus;
    std::set<std::string> awaiting;
    std::set<std::string> serving_models;
    bus_.functions.clear();
    for (const std::string& address : addresses) {
      const auto [known, is_new] = kinds_.try_emplace(address);
      if (is_new) known->second = kind_of_function(host, address);
      const FunctionKind& kind = known->second;
      if (kind.is == Is::gpu) gpus.push_back(address);
      if (kind.is < Is::network) continue;
      bool awaits_driver = false;
      const PciFunction& function =
          bus_.functions.emplace_back(look_at_function(host, address, awaits_driver));
      if (awaits_driver) awaiting.insert(address);
      if (function.state == PciFunction::State::serving) serving_models.insert(kind.model);
      if (kind.is == Is::adapter || function.state <= PciFunction::State::pod)
        rdma_models_.insert(kind.model);
    }
    // Where none of a model serves, the site does not load its RDMA driver.
    for (PciFunction& one : bus_.functions) {
      if (awaiting.contains(one.address) && serving_models.contains(kinds_.at(one.address).model))
        one.state = PciFunction::State::no_device;
    }
    std::erase_if(bus_.functions, [&](const PciFunction& one) {
      return !rdma_models_.contains(kinds_.at(one.address).model);
    });
    return gpus;
  }

  PciBus bus_;
  std::map<std::string, FunctionKind> kinds_;  // by address
  std::set<std::string> rdma_models_;
  std::vector<std::string> devices_;
  Time next_look_ = Time::min();
  Time next_gpu_look_ = Time::min();
};

}  // namespace

std::unique_ptr<Collector> make_pci_bus_collector() { return std::make_unique<PciCollector>(); }

}  // namespace rdma
