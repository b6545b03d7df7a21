#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/leak_source.hpp"
#include "exporter/views/json.hpp"

namespace rdma {
namespace {

std::string verdict_text(const Verdict& verdict, const Terminal& terminal) {
  std::string out;
  const auto add = [&](const char* word, Tone tone, const std::string& reason) {
    out += terminal.painted(word, tone) + " " + TerminalText(reason).text + "\n";
  };
  for (const std::string& reason : verdict.failures) add("FAILED:", Tone::bad, reason);
  for (const std::string& reason : verdict.unknowns) add("UNKNOWN:", Tone::warning, reason);
  if (out.empty()) add("OK:", Tone::good, verdict.summary);
  for (const std::string& reason : verdict.warnings) add("WARNING:", Tone::warning, reason);
  return out;
}

// Without an exporter or its state there is no history, and so no verdict to go by.
LeakReport known_leaks(const HostView& view, LeakSource& history) {
  if (view.is_replay || view.devices.empty()) return {.leaks = leak_report_of(view).leaks};
  const auto report = history.report();
  return report && report->source == view.source() ? *report : LeakReport();
}

}  // namespace

void check(Options options) {
  Source source(options);
  CollectorSet needed =
      collectors_to_judge(options.expectations, options.selection, options.scraper.settings);
  options.scraper.enabled.insert(needed.begin(), needed.end());
  // With --no-collector.limits it stays off, and only ceilings are checked.
  needed.insert(find_collector("limits"));
  if (source.player() != nullptr) needed.merge(collectors_for_leaks());
  Scraper scraper = make_command_scraper(source, options);
  const HostView view = source.latest(scraper, needed);
  LeakSource history(source.host(), options, LeakSource::Effort::standing_verdicts);
  const LeakReport known = known_leaks(view, history);
  Verdict verdict = judge(view, known.leaks, options.expectations, options.selection);
  for (const std::string& unknown : known.unknowns) verdict.warnings.push_back("leaks: " + unknown);
  warn_of_idle_flags(view, options);
  if (source.player() != nullptr && !options.json) complain(source.replay_notice());
  write_output(options.json ? verdict_json(view, verdict)
                            : verdict_text(verdict, terminal_of_output()));
  quit(verdict.exit_status());
}

}  // namespace rdma
