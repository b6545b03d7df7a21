#include <cmath>

#include "base/strings.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"

namespace rdma {
namespace {

// A link that is down or cannot be read has a width of 0, 63 or 255.
std::optional<double> parse_width(std::string_view text) {
  const auto lanes = parse_number(text);
  return lanes && *lanes >= 1 && *lanes <= 32 ? std::optional<double>(*lanes) : std::nullopt;
}

// Such as "16.0 GT/s PCIe", "8 GT/s" or "Unknown".
std::optional<double> parse_speed(std::string_view text) {
  const auto speed = parse_number<double>(text.substr(0, text.find(" GT/s")));
  return speed && std::isfinite(*speed) && *speed > 0 ? std::optional(*speed * 1e9) : std::nullopt;
}

PcieLink::Shape shape_of(Files& files, const Device& device, const std::string& prefix) {
  return {parse_width(read_sysfs_text(files, device.file(prefix + "_link_width"))),
          parse_speed(read_sysfs_text(files, device.file(prefix + "_link_speed")))};
}

// The file has a line for each kind of error, and then their total.
std::optional<double> total_errors_in(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("TOTAL_ERR_")) return parse_number(line.substr(line.rfind(' ') + 1));
  }
  return std::nullopt;
}

// A switch is two functions, and its upper one is the lower end of a link.
std::vector<PcieLink::Uplink> uplinks_of(Host& host, const Device& device,
                                         const std::vector<std::string>& path) {
  std::vector<PcieLink::Uplink> uplinks;
  std::string end = "device/";
  for (std::size_t below = 2; below + 2 <= path.size(); below += 2) {
    end += "../../";
    const PcieLink::Uplink link{
        path[path.size() - 1 - below], shape_of(host, device, end + "current"),
        lesser_of(shape_of(host, device, end + "max"), shape_of(host, device, end + "../max"))};
    if (link.current.bandwidth() && link.best.bandwidth()) uplinks.push_back(link);
  }
  return uplinks;
}

std::vector<PcieLink::Health> health_of(Host& host, const std::string& address) {
  std::vector<PcieLink::Health> all;
  for (const auto& [name, value] : host.firmware_health(address).value_or(NamedValues())) {
    const std::string reporter = name.substr(0, name.find(' '));
    if (all.empty() || all.back().reporter != reporter) all.push_back({reporter});
    if (name.ends_with(" state")) all.back().is_in_error = value != 0;
    if (name.ends_with(" errors")) all.back().errors = static_cast<double>(value);
  }
  return all;
}

class PcieCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    const Device& device = context.device;
    Host& host = context.host;
    // A virtual function has no link of its own, and a software device has none at all.
    if (!device.adapter.empty() || device.is_plane_set() ||
        !steady_.of(context).inode(device.file("device/current_link_width"))) {
      return fail(Reason::unsupported, "the device has no PCIe link of its own");
    }
    if (!fixed_.adapter_max.lanes) {
      fixed_.adapter_max = shape_of(host, device, "device/max");
      fixed_.slot_max = shape_of(host, device, "device/../max");
      fixed_.numa_node =
          parse_number<std::uint32_t>(read_sysfs_text(host, device.file("device/numa_node")));
      fixed_.local_cpus = read_sysfs_text(host, device.file("device/local_cpus"));
      path_ = pci_path_of(host, device.folder());
    }
    if (host.now() >= next_look_ || !context.settings.spares_repeated_reads) {
      next_look_ = host.now() + kSeldom;
      fixed_.uplinks = uplinks_of(host, device, path_);
      if (!path_.empty()) fixed_.health = health_of(host, path_.back());
    }
    PcieLink link = fixed_;
    Files& files = open_.of(context);
    link.current = shape_of(files, device, "device/current");
    for (const std::string severity : {"correctable", "nonfatal", "fatal"}) {
      const std::string text = read_sysfs_text(files, device.file("device/aer_dev_" + severity));
      if (const auto total = total_errors_in(text)) link.errors[severity] = *total;
    }
    return Report{.found = std::move(link)};
  }

 private:
  static constexpr Duration kSeldom = std::chrono::seconds(30);

  PcieLink fixed_;  // with what is read seldom
  std::vector<std::string> path_;
  Time next_look_ = Time::min();
  SteadyFiles steady_;
  OpenFiles open_;
};

}  // namespace

std::unique_ptr<Collector> make_pcie_collector() { return std::make_unique<PcieCollector>(); }

}  // namespace rdma
