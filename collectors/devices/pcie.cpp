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
  PcieLink fixed_;
  SteadyFiles steady_;
  OpenFiles open_;
};

}  // namespace

std::unique_ptr<Collector> make_pcie_collector() { return std::make_unique<PcieCollector>(); }

}  // namespace rdma
