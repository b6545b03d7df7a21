#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/listing.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/connection_report.hpp"

namespace rdma {
namespace {

// Only the running exporter has seen the QPs connect and move.
std::optional<ConnectionReport> from_exporter(const Options& options) {
  auto served = ask_exporter(options.listen_addresses.at(0), kConnectionsPath)
                    .and_then(parse_connections_json);
  if (served) return std::move(*served);
  if (served.error().reason != Reason::vanished)
    complain(served.error().message + ", so traced peers and movement are not shown");
  return std::nullopt;
}

ConnectionReport own_report(Scraper& scraper, const Selection& selection) {
  const HostView view = scraper.scrape({.outwaits_slow_runs = true, .lists_connections = true});
  if (const auto known = check_devices(view, selection); !known)
    quit_with_error(kExitUsage, known.error().message);
  return connection_report_of(view);
}

}  // namespace

void show_connections(Options options) {
  Source source(options);
  Player* const player = source.player();
  Scraper scraper = make_command_scraper(source, options);
  const Selection& selection = options.selection;
  const auto next_report = [&] {
    if (auto served = player == nullptr ? from_exporter(options) : std::nullopt)
      return std::move(*served);
    ConnectionReport report = own_report(scraper, selection);
    while (player != nullptr && !options.watch && player->advance())
      report = own_report(scraper, selection);
    return report;
  };
  if (player != nullptr && !options.json) complain(source.replay_notice());
  for (std::size_t frame = 1;; ++frame) {
    ConnectionReport report = next_report();
    if (frame == 1) warn_if_exporter_replays(report.source, options);
    require_devices(report.devices, options);
    report.keep_devices([&](const std::string& name) {
      return selection.matches_device(name) && options.scraper.settings.wants_device(name);
    });
    report.keep_processes(selection);
    write_frame(
        options.json ? connections_json(report) : render_connections(report, terminal_of_output()),
        options);
    std::ranges::for_each(report.unknowns, complain);
    if (!options.watch || frame == options.count || (player != nullptr && !player->advance()))
      quit(report.unknowns.empty() ? EXIT_SUCCESS : kExitFailure);
    std::this_thread::sleep_for(options.interval.value_or(kWatchInterval));
  }
}

}  // namespace rdma
