#include "base/strings.hpp"
#include "exporter/cli/flag.hpp"
#include "exporter/cli/values.hpp"

namespace rdma {
namespace {

Setter active_ports(Expectations& expectations) {
  return [&expectations](const std::string& text) -> Result<void> {
    expectations.are_all_ports_active = lowercase(text) == "all";
    expectations.active_ports = parse_number<std::size_t>(text);
    if (expectations.are_all_ports_active || expectations.active_ports) return {};
    return fail(Reason::malformed, "expected a number of ports, or all");
  };
}

std::vector<Flag> filter_flags(Selection& selection, const Settings& settings) {
  // The common flags, --job.pattern among them, are applied before these.
  const auto parse_jobs = [&settings](std::string_view text) {
    return parse_job_list(text, settings.job_pattern != nullptr);
  };
  const std::vector<std::string> show = {"show"};
  const std::vector<std::string> live = {"show", "top", "check"};
  const std::vector<std::string> all = {"show", "top", "check", "explain"};
  return {
      {{"device", "NAME,...", "Only these devices", true, all},
       "",
       extending(selection.devices, parse_word_list)},
      {{"port", "N,...", "Only these ports", true, {"show", "top"}},
       "",
       extending(selection.ports, parse_number_list)},
      {{"pid", "PID,...", "Only these processes", true, all},
       "",
       extending(selection.pids, parse_number_list)},
      {{"comm", "NAME,...", "The processes or kernel modules of these names", true, all},
       "",
       extending(selection.comms, parse_comm_list)},
      {{"job", "ID,...", "The processes of these batch jobs", true, all},
       "",
       extending(selection.jobs, parse_jobs)},
      {{"pod", "NAME,...", "The processes of these pods: NAME, NAMESPACE/NAME or UID", true, all},
       "",
       extending(selection.pods, parse_word_list)},
      {{"uid", "UID,...", "The processes of these users", true, all},
       "",
       extending(selection.uids, parse_number_list)},
      {{"started-after", "SECONDS", "The processes that started at this Unix time or later", false,
        live},
       "",
       into(selection.started_after, parse_count)},
      {{"outside-jobs", "", "The processes that are in no batch job", false, live},
       "",
       into(selection.is_outside_jobs, parse_switch)},
      {{"state", "STATE,...", "Only QPs or cm_ids in these states", true, show},
       "",
       extending(selection.states, parse_word_list)},
      {{"rkey", "KEY,...", "Only the MRs with these remote keys", true, show},
       "",
       extending(selection.rkeys, parse_number_list)},
      {{"lkey", "KEY,...", "Only the MRs with these local keys", true, show},
       "",
       extending(selection.lkeys, parse_number_list)},
  };
}

}  // namespace

std::vector<Flag> flags_of_commands(Options& options) {
  Expectations& expectations = options.expectations;
  std::vector<Flag> flags = filter_flags(options.selection, options.scraper.settings);
  flags.insert(
      flags.end(),
      {
          {{"keys", "", "Show memory keys; needs CAP_NET_ADMIN", false, {"show"}},
           "",
           into(options.keys, parse_switch)},
          {{"top",
            "N",
            "Holders, leaks or failures (default 10; all with --json or a filter), or findings",
            false,
            {"show"}},
           "",
           into(options.top, parse_count)},
          {{"watch", "", "Refresh, and show growth since the start", false, {"show"}},
           "",
           into(options.watch, parse_switch)},
          {{"count",
            "N",
            "Passes (default: no end for show, 1 for capture)",
            false,
            {"show", "capture"}},
           "",
           into(options.count, parse_count)},
          {{"interval",
            "DURATION",
            "Pause between passes (default: 2s for show and top, 15s for capture)",
            false,
            {"show", "top", "capture"}},
           "",
           into(options.interval, parse_duration)},
          {{"sort",
            "COLUMN,...",
            "Sort ports or workloads by this heading; add :asc or :desc",
            false,
            {"top"}},
           "",
           into(options.orders, topview::parse_orders)},
          {{"threshold", "PERCENT", "Fail at this share of a max or ceiling", false, {"check"}},
           "90%",
           into(expectations.threshold, parse_percentage)},
          {{"expect-devices", "N", "Fail with fewer devices", false, {"check"}},
           "",
           into(expectations.devices, parse_count)},
          {{"expect-active",
            "[N]",
            "Fail with fewer than N active ports; without N, if any is inactive",
            false,
            {"check"},
            "all"},
           "",
           active_ports(expectations)},
          {{"since", "DURATION", "Only what has happened in this last time", false, {"explain"}},
           "",
           into(options.since, parse_duration)},
          {{"json", "", "Write JSON", false, {"show", "check", "explain", "doctor"}},
           "",
           into(options.json, parse_switch)},
          {{"symbols",
            "",
            "Keep the names of functions and files that tracing finds",
            false,
            {"capture"}},
           "",
           into(options.symbols, parse_switch)},
          {{"output", "FILE", "Replace this file, atomically", false, {"print"}},
           "",
           into(options.output, parse_path)},
      });
  return flags;
}

}  // namespace rdma
