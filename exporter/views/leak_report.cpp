#include "exporter/views/leak_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/figures.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

std::vector<std::string> sentences_of(const std::vector<LeakGap>& gaps, bool are_unknown) {
  std::vector<std::string> sentences;
  for (const LeakGap& gap : gaps) {
    if (gap.is_unknown == are_unknown) sentences.push_back(gap.sentence);
  }
  return sentences;
}

void add_hidden_owners(const DeviceView& device, LeakReport& report) {
  const auto holds = [&](bool (OwnerId::*is_kind)() const) {
    return std::ranges::any_of(device.holders, [&](const Holder& holder) {
      return (holder.owner.id.*is_kind)() && holder.holds_objects();
    });
  };
  const auto is_nameless = [](const Holder& one) {
    return one.owner.id.is_process() && one.owner.comm.empty();
  };
  if (std::ranges::any_of(device.holders, is_nameless)) {
    report.gaps.push_back(
        {device.name,
         device.name +
             ": /proc hides some owners, whose leaks can be missed; run doctor beside the exporter",
         false});
  }
  if (!holds(&OwnerId::is_unknown)) return;
  const bool hides_all = !holds(&OwnerId::is_process);
  report.gaps.push_back(
      {device.name,
       device.name + (hides_all ? ": the owners of its objects cannot be seen, so they get no "
                                  "verdict; run doctor beside the exporter"
                                : ": some objects have no known owner, and get no verdict"),
       hides_all});
}

void add_cleared(const DeviceView& device, const Holder& holder, LeakReport& report) {
  const auto add = [&](const std::string& kind, double held) {
    const auto is_leak = [&](const LeakView& one) {
      return one.owner.id == holder.owner.id && one.kind == kind;
    };
    if (held == 0 || std::ranges::any_of(device.leaks, is_leak)) return;
    const auto found = std::ranges::find_if(device.acquittals, [&](const AcquittalView& one) {
      return one.owner == holder.owner.id && one.kind == kind;
    });
    const Acquittal why = found != device.acquittals.end() ? found->acquittal : Acquittal();
    report.cleared.push_back({device.name, kind, holder.owner, held, std::string(name_of(why.rule)),
                              reason_of(why, kind)});
  };
  for (const auto& [kind, holding] : holder.held) add(kind, holder.amount(kind).value_or(0));
  for (const auto& [kind, count] : holder.untracked) add(kind, static_cast<double>(count));
}

void add_unread_tables(const HostView& view, LeakReport& report) {
  for (const std::string_view name : view.collectors_off) {
    const nldev::Table* const table = nldev::find_table(name);
    if (table == nullptr || view.devices.empty()) continue;
    report.gaps.push_back(
        {"", fmt::format("{}s are not judged, since the {} collector is off", table->noun, name),
         false});
  }
  for (const Fault& fault : view.faults) {
    const bool is_of_devices = fault.collector == collector::kDevices;
    if ((is_of_devices || nldev::find_table(fault.collector) != nullptr) &&
        !fault.is_absent_feature() && !fault.is_partial) {
      report.gaps.push_back({fault.device, fault.description()});
    }
  }
  for (const DeviceView& device : view.devices) {
    const auto is_own = [&](const CollectorView& one) {
      return one.device == device.name && nldev::find_table(one.name) != nullptr;
    };
    if (report.gaps.empty() && std::ranges::none_of(view.collectors, is_own)) {
      report.gaps.push_back(
          {device.name,
           device.name + " is not known to RDMA netlink, so its objects get no verdict", false});
    }
  }
}

}  // namespace

std::vector<std::string> LeakReport::unknowns() const { return sentences_of(gaps, true); }

std::vector<std::string> LeakReport::notes() const { return sentences_of(gaps, false); }

void LeakReport::keep_devices(const std::function<bool(std::string_view)>& is_wanted) {
  for (const std::string& name : devices) {
    if (!is_wanted(name)) excluded_devices.insert(name);
  }
  std::erase_if(devices, std::not_fn(is_wanted));
  std::erase_if(leaks, [&](const LeakView& leak) { return !is_wanted(leak.device); });
  std::erase_if(cleared, [&](const ClearedOwner& one) { return !is_wanted(one.device); });
  std::erase_if(gaps, [&](const LeakGap& gap) { return excluded_devices.contains(gap.device); });
}

std::string LeakReport::sentence_without_leaks() const {
  if (!gaps.empty()) {
    const std::string more = gaps.size() > 1 ? fmt::format(" (and {} more)", gaps.size() - 1) : "";
    return "Leaks cannot be ruled out: " +
           std::ranges::max_element(gaps, {}, &LeakGap::is_unknown)->sentence + more + ".";
  }
  if (devices.empty()) {
    return excluded_devices.empty() ? "There is no RDMA device." : "Every device is excluded.";
  }
  if (has_enough_history()) {
    return fmt::format("No leak in {} of history. A process has no verdict in its first {}.",
                       format_duration(watched_seconds), format_duration(window_seconds));
  }
  return fmt::format("No verdict yet: scrapes cover {} so far, and a verdict needs at least {}.",
                     format_duration(watched_seconds), format_duration(window_seconds));
}

LeakReport leak_report_of(const HostView& view, const std::vector<std::uint32_t>& asked_pids) {
  LeakReport report{std::string(view.source()), Seconds(view.leak_window).count()};
  add_unread_tables(view, report);
  for (const DeviceView& device : view.devices) {
    report.watched_seconds = std::max(report.watched_seconds, device.watched_seconds);
    report.devices.push_back(device.name);
    report.leaks.insert(report.leaks.end(), device.leaks.begin(), device.leaks.end());
    add_hidden_owners(device, report);
    for (const Holder& holder : device.holders) {
      const OwnerId& id = holder.owner.id;
      if (id.is_process() && std::ranges::count(asked_pids, id.pid) > 0)
        add_cleared(device, holder, report);
    }
  }
  report.excluded_devices = view.excluded_devices;
  return report;
}

}  // namespace rdma
