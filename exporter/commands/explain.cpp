#include "base/figures.hpp"
#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/listing.hpp"
#include "exporter/commands/saved_state.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/explanation.hpp"

namespace rdma {
namespace {

Result<JournalReport> find_journal(Source& source, const Options& options) {
  if (source.player() != nullptr) {
    if (!options.json) complain(source.replay_notice());
    Scraper scraper(source.host(), options.scraper, make_command_log(options, LogLevel::error));
    const JudgedView view = source.latest(scraper);
    return journal_report_of(scraper.judge().journal(), view);
  }
  const auto from_exporter = [&] {
    return ask_exporter(options.listen_addresses.at(0), kJournalPath).and_then(parse_journal_json);
  };
  const auto from_state = [&] {
    return restore_state(source.host(), options, options.scraper)
        .and_then([&](const Restored& restored) -> Result<JournalReport> {
          Journal journal = restored.scraper->judge().journal();
          if (journal.now == 0) return fail(Reason::vanished, "the saved state has no journal");
          if (!restored.sentence_on_age().empty())
            complain("the journal was saved " + format_duration(Seconds(restored.age).count()) +
                     " ago, and has nothing later");
          return journal_report_of(
              std::move(journal),
              restored.scraper->scrape({.only = {find_collector(collector::kDevices)}}));
        });
  };
  return from_exporter_or_state(options, from_exporter, from_state);
}

}  // namespace

void explain(Options options) {
  Source source(options);
  const auto report = find_journal(source, options);
  if (!report) {
    complain(report.error().message);
    quit_with_error(kExitFailure,
                    "The journal is kept by a running exporter. Name one with "
                    "--web.listen-address, or its state with --state.directory.");
  }
  warn_if_exporter_replays(report->source, options);
  require_devices(report->devices, options);
  const std::vector<Explanation> all = explanations_of(*report, options.selection, options.since);
  write_output(options.json ? explanations_json(all, *report)
                            : render_explanations(all, *report, terminal_of_output()));
  if (all.empty()) quit_with_error(kExitFailure, sentence_on_coverage(*report));
  quit(EXIT_SUCCESS);
}

}  // namespace rdma
