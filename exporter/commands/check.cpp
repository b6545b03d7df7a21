#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/source.hpp"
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
  return out;
}

}  // namespace

void check(Options options) {
  Source source(options);
  CollectorSet needed =
      collectors_to_judge(options.expectations, options.selection, options.scraper.settings);
  options.scraper.enabled.insert(needed.begin(), needed.end());
  // This one stays off if it was switched off: then only ceilings are checked.
  needed.insert(find_collector("limits"));
  Scraper scraper = make_command_scraper(source, options);
  const HostView view = source.latest(scraper, needed);
  const Verdict verdict = judge(view, options.expectations, options.selection);
  warn_of_idle_flags(view, options);
  if (source.player() != nullptr && !options.json) complain(source.replay_notice());
  write_output(options.json ? verdict_json(view, verdict)
                            : verdict_text(verdict, terminal_of_output()));
  quit(verdict.exit_status());
}

}  // namespace rdma
