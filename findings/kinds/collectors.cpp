#include "findings/judge.hpp"
#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr Duration kFailureWindow = std::chrono::minutes(10);
constexpr Duration kTruncationWindow = std::chrono::minutes(15);

About about_collector(std::string_view name, const std::string& device) {
  return {{Part::collector, std::string(name)}, {Part::device, device}};
}

std::string name_of_collector(std::string_view name, const std::string& device) {
  return fmt::format("The {} collector{}", name, device.empty() ? "" : " of " + device);
}

const char* remedy_for(const Error& error) {
  if (error.reason == Reason::limit) return "raise that limit";
  if (is_shortage(error)) return "raise the exporter's limits on open files and memory";
  return "look for the driver's messages in the kernel log (dmesg)";
}

// Another finding gives `doctor` the exact cause.
bool has_own_finding(const Fault& fault, const HostView& view) {
  return fault.collector == collector::kLimits || fault.collector == collector::kTrace ||
         (fault.collector == collector::kDevices &&
          (view.surroundings.netlink_error || !view.found_devices));
}

// It also stands between the failures of a collector that fails in most scrapes. A lone failure
// is only shown.
void find_failing_collectors(Inquiry& inquiry) {
  std::map<std::string_view, double> scrapes;
  for (const CollectorView& one : inquiry.view.collectors) {
    if (!one.success) continue;
    const auto [runs, is_new] = scrapes.try_emplace(one.name);
    if (is_new) runs->second = inquiry.history.count(inquiry.key(one.name), 1, kFailureWindow);
    const double failures = inquiry.history.count(inquiry.key(one.name, one.device),
                                                  *one.success ? 0 : 1, kFailureWindow);
    const double share = std::min(failures / runs->second, 1.0);
    if (*one.success && share <= inquiry.threshold) continue;
    const Fault* const fault = *one.success ? nullptr : inquiry.view.fault_of(one.name, one.device);
    BlindSpot spot{Finding::Level::unlisted, name_of_collector(one.name, one.device),
                   " fails in " + format_share(share) + " of scrapes", "its series"};
    if (fault != nullptr) {
      spot = {has_own_finding(*fault, inquiry.view) ? Finding::Level::unlisted
                                                    : Finding::Level::problem,
              "", fault->description(), "its series", remedy_for(fault->error)};
    }
    Finding& finding =
        inquiry.report_blind_spot(about_collector(one.name, one.device), std::move(spot));
    if (fault != nullptr)
      finding.summary = fmt::format("{} fails: {}.", name_of_collector(one.name, one.device),
                                    fault->error.message);
    finding.value = share;
    if (share <= inquiry.threshold) finding.severity = Severity::info;
  }
}

void find_truncation(Inquiry& inquiry) {
  const auto examine = [&](std::string_view name, const std::string& device,
                           const ErrorCounts& errors) {
    const auto total = errors.find(Reason::limit);
    if (total == errors.end()) return;
    const double times = inquiry.history.rise(
        inquiry.key(name, device), static_cast<double>(total->second), kTruncationWindow);
    if (times == 0) return;
    About about = about_collector(name, device);
    about[Part::reason] = name_of(Reason::limit);
    inquiry
        .report_blind_spot(
            std::move(about),
            {Finding::Level::unlisted, name_of_collector(name, device),
             " passed one of the exporter's limits " + counted(times, "time") + " in 15 minutes",
             "what lies beyond that limit"})
        .value = times;
  };
  for (const CollectorView& one : inquiry.view.collectors)
    examine(one.name, one.device, one.errors);
  examine("owners", "", inquiry.view.rendering_errors);
}

// An expensive collector rests for nine times its cost, so its values reach eleven times that age
// before the next run ends.
void find_stale_values(Inquiry& inquiry) {
  for (const CollectorView& one : inquiry.view.collectors) {
    if (one.age <= inquiry.threshold || *one.age < 12 * one.duration.value_or(0)) continue;
    inquiry
        .report_blind_spot(about_collector(one.name, one.device),
                           {Finding::Level::unlisted, name_of_collector(one.name, one.device),
                            " has values that are " + format_duration(*one.age) + " old",
                            "what has changed since then"})
        .value = *one.age;
  }
}

