#include "exporter/views/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "exporter/formats/terminal.hpp"
#include "exporter/views/leak_report.hpp"
#include "model/urgency.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

bool has_port_expectations(const Expectations& expectations) {
  return expectations.are_all_ports_active || expectations.active_ports;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string holdings_of(const Holder& holder) {
  std::vector<std::string> parts;
  for (const nldev::Table* table : nldev::kTables) {
    const double count = holder.amount(table->name).value_or(0);
    if (count > 0) parts.push_back(fmt::format("{} {}", format_count(count), table->name));
  }
  for (const auto& [kind, count] : holder.untracked)
    parts.push_back(fmt::format("{} {}", count, kind));
  return fmt::format("{}", fmt::join(parts, ", "));
}

class Judge {
 public:
  Judge(const HostView& view, const Expectations& expectations, const Selection& selection)
      : view_(view), expectations_(expectations), selection_(selection) {}

  Verdict judge(const std::vector<LeakView>& leaks) && {
    judge_devices();
    for (const DeviceView& device : view_.devices) {
      judge_limits(device);
      if (selection_.names_processes()) judge_sight_of_owners(device);
    }
    if (selection_.names_processes()) judge_holders();
    if (has_port_expectations(expectations_)) judge_ports();
    for (const LeakView* leak : most_urgent_first(leaks)) judge_leak(*leak);
    if (fullest_ != nullptr) {
      verdict_.summary += fmt::format("; the fullest is {} on {}, at {}", fullest_->resource,
                                      fullest_device_, format_percent(*fullest_->fraction()));
    }
    return std::move(verdict_);
  }

 private:
  void cannot_see(std::string_view what, std::string_view collector, const std::string& device) {
    const Fault* const fault = view_.fault_of(collector, device);
    verdict_.unknowns.push_back(fmt::format(
        "{}{}cannot see {}: {}", device, device.empty() ? "" : ": ", what,
        fault != nullptr ? fault->error.message : "the device is not known to RDMA netlink"));
  }

  // If a list is only partly known, something missing from it is unknown and not a failure.
  void lacks(bool is_certain, std::string reason) {
    (is_certain ? verdict_.failures : verdict_.unknowns).push_back(std::move(reason));
  }

  void judge_devices() {
    for (const CollectorView& collector : view_.collectors) {
      if (collector.success.value_or(true) || find_collector(collector.name)->is_optional())
        continue;
      cannot_see("all devices", collector.name, "");
      knows_devices_ = false;
    }
    for (const std::string& name : selection_.missing_devices(view_)) {
      lacks(knows_devices_, name + ": no such device");
    }
    verdict_.summary = counted(view_.devices.size(), "device");
    if (view_.devices.size() < expectations_.devices) {
      lacks(knows_devices_,
            fmt::format("{}, expected {}", verdict_.summary, *expectations_.devices));
    }
  }

  void judge_limits(const DeviceView& device) {
    if (!view_.has_result("summary", device.name)) {
      return cannot_see("its objects", "summary", device.name);
    }
    if (view_.fault_of("limits", device.name) != nullptr) {
      cannot_see("its limits", "limits", device.name);
    }
    for (const Use& use : device.uses) {
      if (use.is_in_bytes() && use.ceiling && !use.current) {
        cannot_see("registered bytes", "mr", device.name);
      }
      if (!use.fraction()) continue;
      if (fullest_ == nullptr || use.fraction() > fullest_->fraction()) {
        fullest_ = &use;
        fullest_device_ = device.name;
      }
      // 90% of 10 must be 9, however the fractions round.
      constexpr double kRoundingSlack = 1e-12;
      if (*use.fraction() + kRoundingSlack < expectations_.threshold) continue;
      verdict_.failures.push_back(fmt::format(
          "{}: {} is at {} of its {} ({} of {})", device.name, use.resource,
          format_percent(*use.fraction()), use.is_bound_by_ceiling() ? "ceiling" : "max",
          format_count(*use.current), format_count(*use.limit())));
    }
  }

  void judge_sight_of_owners(const DeviceView& device) {
    for (const Use& use : device.uses) {
      if (nldev::find_table(use.resource) == nullptr || use.current.value_or(0) == 0) continue;
      if (view_.has_result(use.resource, device.name)) continue;
      cannot_see("the owners of its " + use.resource + "s", use.resource, device.name);
    }
  }

  void judge_holders() {
    for (const Holder* const ranked : view_.ranked_holders()) {
      const Holder& holder = *ranked;
      const std::string subject = holder.device + ": " + holder.owner.description();
      if (selection_.matches(holder.owner)) {
        verdict_.failures.push_back(subject + " still holds " + holdings_of(holder));
      } else if (selection_.cannot_judge(holder.owner)) {
        verdict_.unknowns.push_back(subject + " holds " + holdings_of(holder) +
                                    ", and may be one of the chosen processes");
      }
    }
    verdict_.summary += ", no objects of the chosen processes";
    const auto is_idle = [](const Holder* one) { return one->owner.id.is_idle(); };
    if (std::ranges::any_of(view_.ranked_holders(), is_idle)) {
      verdict_.summary += " apart from any idle contexts";
    }
  }

  // An epilog or a check of the hardware must not drain a node for the leak of some other job.
  void judge_leak(const LeakView& leak) {
    if (!selection_.matches_device(leak.device)) return;
    const bool checks_hardware = expectations_.devices || has_port_expectations(expectations_);
    const bool fails =
        selection_.names_processes() ? selection_.matches(leak.owner) : !checks_hardware;
    const LeakWords words(leak);
    (fails ? verdict_.failures : verdict_.warnings)
        .push_back(fmt::format("{}: {} leaks {}; time left: {}", leak.device,
                               leak.owner.description(), words.rate, words.time_left));
  }

  void judge_ports() {
    std::size_t active = 0;
    std::vector<std::string> inactive;
    std::vector<std::string> unreadable;
    for (const DeviceView& device : view_.devices) {
      if (device.ports.empty()) unreadable.push_back(device.name + ": cannot see its ports");
      for (const PortView& port : device.ports) {
        if (port.is_representor) continue;
        const std::string name = fmt::format("{}: port {}", device.name, port.number);
        if (port.is_active()) {
          ++active;
        } else if (!port.state) {
          unreadable.push_back(name + " has no readable state");
        } else {
          inactive.push_back(name + " is " + nldev::port_state_name(port.state));
        }
      }
    }
    const std::string found = counted(active, "active port");
    verdict_.summary += ", " + found;
    const std::size_t least = expectations_.active_ports.value_or(1);
    if (active >= least && !expectations_.are_all_ports_active) return;
    if (active < least) {
      lacks(knows_devices_ && unreadable.empty(), fmt::format("{}, expected {}", found, least));
    }
    for (std::string& reason : inactive) {
      lacks(expectations_.are_all_ports_active || (knows_devices_ && unreadable.empty()),
            std::move(reason));
    }
    for (std::string& reason : unreadable) verdict_.unknowns.push_back(std::move(reason));
  }

  const HostView& view_;
  const Expectations& expectations_;
  const Selection& selection_;
  Verdict verdict_;
  bool knows_devices_ = true;
  const Use* fullest_ = nullptr;
  std::string fullest_device_;
};

}  // namespace

std::string_view Verdict::name() const {
  if (!failures.empty()) return "failed";
  return unknowns.empty() ? "ok" : "unknown";
}

int Verdict::exit_status() const {
  if (!failures.empty()) return 1;
  return unknowns.empty() ? 0 : 3;
}

CollectorSet collectors_to_judge(const Expectations& expectations, const Selection& selection,
                                 const Settings& settings) {
  CollectorSet needed = {find_collector("summary")};
  if (has_port_expectations(expectations)) needed.insert(find_collector("ports"));
  for (const Ceiling& ceiling : settings.ceilings) {
    if (ceiling.resource == kMrBytes) needed.insert(find_collector("mr"));
  }
  if (selection.names_processes()) {
    needed.insert(find_collector("process"));
    for (const nldev::Table* table : nldev::kTables) needed.insert(find_collector(table->name));
  }
  return needed;
}

Verdict judge(const HostView& view, const std::vector<LeakView>& leaks,
              const Expectations& expectations, const Selection& selection) {
  return Judge(view, expectations, selection).judge(leaks);
}

}  // namespace rdma
