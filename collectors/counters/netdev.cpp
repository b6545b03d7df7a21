#include <utility>

#include "collectors/counters/bonds.hpp"
#include "collectors/counters/ports.hpp"
#include "collectors/counters/vendors.hpp"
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

class NetdevCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    for (const std::uint32_t port : context.device.ports) find_netdev(context, port, report);
    bool has_tried_adapter = false;
    for (const auto& [port, netdev] : netdevs_) {
      if (netdev.empty()) continue;
      if (const auto given = check_counters_are_given(context); !given) return fail(given.error());
      if (!std::exchange(has_tried_adapter, true)) try_one_command(context, port);
      for (const std::string& link : links_behind(context.host, netdev, context.device)) {
        if (link == netdev || !is_named_by_a_port(link))
          add_statistics(context, port, link, report);
      }
    }
    return unless_empty(std::move(report));
  }

 private:
  // ethtool makes mlx5 send this file's command a dozen times, also if each one times out. If it
  // does here, at the cost of one command slot, the adapter's guard allows no further call.
  void try_one_command(const Context& context, std::uint32_t port) {
    Report ignored;
    files_.text(context.host, files_.open(context),
                context.device.port_file(port, "counters/symbol_error"), ignored);
  }

  // Prefer nldev: sysfs can name an interface of another namespace, and here that name may be a
  // different one. If nldev fails, its last answer is kept.
  void find_netdev(const Context& context, std::uint32_t port, Report& report) {
    const Device& device = context.device;
    Host& host = context.host;
    if (read_sysfs_text(files_.steady(context), device.port_file(port, "link_layer")) ==
        "InfiniBand") {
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
      const auto meaning = meaning_of(CounterGroup::netdev, name);
      if (is_event(meaning) || is_congestion_statistic(name) ||
          context.settings.wants_extra_netdev_statistic(name)) {
        report.part<Counters>().push_back(
            {port, Counter::Source::netdev,
             meaning == Meaning::level ? Counter::Type::level : Counter::Type::total, name,
             static_cast<double>(value), netdev});
      }
    }
  }

  Backoff backoff_;
  DriverFiles files_;
  std::map<std::uint32_t, std::string> netdevs_;  // by port
};

}  // namespace

std::unique_ptr<Collector> make_netdev_collector() { return std::make_unique<NetdevCollector>(); }

}  // namespace rdma
