#include "exporter/views/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "findings/kind.hpp"
#include "model/workloads.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

bool has_port_expectations(const Expectations& expectations) {
  return expectations.are_all_ports_active || expectations.active_ports;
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

class Checker {
 public:
  Checker(const HostView& view, const Expectations& expectations, const Selection& selection)
      : view_(view), expectations_(expectations), selection_(selection) {}

  Verdict judge(Findings findings) && {
    judge_devices();
    for (const DeviceView& device : view_.devices) {
      judge_limits(device);
      if (selection_.names_processes()) judge_sight_of_owners(device);
    }
    if (selection_.names_processes()) judge_holders();
    if (has_port_expectations(expectations_)) judge_ports();
    for (Finding& finding : findings) take(std::move(finding));
    sum_up();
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
    verdict_.summary = counted(static_cast<double>(view_.devices.size()), "device");
    if (view_.devices.size() < expectations_.devices) {
      lacks(knows_devices_,
            fmt::format("{}, expected {}", verdict_.summary, *expectations_.devices));
    }
  }

  void judge_limits(const DeviceView& device) {
    if (!view_.has_result(collector::kSummary, device.name)) {
      return cannot_see("its objects", collector::kSummary, device.name);
    }
    if (view_.fault_of(collector::kLimits, device.name) != nullptr) {
      cannot_see("its limits", collector::kLimits, device.name);
    }
    for (const Use& use : device.uses) {
      if (use.is_in_bytes() && use.ceiling && !use.current) {
        cannot_see("registered bytes", kMr.name, device.name);
      }
      if (!use.fraction()) continue;
      if (!fullest_ || use.fraction() > fullest_->share)
        fullest_ = {*use.fraction(), use.resource + " on " + device.name};
      // 90% of 10 must be 9, however the fractions round.
      constexpr double kRoundingSlack = 1e-12;
      if (*use.fraction() + kRoundingSlack < expectations_.threshold) continue;
      verdict_.failures.push_back(fmt::format(
          "{}: {} is at {} of its {} ({} of {})", device.name, use.resource,
          format_percent(*use.fraction()), use.is_bound_by_ceiling() ? "ceiling" : "max",
          format_count(*use.current + use.unlisted), format_count(*use.limit())));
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

  bool is_plain() const { return is_plain_check(expectations_, selection_); }

  // An epilog or a check of the hardware must not drain a node for what it did not ask about.
  void take(Finding finding) {
    if (finding.about.contains(Part::device) &&
        !selection_.matches_device(finding.part(Part::device)))
      return;
    const FindingKind* const kind = find_kind(finding.kind);
    const bool is_leak = kind != nullptr && kind->is_leak && finding.process;
    const bool fails = is_plain() ? is_leak || finding.severity == Severity::critical
                                  : is_leak && selection_.names_processes() &&
                                        selection_.matches(*finding.process);
    auto& lines = fails                                            ? verdict_.failures
                  : finding.severity == Severity::info && !is_leak ? verdict_.notes
                                                                   : verdict_.warnings;
    lines.push_back(fmt::format("{} ({})", finding.summary, finding.kind));
    verdict_.findings.push_back(std::move(finding));
  }

  void sum_up() {
    for (const WorkloadView& workload : view_.workloads) {
      const auto nearest = nearest_limit(workload, view_);
      if (nearest && (!fullest_ || nearest->share > fullest_->share)) fullest_ = nearest;
    }
    if (fullest_)
      verdict_.summary += fmt::format("; the fullest is {}, at {}", fullest_->limit,
                                      format_percent(fullest_->share));
    if (std::ranges::any_of(verdict_.findings, &Finding::is_blind_spot))
      verdict_.summary += "; not everything could be judged";
    if (is_plain() && !verdict_.warnings.empty()) verdict_.summary.clear();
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
    const std::string found = counted(static_cast<double>(active), "active port");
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
  std::optional<LimitShare> fullest_;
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

std::string Verdict::text(const Terminal& terminal) const {
  std::string out;
  const auto add = [&](const char* word, Tone tone, const std::string& reason) {
    out += terminal.painted(word, tone) + " " + TerminalText(reason).text + "\n";
  };
  for (const std::string& reason : failures) add("FAILED:", Tone::bad, reason);
  for (const std::string& reason : unknowns) add("UNKNOWN:", Tone::warning, reason);
  if (out.empty() && !summary.empty()) add("OK:", Tone::good, summary);
  for (const std::string& reason : warnings) add("WARNING:", Tone::warning, reason);
  for (const std::string& reason : notes) add("NOTE:", Tone::faint, reason);
  return out;
}

bool is_plain_check(const Expectations& expectations, const Selection& selection) {
  return !selection.names_processes() && !expectations.devices &&
         !has_port_expectations(expectations);
}

CollectorSet collectors_to_judge(const Expectations& expectations, const Selection& selection,
                                 const Settings& settings) {
  CollectorSet needed = {find_collector(collector::kSummary)};
  if (has_port_expectations(expectations)) needed.insert(find_collector(collector::kPorts));
  for (const Ceiling& ceiling : settings.ceilings) {
    if (ceiling.resource == kMrBytes) needed.insert(find_collector(kMr.name));
  }
  if (selection.names_processes()) {
    needed.insert(find_collector(collector::kProcess));
    for (const nldev::Table* table : nldev::kTables) needed.insert(find_collector(table->name));
  }
  return needed;
}

Verdict judge(const HostView& view, Findings findings, const Expectations& expectations,
              const Selection& selection) {
  return Checker(view, expectations, selection).judge(std::move(findings));
}

}  // namespace rdma