void find_missing_values(Inquiry& inquiry) {
  for (const Fault& fault : inquiry.view.faults) {
    if (!fault.is_partial) continue;
    inquiry.report_blind_spot(about_collector(fault.collector, fault.device),
                              {Finding::Level::note, "Some values are missing from ",
                               fault.description(), "single values", remedy_for(fault.error)});
  }
}

void find_collectors_off(Inquiry& inquiry) {
  for (const std::string_view name : inquiry.view.collectors_off) {
    inquiry.report_blind_spot(about_collector(name, ""),
                              {Finding::Level::unlisted, name_of_collector(name, ""), " is off",
                               "its series, and the findings that need them",
                               fmt::format("Start the exporter with --collector.{}.", name)});
  }
}

}  // namespace

FindingKinds kinds_of_collectors() {
  const std::string collector =
      "{{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on {{ "
      "$labels.instance }}";
  return {
      {.name = "exporter_down",
       .severity = Severity::warning,
       .meaning = "Only Prometheus can find this: it cannot scrape a target that was this exporter "
                  "in the last day, or whose job has `rdma` in its name.",
       .fix = "Read the exporter's log on that host.",
       .commands = "curl -i localhost:10879/-/healthy",
       .alert =
           {"exporter", "5m", "The RDMA exporter cannot be scraped.",
            "Prometheus cannot scrape {{ $labels.instance }}, so no other RDMA alert covers it.",
            R"(up{job=~".*rdma.*"} == 0 or (up == 0 and on (job, instance) )"
            "last_over_time(rdma_exporter_info[1d]))"}},
      {.name = "collector_failing",
       .severity = Severity::warning,
       .find = find_failing_collectors,
       .threshold = {Threshold::Unit::share, 0.5, "of the scrapes in 10 minutes"},
       .meaning = "A collector fails. Its series are absent, so the findings that need them are "
                  "too. Below the threshold, the severity is only `info`. Restarting the exporter "
                  "does not end a call that is stuck in the driver, nor the pause after a firmware "
                  "timeout. If results expire, raise `--scrape.max-age`.",
       .fix = "The exporter's log and its page name the cause.",
       .commands = "rdma-resource-exporter show findings\nps -eLo stat,wchan:32,pid,comm | grep ^D "
                   "  # stuck calls",
       .alert = {"exporter", "10m", "A collector of the RDMA exporter fails.",
                 "The " + collector + " fails in {{ $value | humanizePercentage }} of scrapes."},
       .topic = "collector"},
      {.name = "collector_truncated",
       .severity = Severity::warning,
       .find = find_truncation,
       .meaning = "The exporter keeps passing one of its `--limit.*` flags, which its log names.",
       .fix = "Raise that limit, unless the counts are themselves the fault.",
       .commands = "rdma resource show",
       .alert = {"exporter", "20m", "The RDMA exporter keeps passing one of its own limits.",
                 "The " + collector + " passed a limit {{ $value }} times in 15 minutes.", "",
                 Bridge::minutes}},
      {.name = "collector_stale",
       .severity = Severity::warning,
       .find = find_stale_values,
       .threshold = {Threshold::Unit::seconds, 5 * 60, "of age"},
       .meaning = "Values are older than the collector's cost explains. Its present run gets "
                  "answers, but takes far longer than the last.",
       .fix = "Look for a table that has grown suddenly, or an adapter that has become slow.",
       .commands = "rdma resource show\ndmesg | tail -n 50",
       .alert = {"exporter", "3m", "The RDMA exporter serves old values.",
                 "The values of the " + collector + " are {{ $value | humanizeDuration }} old."}},
      {.name = "values_missing",
       .find = find_missing_values,
       .meaning = "A collector has succeeded, but could not read some single values.",
       .fix = "Look for the driver's messages in the kernel log.",
       .topic = "collector"},
      {.name = "collector_off",
       .find = find_collectors_off,
       .meaning = "A collector that is on by default has been switched off.",
       .fix = "Switch it on if you want what it reads."},
      {.name = std::string(kDroppedKind),
       .meaning = "There are more findings than `--limit.findings`, so the least grave are left "
                  "out. The value is their number.",
       .fix = "Mend the others first, or raise --limit.findings."},
      {.name = "no_history",
       .meaning = "A command has found neither a running exporter nor its state, and has judged "
                  "one scrape alone.",
       .fix = "Start the exporter, or name it with --web.listen-address or --state.directory."},
  };
}

}  // namespace rdma
