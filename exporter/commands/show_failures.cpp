#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/listing.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/failure_json.hpp"
#include "exporter/views/failure_text.hpp"

namespace rdma {
namespace {

constexpr std::string_view kHowToTrace =
    "Failed calls are seen only while tracing. Start the exporter with --trace; or name a running "
    "one with --web.listen-address; or, as root, add --trace --watch to trace from now on.";

// False if something may be missing from the answer.
bool show_frame(FailureReport report, const Options& options) {
  const Selection& selection = options.selection;
  require_devices(report.devices, options);
  std::set<std::string> doubts;
  std::erase_if(report.failures, [&](const FailedCalls& calls) {
    if (!selection.matches_device(calls.device) ||
        (!calls.device.empty() && !options.scraper.settings.wants_device(calls.device)))
      return true;
    if (selection.names_processes() && selection.cannot_judge(calls.process))
      doubts.insert(Selection::sentence_of_doubt(calls.device, calls.process));
    return !selection.matches(calls.process);
  });
  const Terminal terminal = terminal_of_output();
  write_frame(options.json ? failures_json(report, top_of(options))
                           : render_failures(report, top_of(options), terminal),
              options);
  if (!options.json) std::ranges::for_each(report.blind_spots(), complain);
  std::ranges::for_each(doubts, complain);
  return report.sees_failures() && doubts.empty();
}

FailureReport ask_running_exporter(const Options& options) {
  auto report =
      ask_exporter(options.listen_addresses.at(0), kFailuresPath).and_then(parse_failures_json);
  if (report && !report->features.empty()) return std::move(*report);
  complain(report ? "the running exporter does not trace" : report.error().message);
  quit_with_error(kExitFailure, kHowToTrace);
}

}  // namespace

void show_failures(Options options) {
  Source source(options);
  Player* const player = source.player();
  Scraper scraper(source.host(), options.scraper, make_command_log(options, LogLevel::error));
  const CollectorSet only = {find_collector(collector::kTrace)};
  if (player != nullptr && !options.json) complain(source.replay_notice());
  const auto next_report = [&] {
    if (player == nullptr && !source.is_traced()) return ask_running_exporter(options);
    return failure_report_of(options.watch
                                 ? scraper.scrape({.only = only, .outwaits_slow_runs = true})
                                 : source.latest(scraper, only));
  };
  for (std::size_t frame = 1;; ++frame) {
    FailureReport report = next_report();
    if (frame == 1) warn_if_exporter_replays(report.source, options);
    const bool is_complete = show_frame(std::move(report), options);
    if (!options.watch || frame == options.count || (player != nullptr && !player->advance())) {
      quit(is_complete ? EXIT_SUCCESS : kExitFailure);
    }
    std::this_thread::sleep_for(options.interval.value_or(kWatchInterval));
  }
}

}  // namespace rdma
