#include "collectors/devices/discovery.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/strings.hpp"
#include "collectors/devices/surroundings.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

constexpr std::uint8_t kSwitchNodeType = 2;
constexpr std::uint32_t kMaxPorts = 4096;

std::string adapter_of(Files& files, const Device& device) {
  std::string address = read_link_name(files, device.file("device/physfn"));
  if (!address.empty() || !files.read_file(device.file("device/sfnum"))) return address;
  const std::vector<std::string> path = pci_path_of(files, device.folder());
  return path.empty() ? "" : path.back();
}

Device device_named(Host& host, std::string name) {
  Device device;
  device.name = std::move(name);
  if (const auto inode = host.inode(device.folder())) device.sysfs_inode = *inode;
  return device;
}

void describe_from_sysfs(Files& files, Device& device) {
  device.adapter = adapter_of(files, device);
  const auto entries = files.list_directory(device.file("ports"));
  for (const std::string& entry : entries.value_or(std::vector<std::string>())) {
    if (const auto port = parse_number<std::uint32_t>(entry)) device.ports.push_back(*port);
  }
}

void describe_from_nldev(Files& files, nldev::Device described, Device& device) {
  device.adapter = adapter_of(files, device);
  if (described.node_type == kSwitchNodeType) {
    device.ports.push_back(0);
  } else {
    const std::uint32_t highest = std::min(described.highest_port.value_or(0), kMaxPorts);
    for (std::uint32_t port = 1; port <= highest; ++port) device.ports.push_back(port);
  }
  device.nldev = std::move(described);
}

class DevicesCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    auto described = nldev::list_devices(context.host);
    const auto listed = context.host.list_directory({Root::sysfs, "class/infiniband"});
    if (!described) note_problem(report, described.error());
    const auto netlink_error = described ? std::nullopt : std::optional(described.error());
    // After a failed dump, keep the last list, so that the other collectors carry on.
    if (report.problems.empty()) described_ = std::move(described).value_or(Described());
    if (!listed) note_problem(report, listed.error());

    std::set<std::string> names;
    const auto is_wanted = [&](const std::string& name) {
      return names.insert(name).second && admits_device(context.settings, name, report);
    };
    const auto add = [&](const std::string& name) {
      Device& device =
          report.part<Discovery>().devices.emplace_back(device_named(context.host, name));
      return std::tie(device, files_[name].of(context.host, context.settings, device));
    };
    for (const nldev::Device& one : described_) {
      if (!is_wanted(one.name)) continue;
      const auto [device, files] = add(one.name);
      describe_from_nldev(files, one, device);
    }
    for (const std::string& name : listed.value_or(std::vector<std::string>())) {
      if (!is_wanted(name)) continue;
      const auto [device, files] = add(name);
      describe_from_sysfs(files, device);
    }
    std::erase_if(files_, [&](const auto& known) { return !names.contains(known.first); });
    // The source that failed may have devices, so do not report that there are none.
    if (names.empty() && !report.problems.empty()) return fail(report.problems.front());
    report.is_incomplete = !report.problems.empty();

    if (const auto shared = nldev::namespaces_share_devices(context.host)) {
      report.part<Discovery>().netns_mode = *shared ? "shared" : "exclusive";
    }
    report.part<Discovery>().surroundings = surroundings(context, std::move(names));
    report.part<Discovery>().surroundings.netlink_error = netlink_error;
    return report;
  }

 private:
  // They seldom change, but for a new device's node.
  const Surroundings& surroundings(const Context& context, std::set<std::string> devices) {
    const Time now = context.host.now();
    if (!context.settings.spares_repeated_reads || now >= next_look_ || devices != devices_) {
      surroundings_ = read_surroundings(context.host);
      next_look_ = now + std::chrono::minutes(1);
      devices_ = std::move(devices);
    }
    return surroundings_;
  }

  Surroundings surroundings_;
  Time next_look_ = Time::min();
  std::set<std::string> devices_;
  using Described = std::vector<nldev::Device>;
  Described described_;
  std::map<std::string, SteadyFiles> files_;  // by device
};

}  // namespace

bool admits_device(const Settings& settings, const std::string& name, Report& report) {
  const bool is_wanted = settings.wants_device(name);
  if (!is_wanted) report.part<Discovery>().excluded_devices.push_back(name);
  return is_wanted;
}

Device device_of(Host& host, nldev::Device described) {
  Device device = device_named(host, described.name);
  describe_from_nldev(host, std::move(described), device);
  return device;
}

std::unique_ptr<Collector> make_devices_collector() { return std::make_unique<DevicesCollector>(); }

}  // namespace rdma
