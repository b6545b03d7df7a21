#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/leak_source.hpp"
#include "exporter/commands/listing.hpp"
#include "exporter/commands/saved_state.hpp"
#include "exporter/views/idle_flags.hpp"
#include "exporter/views/leak_json.hpp"
#include "exporter/views/leak_text.hpp"

namespace rdma {
namespace {

constexpr std::string_view kWhatToDo =
    "A verdict needs history. Start the exporter and let Prometheus scrape it; or name a running "
    "one with --web.listen-address or --state.directory; or add --watch to gather history now.";

void keep_selected(LeakReport& report, const Selection& selection) {
  std::erase_if(report.cleared, [&](const ClearedOwner& one) {
    return !selection.matches_device(one.device) || !selection.matches(one.owner);
  });
  std::erase_if(report.leaks, [&](const LeakView& leak) {
    if (!selection.matches_device(leak.device)) return true;
    if (selection.names_processes() && selection.cannot_judge(leak.owner)) {
      report.gaps.push_back({leak.device, leak.device + ": " + leak.owner.description() +
                                              " leaks, and may be one of the chosen processes"});
    }
    return !selection.matches(leak.owner);
  });
}

// False if something is missing from the answer.
bool show_report(LeakReport report, const Options& options) {
  require_devices(report.devices, options);
  keep_selected(report, options.selection);
  const Terminal terminal = terminal_of_output();
  const std::size_t top = top_of(options);
  write_frame(options.json ? leaks_json(report, top) : render_leaks(report, top, terminal),
              options);
  std::set<std::string> devices = report.excluded_devices;
  devices.insert(report.devices.begin(), report.devices.end());
  std::ranges::for_each(idle_patterns(devices, options.scraper.settings), complain);
  // A lone gap has just been named, in place of the leaks.
  const bool is_named =
      terminal.is_interactive && !options.json && report.leaks.empty() && report.gaps.size() == 1;
  for (const LeakGap& gap : report.gaps) {
    if (!is_named && (gap.is_unknown || !options.json)) complain(gap.sentence);
  }
  return report.unknowns().empty();
}

bool show_replay(Source& source, const Options& options) {
  Scraper scraper(source.host(), options.scraper, make_command_log(options, LogLevel::error));
  if (!options.json) complain(source.replay_notice());
  const CollectorSet only = collectors_for_leaks();
  const std::vector<std::uint32_t>& pids = options.selection.pids;
  if (!options.watch)
    return show_report(leak_report_of(source.latest(scraper, only), pids), options);
  for (std::size_t frame = 1;; ++frame) {
    const bool is_complete = show_report(
        leak_report_of(scraper.scrape({.only = only, .outwaits_slow_runs = true}), pids), options);
    if (frame == options.count || !source.player()->advance()) return is_complete;
    std::this_thread::sleep_for(options.interval.value_or(kWatchInterval));
  }
}

bool show_live(LeakSource& source, const Options& options) {
  for (std::size_t frame = 1;; ++frame) {
    auto report = source.report();
    if (!report) {
      complain(report.error().message);
      if (!options.watch) quit_with_error(kExitFailure, kWhatToDo);
      source.watch_without_history();
      report = source.report();
    }
    if (frame == 1) warn_if_exporter_replays(report->source, options);
    const bool is_complete = show_report(std::move(*report), options);
    if (!options.watch || frame == options.count) return is_complete;
    std::this_thread::sleep_for(options.interval.value_or(kWatchInterval));
  }
}

}  // namespace

void show_leaks(Options options) {
  Source source(options);
  if (source.player() != nullptr) quit(show_replay(source, options) ? EXIT_SUCCESS : kExitFailure);
  LeakSource leaks(source.host(), options, LeakSource::Effort::all_tables);
  if (source.is_traced()) leaks.watch_without_history();
  quit(show_live(leaks, options) ? EXIT_SUCCESS : kExitFailure);
}

}  // namespace rdma
