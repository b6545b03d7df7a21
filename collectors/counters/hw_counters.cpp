#include <cerrno>

#include "collectors/counters/traffic.hpp"
#include "collectors/counters/vendors.hpp"
#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"
#include "netlink/statistics.hpp"

namespace rdma {
namespace {

void add_hw_counters(const NamedValues& counters, std::optional<std::uint32_t> port,
                     Report& report) {
  for (const auto& [name, value] : counters) {
    report.part<Counters>().push_back({port, Counter::Source::driver,
                                       meaning_of(CounterGroup::hw, name) == Meaning::level
                                           ? Counter::Type::level
                                           : Counter::Type::total,
                                       name, static_cast<double>(value)});
  }
}

class HwCountersCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Report report;
    const Device& device = context.device;
    for (const std::uint32_t number : device.ports) {
      const auto counters = read_port(context, number, report);
      if (!counters) continue;
      add_hw_counters(*counters, number, report);
      add_optional_counters(context, number, report);
      if (device.is_plane_set()) continue;
      for (const Counter& traffic : traffic_in(*counters, number))
        report.part<Counters>().push_back(traffic);
    }
    if (const auto counters = files_.counters(context, device.file("hw_counters"), report)) {
      add_hw_counters(*counters, std::nullopt, report);
    }
    return unless_empty(std::move(report));
  }

 private:
  struct PortTraits {
    bool has_answered = false;
    bool may_have_optional_counters = true;
  };

  // Netlink asks the driver once for all counters; sysfs may ask it once for each.
  std::optional<NamedValues> read_port(const Context& context, std::uint32_t port, Report& report) {
    const Device& device = context.device;
    Result<NamedValues> asked = fail(Reason::unsupported, "");
    if (device.nldev) {
      asked = backoff_.attempt(context.host, std::to_string(port), [&] {
        return nldev::get_port_counters(context.host, device.nldev->index, port);
      });
    }
    // EINVAL comes both from a driver that has no counters and from one that failed.
    const bool is_invalid = !asked && asked.error().code == EINVAL;
    const bool is_refused = is_invalid && traits_[port].has_answered;
    context.adapter->note_refusal("port " + std::to_string(port), is_refused, context.host.now());
    if (asked) {
      traits_[port].has_answered = true;
      return std::move(*asked);
    }
    // Each file would be refused too, and write to the kernel log.
    if (is_refused) {
      note_problem(report, asked.error());
      report.is_incomplete = true;
      return std::nullopt;
    }
    auto read = files_.counters(context, device.port_file(port, "hw_counters"), report);
    if (!read && !is_invalid) note_problem(report, asked.error());
    return read;
  }

  void add_optional_counters(const Context& context, std::uint32_t port, Report& report) {
    const Device& device = context.device;
    bool& may_have_any = traits_[port].may_have_optional_counters;
    if (!device.nldev || !may_have_any) return;
    const auto optional = nldev::get_optional_counters(context.host, device.nldev->index, port);
    if (!optional) {
      // The command needs Linux 5.16, and fails if the counter names overflow its reply.
      may_have_any = optional.error().code != EINVAL && optional.error().code != EMSGSIZE;
      if (may_have_any) note_problem(report, optional.error());
      return;
    }
    may_have_any = !optional->empty();
    for (const auto& [name, enabled] : *optional) {
      report.part<Counters>().push_back({port, Counter::Source::driver, Counter::Type::is_enabled,
                                         name, enabled != 0 ? 1.0 : 0.0});
    }
  }

  DriverFiles files_;
  Backoff backoff_;
  std::map<std::uint32_t, PortTraits> traits_;
};

}  // namespace

std::unique_ptr<Collector> make_hw_counters_collector() {
  return std::make_unique<HwCountersCollector>();
}

}  // namespace rdma
