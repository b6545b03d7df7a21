#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/finding_source.hpp"
#include "exporter/commands/listing.hpp"

namespace rdma {

void show_findings(Options options) {
  Source source(options);
  Player* const player = source.player();
  if (player != nullptr && !options.json) complain(source.replay_notice());
  FindingSource findings(source, options);
  for (std::size_t frame = 1;; ++frame) {
    FindingReport report = findings.report(options.watch);
    if (frame == 1) warn_if_exporter_replays(report.source, options);
    if (const auto& view = findings.own_view()) {
      report.devices.insert(report.devices.end(), view->excluded_devices.begin(),
                            view->excluded_devices.end());
    }
    require_devices(report.devices, options);
    std::erase_if(report.devices, [&](const std::string& name) {
      return !options.selection.matches_device(name) ||
             !options.scraper.settings.wants_device(name);
    });
    report.keep_selected(options.selection);
    const std::size_t top = options.top.value_or(SIZE_MAX);
    write_frame(options.json ? findings_json(report, top)
                             : render_findings(report, top, terminal_of_output()),
                options);
    if (!options.watch || frame == options.count || (player != nullptr && !player->advance()))
      quit(EXIT_SUCCESS);
    std::this_thread::sleep_for(options.interval.value_or(kWatchInterval));
  }
}

}  // namespace rdma
