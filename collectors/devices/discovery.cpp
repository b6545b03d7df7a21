#include "collectors/devices/discovery.hpp"

#include <algorithm>
#include <set>

#include "base/strings.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

constexpr std::uint8_t kSwitchNodeType = 2;
constexpr std::uint32_t kMaxPorts = 4096;

std::string adapter_of(Host& host, const Device& device) {
  std::string address = read_link_name(host, device.file("device/physfn"));
  if (!address.empty() || !host.read_file(device.file("device/sfnum"))) return address;
  const std::string place =
      host.read_link({Root::sysfs, "class/infiniband/" + device.name}).value_or("");
  for (const std::string_view folder : split(place, '/')) {
    if (is_pci_address(folder)) address = folder;
  }
  return address;
}

Device device_in_sysfs(Host& host, std::string name) {
  Device device;
  device.name = std::move(name);
  device.adapter = adapter_of(host, device);
  const auto entries = host.list_directory(device.file("ports"));
  for (const std::string& entry : entries.value_or(std::vector<std::string>())) {
    if (const auto port = parse_number<std::uint32_t>(entry)) device.ports.push_back(*port);
  }
  return device;
}

class DevicesCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    auto described = nldev::list_devices(context.host);
    const auto listed = context.host.list_directory({Root::sysfs, "class/infiniband"});
    if (!described) note_problem(report, described.error());
    // After a failed dump, keep the last list, so that the other collectors carry on.
    if (report.problems.empty()) described_ = std::move(described).value_or(Described());
    if (!listed) note_problem(report, listed.error());

    std::set<std::string> names;
    const auto is_wanted = [&](const std::string& name) {
      return names.insert(name).second && admits_device(context.settings, name, report);
    };
    for (const nldev::Device& device : described_) {
      if (is_wanted(device.name)) report.devices.push_back(device_of(context.host, device));
    }
    for (const std::string& name : listed.value_or(std::vector<std::string>())) {
      if (is_wanted(name)) report.devices.push_back(device_in_sysfs(context.host, name));
    }
    // The source that failed may have devices, so do not report that there are none.
    if (names.empty() && !report.problems.empty()) return fail(report.problems.front());

    if (const auto shared = nldev::namespaces_share_devices(context.host)) {
      report.netns_mode = *shared ? "shared" : "exclusive";
    }
    return report;
  }

 private:
  using Described = std::vector<nldev::Device>;
  Described described_;
};

}  // namespace

bool admits_device(const Settings& settings, const std::string& name, Report& report) {
  const bool is_wanted = settings.wants_device(name);
  if (!is_wanted) report.excluded_devices.push_back(name);
  return is_wanted;
}

Device device_of(Host& host, nldev::Device described) {
  Device device;
  device.name = described.name;
  device.adapter = adapter_of(host, device);
  if (described.node_type == kSwitchNodeType) {
    device.ports.push_back(0);
  } else {
    const std::uint32_t highest = std::min(described.highest_port.value_or(0), kMaxPorts);
    for (std::uint32_t port = 1; port <= highest; ++port) device.ports.push_back(port);
  }
  device.nldev = std::move(described);
  return device;
}

std::unique_ptr<Collector> make_devices_collector() { return std::make_unique<DevicesCollector>(); }

}  // namespace rdma
