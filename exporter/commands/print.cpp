#include <sys/stat.h>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/formats/exposition.hpp"
#include "exporter/metrics/renderer.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

mode_t mode_of_new_files() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
}

}  // namespace

void print(Options options) {
  const mode_t mode = mode_of_new_files();
  // In a file for node_exporter's textfile collector, process_* would clash with its own.
  if (!options.output.empty()) options.scraper.enabled.erase(find_collector(collector::kSelf));
  Source source(options);
  const Log log = make_command_log(options, LogLevel::warn);
  Scraper scraper(source.host(), options.scraper, log);
  const auto state = keep_state(source, scraper, options, log);
  if (state) state->start();
  const JudgedView view = source.latest(scraper);
  if (state) state->finish();
  warn_of_idle_flags(view, options);
  const std::string text =
      render(MetricsRenderer(options.scraper.settings, log).render(view), Format::prometheus_text);
  if (options.output.empty()) {
    write_output(text);
  } else if (const auto written = replace_file(options.output, text, mode); !written) {
    quit_with_error(kExitFailure, written.error().message);
  }
  quit(view.found_devices ? EXIT_SUCCESS : kExitFailure);
}

}  // namespace rdma
