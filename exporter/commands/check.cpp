#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/finding_source.hpp"
#include "exporter/views/json.hpp"

namespace rdma {

void check(Options options) {
  Source source(options);
  CollectorSet needed =
      collectors_to_judge(options.expectations, options.selection, options.scraper.settings);
  options.scraper.enabled.insert(needed.begin(), needed.end());
  // With --no-collector.limits it stays off, and only ceilings are checked.
  needed.insert(find_collector(collector::kLimits));
  // An epilog or a health check runs often, and each counter and QP costs the adapter a command.
  const bool reads_all =
      is_plain_check(options.expectations, options.selection) || source.player() != nullptr;
  FindingSource findings(source, options, reads_all ? CollectorSet() : needed);
  FindingReport report = findings.report();
  // The expectations are this command's own, so it always reads the host itself.
  Scraper scraper = make_command_scraper(source, options);
  const HostView view = findings.own_view() ? *findings.own_view() : source.latest(scraper, needed);
  const Verdict verdict =
      judge(view, std::move(report.findings), options.expectations, options.selection);
  warn_of_idle_flags(view, options);
  if (source.player() != nullptr && !options.json) complain(source.replay_notice());
  write_output(options.json ? verdict_json(view, verdict) : verdict.text(terminal_of_output()));
  quit(verdict.exit_status());
}

}  // namespace rdma
