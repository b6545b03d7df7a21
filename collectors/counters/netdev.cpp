#include "base/strings.hpp"
#include "collectors/counters/levels.hpp"
#include "collectors/counters/ports.hpp"
#include "collectors/pattern.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

// Per-queue statistics are left out: there are thousands.
constexpr const char* kCongestionStatistics =
    ".*(pause|pfc|xon|xoff).*"                                               // flow control
    "|[rt]x_(prio\\d+_|stat_|buf_)?(buf_|cong_)?discard.*|rx_out_of_buffer"  // buffer discards
    "|rx_prio\\d+_marked|rx_ecn_mark|ecn_marked.*"                           // ECN
    "|outbound_pci_.*|[rt]x_pci_signal_integrity"                            // PCIe
    "|rx_fec_.*|rx_(corrected_bits|pcs_symbol_err|symbol_err|crc_errors|err_lane_\\d+)_phy"  // FEC
    "|link_down_events.*";

bool is_congestion_statistic(std::string_view name) {
  static const NameFilter matches = compile_pattern(kCongestionStatistics).value();
  return matches(name);
}

Path netdev_file(std::string_view netdev, std::string_view name) {
  return {Root::sysfs, "class/net/" + std::string(netdev) + "/" + std::string(name)};
}

// Unless the adapter merges a bond's links into one RDMA device, each link has a device of its own.
bool serves_another_device(Host& host, std::string_view netdev, const Device& device) {
  const auto served = host.list_directory(netdev_file(netdev, "device/infiniband"));
  return served && !served->empty() &&
         std::find(served->begin(), served->end(), device.name) == served->end();
}

// A bond has no statistics itself. The kernel names either it or one of its links.
std::vector<std::string> links_behind(Host& host, const std::string& netdev, const Device& device) {
  std::string members = read_sysfs_text(host, netdev_file(netdev, "bonding/slaves"));
  if (members.empty())
    members = read_sysfs_text(host, netdev_file(netdev, "master/bonding/slaves"));
  if (members.empty()) return {netdev};
  std::vector<std::string> links;
  for (const std::string_view member : split(members, ' ')) {
    if (member == netdev || !serves_another_device(host, member, device))
      links.emplace_back(member);
  }
  return links;
}

class NetdevCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    for (const std::uint32_t port : context.device.ports) find_netdev(context, port, report);
    for (const auto& [port, netdev] : netdevs_) {
      if (netdev.empty()) continue;
      for (const std::string& link : links_behind(context.host, netdev, context.device)) {
        if (link == netdev || !is_named_by_a_port(link))
          add_statistics(context, port, link, report);
      }
    }
    return unless_empty(std::move(report));
  }

 private:
  // Prefer nldev: sysfs can name an interface of another namespace, and here that name may be a
  // different one. If nldev fails, its last answer is kept.
  void find_netdev(const Context& context, std::uint32_t port, Report& report) {
    const Device& device = context.device;
    Host& host = context.host;
    if (read_sysfs_text(host, device.port_file(port, "link_layer")) == "InfiniBand") {
      netdevs_.erase(port);
    } else if (!device.nldev) {
      netdevs_[port] = netdev_in_sysfs(host, device, port);
    } else {
      const auto asked = backoff_.attempt(host, "port " + std::to_string(port), [&] {
        return nldev::get_port(host, device.nldev->index, port);
      });
      if (!asked) return note_problem(report, asked.error());
      netdevs_[port] = asked->netdev;
    }
  }

  bool is_named_by_a_port(const std::string& link) const {
    return std::any_of(netdevs_.begin(), netdevs_.end(),
                       [&](const auto& named) { return named.second == link; });
  }

  void add_statistics(const Context& context, std::uint32_t port, const std::string& netdev,
                      Report& report) {
    const auto statistics = backoff_.attempt(
        context.host, netdev, [&] { return context.host.netdev_statistics(netdev); });
    if (!statistics) return note_problem(report, statistics.error());
    for (const auto& [name, value] : *statistics) {
      if (is_congestion_statistic(name) || context.settings.wants_extra_netdev_statistic(name)) {
        report.counters.push_back(
            {port, Counter::Source::netdev,
             is_netdev_level(name) ? Counter::Type::level : Counter::Type::total, name,
             static_cast<double>(value), netdev});
      }
    }
  }

  Backoff backoff_;
  std::map<std::uint32_t, std::string> netdevs_;  // by port
};

}  // namespace

std::unique_ptr<Collector> make_netdev_collector() { return std::make_unique<NetdevCollector>(); }

}  // namespace rdma
