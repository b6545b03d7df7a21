#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxNamedWorkloads = 8;

Duration window_of(const Inquiry& inquiry) {
  return std::chrono::duration_cast<Duration>(Seconds(std::max(inquiry.threshold, 1.0)));
}

struct PortUsers {
  std::set<std::string> all;
  std::set<std::string> with_failed_qps;
};

PortUsers users_of(const DeviceView& device, std::optional<std::uint32_t> port) {
  PortUsers users;
  for (const Holder& holder : device.holders) {
    // Every port has the kernel's own QP.
    if (holder.owner.id.is_unnamed() || holder.owner.id.module == "ib_core") continue;
    bool has_any = holder.untracked.contains(std::string(kQp.devx_twin));
    bool has_failed = false;
    if (const Holding* const qps = holder.holding(kQp.name)) {
      for (const auto& [traits, tally] : qps->by_traits) {
        const bool is_here = traits.port && traits.port == port.value_or(*traits.port);
        has_any = has_any || is_here;
        has_failed = has_failed || (is_here && traits.state == kQpInError);
      }
    }
    if (has_any) users.all.insert(holder.owner.workload_name());
    if (has_failed) users.with_failed_qps.insert(holder.owner.workload_name());
  }
  return users;
}

// A job that dies of the event may be gone by the scrape that sees it. Those that have gone or
// whose QPs have newly failed are the likeliest, then those already suspected, and otherwise all.
std::set<std::string> likely_victims(const PortUsers& now, const PortUsers& before,
                                     const std::set<std::string>& suspects) {
  std::set<std::string> likely;
  const auto into = std::inserter(likely, likely.end());
  std::ranges::set_difference(now.with_failed_qps, before.with_failed_qps, into);
  std::ranges::set_difference(before.all, now.all, into);
  if (likely.empty()) std::ranges::set_intersection(now.with_failed_qps, suspects, into);
  if (likely.empty()) likely = now.all;
  while (likely.size() > kMaxNamedWorkloads) likely.erase(std::prev(likely.end()));
  return likely;
}

// Each workload to name, with the events up to the last that it may have suffered.
std::map<std::string, double> suspects_of(Inquiry& inquiry, const DeviceView& device,
                                          std::optional<std::uint32_t> port, double rise) {
  History& history = inquiry.history;
  const Duration window = window_of(inquiry);
  const HistoryKey key = inquiry.key(device.name, port.value_or(0));
  const PortUsers users = users_of(device, port);
  std::set<std::string>& all_before = history.names(key.with("users"));
  std::set<std::string>& failed_before = history.names(key.with("failed"));
  std::set<std::string>& suspects = history.names(key);
  const auto events = static_cast<std::uint64_t>(rise);
  std::set<std::string> likely;
  if (events > history.usual(key, events, window))
    likely = likely_victims(users, {all_before, failed_before}, suspects);
  history.usual(key, events, window, true);
  if (std::ranges::count(device.kinds, kQp.name) > 0) {
    all_before = users.all;
    failed_before = users.with_failed_qps;
  }
  if (events == 0 || suspects.size() + likely.size() > 2 * kMaxNamedWorkloads) suspects.clear();
  suspects.insert(likely.begin(), likely.end());
  std::map<std::string, double> named;
  for (const std::string& name : suspects) {
    named[name] = static_cast<double>(
        std::min(events, history.usual(key.with(name), events, window, likely.contains(name))));
  }
  if (events > 0 && named.empty()) named[""] = rise;
  return named;
}

struct FatalRise {
  double events = 0;
  std::vector<std::string> counters;  // each with its rise
};

// By port. Counters of one event overlap, so the highest counts.
std::map<std::optional<std::uint32_t>, FatalRise> rises_of(Inquiry& inquiry,
                                                           const DeviceView& device,
                                                           Fatality wanted) {
  std::map<std::optional<std::uint32_t>, FatalRise> rises;
  std::map<std::optional<std::uint32_t>, double> unexplained;
  std::set<std::optional<std::uint32_t>> ports_with_flushes;
  for (const Counter& counter : device.counters) {
    if (!counter.fatality) continue;
    const HistoryKey key = inquiry.key(device.name, counter.port.value_or(0), counter.name);
    const double step = inquiry.history.step(key, counter.value, window_of(inquiry));
    const double risen = inquiry.history.count(key, step, window_of(inquiry));
    FatalRise& rise = rises[counter.port];
    if (counter.fatality == Fatality::flush) ports_with_flushes.insert(counter.port);
    unexplained[counter.port] += counter.fatality == Fatality::any_completion_error ? step : -step;
    if (counter.fatality != wanted || risen == 0) continue;
    rise.events = std::max(rise.events, risen);
    rise.counters.push_back(fmt::format("{} by {:.0f}", counter.name, risen));
  }
  if (wanted != Fatality::completion_error) return rises;
  // Steps are subtracted and not sums, whose events leave the window at different times.
  for (const auto& port : ports_with_flushes) {
    const double errors =
        inquiry.history.count(inquiry.key(device.name, port.value_or(0), "unexplained"),
                              std::max(unexplained[port], 0.0), window_of(inquiry));
    if (errors == 0) continue;
    rises[port].events += errors;
    rises[port].counters.push_back(
        fmt::format("completions in error, without flushes, by {:.0f}", errors));
  }
  return rises;
}

