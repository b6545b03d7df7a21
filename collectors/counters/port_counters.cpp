#include <array>
#include <set>

#include "collectors/counters/ports.hpp"
#include "collectors/counters/switchdev.hpp"
#include "collectors/counters/traffic.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

// These stop at their highest value instead of wrapping.
constexpr auto kNarrowCounterBits = std::to_array<std::pair<std::string_view, unsigned>>({
    {"local_link_integrity_errors", 4},
    {"excessive_buffer_overrun_errors", 4},
    {"link_error_recovery", 8},
    {"link_downed", 8},
    {"port_xmit_constraint_errors", 8},
    {"port_rcv_constraint_errors", 8},
    {"symbol_error", 16},
    {"port_rcv_errors", 16},
    {"port_rcv_remote_physical_errors", 16},
    {"port_rcv_switch_relay_errors", 16},
    {"port_xmit_discards", 16},
    {"VL15_dropped", 16},
    {"port_xmit_wait", 32},
});

std::optional<bool> is_saturated(const NamedValue& counter) {
  for (const auto& [name, bits] : kNarrowCounterBits) {
    if (name == counter.name) return counter.value == (std::uint64_t{1} << bits) - 1;
  }
  // Old adapters count traffic in 32 bits. That can be seen only when the counter has stopped.
  if (is_traffic_counter(counter.name) && counter.value == UINT32_MAX) return true;
  return std::nullopt;
}

void add_statistics(const NamedValues& counters, std::uint32_t port, bool with_traffic,
                    Report& report) {
  for (const NamedValue& counter : counters) {
    const auto add = [&](Counter::Type type, double value) {
      report.part<Counters>().push_back({port, Counter::Source::port, type, counter.name, value});
    };
    if (with_traffic || !is_traffic_counter(counter.name))
      add(Counter::Type::total, static_cast<double>(counter.value));
    if (const auto saturated = is_saturated(counter))
      add(Counter::Type::is_saturated, *saturated ? 1 : 0);
  }
}

class PortCountersCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    const Device& device = context.device;
    find_representors(context);
    bool has_read_an_uplink = false;
    for (const std::uint32_t number : device.ports) {
      // Its files repeat the uplink's, at some 25 firmware commands.
      if (representors_.contains(number)) continue;
      // So do those of a multiport eswitch's further uplinks.
      if (!representors_.empty() && std::exchange(has_read_an_uplink, true)) continue;
      auto counters = files_.counters(context, device.port_file(number, "counters"), report);
      if (!counters) continue;
      add_wide_counters(context, number, *counters, report);
      for (const Counter& traffic : traffic_in(*counters, number)) {
        if (!device.is_plane_set() && !is_counted_by_driver(context, number, traffic.source))
          report.part<Counters>().push_back(traffic);
      }
      add_statistics(*counters, number, device.is_plane_set(), report);
    }
    return unless_empty(std::move(report));
  }

 private:
  // A change of the eswitch's mode registers the device anew, so a full answer holds.
  void find_representors(const Context& context) {
    const Device& device = context.device;
    if (knows_representors_ || device.ports.size() < 2) return;
    knows_representors_ = true;
    std::map<std::uint32_t, std::string> netdevs;
    for (const std::uint32_t port : device.ports) {
      if (device.nldev) {
        const auto asked = nldev::get_port(context.host, device.nldev->index, port);
        if (asked) netdevs[port] = asked->netdev;
        if (!asked) knows_representors_ = false;
      } else {
        netdevs[port] = netdev_in_sysfs(context.host, device, port);
      }
    }
    representors_ = representors_among(context.host, netdevs);
    // The ports come before their netdevs.
    if (representors_.empty() && device.ports.size() > kMostPhysicalPorts)
      knows_representors_ = false;
  }

  // If a 64-bit counter fails, its 32-bit twin is not used instead: that would look like a reset.
  void add_wide_counters(const Context& context, std::uint32_t port, NamedValues& counters,
                         Report& report) {
    const Path folder = context.device.port_file(port, "counters_ext");
    std::vector<std::string> failed;
    const NamedValues wide =
        files_.counters(context, folder, report, &failed).value_or(NamedValues());
    for (const NamedValue& counter : wide) superseded_.emplace(port, counter.name);
    for (const std::string& name : failed) superseded_.emplace(port, name);
    std::erase_if(counters, [&](const NamedValue& narrow) {
      return superseded_.contains({port, narrow.name + "_64"});
    });
    counters.insert(counters.end(), wide.begin(), wide.end());
  }

  // Then hw_counters reports that traffic instead. This goes by the counters' names, and not by
  // which can be read just now, so that a series never changes its source.
  bool is_counted_by_driver(const Context& context, std::uint32_t port, Counter::Source source) {
    if (!drivers_traffic_.contains(port)) {
      auto names = context.host.list_directory(context.device.port_file(port, "hw_counters"));
      if (!names && is_shortage(names.error())) return true;
      NamedValues counters;
      for (std::string& name : std::move(names).value_or(std::vector<std::string>())) {
        counters.push_back({std::move(name), 0});
      }
      std::set<Counter::Source>& sources = drivers_traffic_[port];
      for (const Counter& traffic : traffic_in(counters, port)) sources.insert(traffic.source);
    }
    return drivers_traffic_.at(port).contains(source);
  }

  std::map<std::uint32_t, std::set<Counter::Source>> drivers_traffic_;
  std::set<std::pair<std::uint32_t, std::string>> superseded_;
  std::set<std::uint32_t> representors_;
  bool knows_representors_ = false;
  DriverFiles files_;
};

}  // namespace

std::unique_ptr<Collector> make_port_counters_collector() {
  return std::make_unique<PortCountersCollector>();
}

}  // namespace rdma
