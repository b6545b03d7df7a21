#include "collectors/counters/ports.hpp"

#include <net/if.h>

#include <cmath>
#include <tuple>
#include <utility>

#include "base/strings.hpp"
#include "collectors/counters/bonds.hpp"
#include "collectors/counters/gids.hpp"
#include "collectors/counters/switchdev.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

class PortsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    for (const std::uint32_t port : context.device.ports) add_state(context, port, report);
    const auto representors = representors_among(context.host, netdevs_);
    if (!std::holds_alternative<Ports>(report.found)) return unless_empty(std::move(report));
    for (PortView& port : report.part<Ports>()) {
      // A representor reports the uplink's rate.
      port.is_representor = representors.contains(port.number);
      if (!port.is_representor) add_link(context, port, report);
    }
    report.is_incomplete = !report.problems.empty() && has_lost_a_state(report.part<Ports>());
    return report;
  }

 private:
  bool has_lost_a_state(const std::vector<PortView>& ports) {
    bool has_lost_one = false;
    for (const PortView& port : ports) {
      if (port.state) answering_ports_.insert(port.number);
      has_lost_one = has_lost_one || (!port.state && answering_ports_.contains(port.number));
    }
    return has_lost_one || answering_ports_.empty();
  }

  void add_state(const Context& context, std::uint32_t number, Report& report) {
    const Device& device = context.device;
    Host& host = context.host;
    const auto text = [&](Files& files, std::string_view file) {
      return files_.text(host, files, device.port_file(number, file), report).value_or("");
    };
    // One query of the adapter gives both states, where sysfs makes one for each.
    Result<nldev::Port> asked = fail(Reason::unsupported, "");
    if (device.nldev) {
      asked = backoff_.attempt(host, std::to_string(number),
                               [&] { return nldev::get_port(host, device.nldev->index, number); });
    }
    PortView port{number};
    if (asked) {
      port.state = asked->state;
      port.physical_state = asked->physical_state;
      port.netdev = asked->netdev;
    } else {
      port.state = parse_enumeration(text(files_.open(context), "state"));
      port.physical_state = parse_enumeration(text(files_.open(context), "phys_state"));
      if (!port.state) note_problem(report, asked.error());
    }
    // Only nldev tells whether a netdev is in this namespace, or merely has a namesake here.
    if (port.netdev.empty() && !device.nldev) port.netdev = netdev_in_sysfs(host, device, number);
    netdevs_[number] = device.netns.empty() ? port.netdev : "";
    if (port.netdev.empty() && device.nldev) port.netdev = netdev_in_sysfs(host, device, number);
    port.link_layer = text(files_.steady(context), "link_layer");
    report.part<Ports>().push_back(std::move(port));
  }

  // The file repeats the query of the port, and a link keeps its rate while it keeps its state.
  std::optional<double> rate_of(const Context& context, const PortView& port, Report& report) {
    const Path file = context.device.port_file(port.number, "rate");
    const Link link{port.state, port.physical_state, port.netdev};
    if (std::exchange(links_[port.number], link) != link || !port.state) files_.forget(file);
    Files& files = files_.steady(context);
    // Some drivers fail this read while the link is down. That is no reason to back off.
    return parse_rate(port.state == kDown
                          ? read_sysfs_text(files, file)
                          : files_.text(context.host, files, file, report).value_or(""));
  }

  void add_infiniband(const Context& context, PortView& port) {
    constexpr std::uint32_t kDisabled = 3;
    port.is_switched_off = port.physical_state == kDisabled;
    if (port.netdev.empty()) return;
    const std::string state = read_sysfs_text(
        files_.open(context), context.device.file("device/net/" + port.netdev + "/operstate"));
    if (!state.empty() && state != "unknown") port.is_ipoib_up = state == "up";
  }

  void add_link(const Context& context, PortView& port, Report& report) {
    const Device& device = context.device;
    Host& host = context.host;
    port.bytes_per_second = rate_of(context, port, report);
    if (port.link_layer == "InfiniBand") add_infiniband(context, port);
    if (port.link_layer != "Ethernet") return;
    // Every address has a GID of each type that the port offers, and the first is its default.
    for (const char* index : {"0", "1"}) {
      const std::string type =
          read_sysfs_text(files_.open(context),
                          device.port_file(port.number, "gid_attrs/types/" + std::string(index)));
      if (!type.empty()) port.gid_types.insert(type);
    }
    if (!port.gid_types.empty() && (!device.nldev || device.nldev->protocol != "iw"))
      port.gids = gids_[port.number].read(context, files_.open(context), port);
    if (netdevs_[port.number].empty()) return;
    if (!port.is_active()) {
      const std::string flags = read_sysfs_text(host, netdev_file(port.netdev, "flags"));
      port.is_switched_off =
          (parse_number(after(flags, "0x").value_or(""), 16).value_or(IFF_UP) & IFF_UP) == 0;
    }
    port.mtu = parse_number<std::uint32_t>(read_sysfs_text(host, netdev_file(port.netdev, "mtu")));
    port.carrier_losses =
        parse_number(read_sysfs_text(host, netdev_file(port.netdev, "carrier_down_count")));
    std::vector<std::string> others;
    for (const auto& [number, netdev] : netdevs_) {
      if (number != port.number) others.push_back(netdev);
    }
    if (const auto bond = bond_rate_of(host, port.netdev, device, others)) {
      port.bytes_per_second = bond->bytes_per_second;
      port.bonded_links = bond->links;
      port.bonded_links_up = bond->links_up;
    }
  }

  static constexpr std::uint32_t kDown = 1;

  // A port's state, physical state and netdev.
  using Link = std::tuple<std::optional<std::uint32_t>, std::optional<std::uint32_t>, std::string>;

  std::map<std::uint32_t, Link> links_;           // by port
  std::map<std::uint32_t, std::string> netdevs_;  // those of this namespace, by port
  std::set<std::uint32_t> answering_ports_;
  std::map<std::uint32_t, GidReader> gids_;
  DriverFiles files_;
  Backoff backoff_;
};

}  // namespace

std::string netdev_in_sysfs(Host& host, const Device& device, std::uint32_t port) {
  std::string name = read_sysfs_text(host, device.port_file(port, "gid_attrs/ndevs/0"));
  if (!name.empty()) return name;
  // IPoIB has no netdev in the GID table. Its dev_port counts from 0.
  if (device.ports.size() > kMostPhysicalPorts) return {};
  const auto siblings = host.list_directory(device.file("device/net"));
  for (const std::string& sibling : siblings.value_or(std::vector<std::string>())) {
    const auto index = read_sysfs_text(host, device.file("device/net/" + sibling + "/dev_port"));
    if (parse_number<std::uint32_t>(index) == port - 1) return sibling;
  }
  return {};
}

std::optional<double> parse_rate(std::string_view text) {
  const std::size_t unit = text.find(" Gb/sec");
  if (unit == std::string_view::npos) return std::nullopt;
  const auto gigabits = parse_number<double>(text.substr(0, unit));
  if (!gigabits || !std::isfinite(*gigabits) || *gigabits <= 0) return std::nullopt;
  return *gigabits * 1e9 / 8;
}

std::unique_ptr<Collector> make_ports_collector() { return std::make_unique<PortsCollector>(); }

}  // namespace rdma