void find_fatal_steps(Inquiry& inquiry, Fatality fatality, const char* what) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const auto& [port, rise] : rises_of(inquiry, device, fatality)) {
      const std::string number = port ? std::to_string(*port) : "";
      for (const auto& [workload, events] : suspects_of(inquiry, device, port, rise.events)) {
        inquiry.report(
            {{Part::device, device.name}, {Part::port, number}, {Part::workload, workload}}, events,
            fmt::format("{}{} {} {}{}.", port ? "Port " + number + " of " : "", device.name, what,
                        events == 1 ? "once" : counted(events, "time"),
                        workload.empty() ? "" : ", while " + workload + " had QPs on it"),
            fmt::format(
                "In the last {}, these have risen: {}. The counters do not tell whose QP it was.",
                format_duration(inquiry.threshold), fmt::join(rise.counters, ", ")));
      }
    }
  }
}

// After one such command, the driver sends no more.
void find_unanswered_commands(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const Counter& counter : device.counters) {
      if (counter.fatality != Fatality::unanswered_command || counter.value == 0) continue;
      inquiry.report(
          {{Part::device, device.name}}, counter.value,
          fmt::format("{} has left {} unanswered.", device.name, counted(counter.value, "command")),
          fmt::format("{} is {:.0f}.{}", counter.name, counter.value,
                      largest_workload(inquiry.view, device.name, kQp.name)));
    }
  }
}

// The reporter fw has no recovery, so it stays in error after the firmware has gone on.
void find_unhealthy_firmware(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    if (!device.pcie) continue;
    std::vector<std::string> reports;
    bool is_current = false;
    for (const auto& [reporter, is_in_error, errors] : device.pcie->health) {
      const double risen =
          inquiry.history.rise(inquiry.key(device.name, reporter), errors, window_of(inquiry));
      if (risen == 0 && !is_in_error) continue;
      is_current = is_current || risen > 0 || reporter != "fw";
      reports.push_back(fmt::format("{} is {}, and has counted {}", reporter,
                                    is_in_error ? "in error" : "healthy again",
                                    counted(errors, "error")));
    }
    if (reports.empty()) continue;
    Finding& finding = inquiry.report(
        {{Part::device, device.name}}, 1,
        fmt::format("The firmware of {} {}.", device.name,
                    is_current ? "has reported a fault" : "reported a fault at some earlier time"),
        fmt::format("Of devlink's health reporters, {}.", fmt::join(reports, "; ")));
    finding.is_advice = !is_current;
    if (!is_current) finding.severity = Severity::info;
  }
}

std::string text_of_steps(const char* what) {
  return joined(
      "{{ with $labels.port }}Port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance "
      "}} ",
      what, ": {{ $value }}.{{ with $labels.workload }} {{ . }} had QPs on it.{{ end }}");
}

}  // namespace

FindingKinds kinds_of_fatal_events() {
  const Threshold lately{Threshold::Unit::seconds, 15 * 60, "after the last one"};
  const char* const counters =
      "rdma-resource-exporter show counters --device $DEV\nrdma-resource-exporter show qp --device "
      "$DEV --state ERR";
  return {
      {.name = "retries_exceeded",
       .severity = Severity::warning,
       .find =
           [](Inquiry& inquiry) {
             find_fatal_steps(inquiry, Fatality::retries_exceeded, "has run out of retries");
           },
       .threshold = lately,
       .meaning = "A QP has failed with *transport retry counter exceeded* or *RNR retry counter "
                  "exceeded*, which ends most jobs. It names the workloads whose QPs failed or "
                  "went at that time, or else all that had QPs on the port. A peer that was killed "
                  "has the same effect.",
       .fix = "See whether the peer was alive, and then check the path to it and both MTUs.",
       .commands = counters,
       .alert = {"ports", "", "A QP has run out of retries.",
                 text_of_steps("has had QPs that ran out of retries")}},
      {.name = "completion_errors",
       .severity = Severity::warning,
       .find =
           [](Inquiry& inquiry) {
             find_fatal_steps(inquiry, Fatality::completion_error, "has had a completion in error");
           },
       .threshold = lately,
       .meaning = "A work request has failed for a wrong key, length or access, and its QP with "
                  "it. Flushes, which follow any QP's end, are not counted.",
       .fix = "Read the job's own log. A buffer that was deregistered while in use is the usual "
              "cause.",
       .commands = counters,
       .alert = {"ports", "", "A work request has failed.",
                 text_of_steps("has had completions in error")}},
      {.name = "adapter_not_answering",
       .severity = Severity::critical,
       .find = find_unanswered_commands,
       .meaning =
           "An EFA device has not answered a command of its driver. Its port still reads ACTIVE.",
       .fix = "Drain the node, and stop and start the instance.",
       .commands = "dmesg | grep -i efa | tail",
       .alert = {"ports", "", "An adapter has stopped answering its driver.",
                 "{{ $labels.device }} on {{ $labels.instance }} has left commands unanswered: {{ "
                 "$value }}."}},
      {.name = "firmware_unhealthy",
       .severity = Severity::critical,
       .find = find_unhealthy_firmware,
       .threshold = lately,
       .meaning = "One of devlink's health reporters has counted a fault of the firmware, such as "
                  "a health counter that stalled, or `fw_fatal` is in error. An earlier fault that "
                  "`fw` still shows is `info`.",
       .fix = "Drain the node, keep the reporter's dump for the vendor, and reset the adapter.",
       .commands = "devlink health show\ndmesg | grep -iE 'health|assert|synd' | tail",
       .alert =
           {"ports", "", "An adapter's firmware has reported a fault.",
            "The firmware of {{ $labels.device }} on {{ $labels.instance }} has reported a fault.",
            "", Bridge::minutes}},
  };
}

}  // namespace rdma
