#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/http/client.hpp"
#include "exporter/views/failure_json.hpp"
#include "exporter/views/json.hpp"

namespace rdma {
namespace {

std::string finding_text(const Diagnosis& finding, const Terminal& terminal) {
  static constexpr std::array kTones = {Tone::good, Tone::warning, Tone::bad};
  const Tone tone = kTones.at(static_cast<std::size_t>(finding.level));
  std::string out = fmt::format("{} {:16}  {}\n",
                                terminal.painted(fmt::format("{:8}", finding.level_name()), tone),
                                finding.subject, TerminalText(finding.seen).text);
  for (const auto& [label, text] : {std::pair("lost:", finding.lost), {"fix: ", finding.fix}}) {
    if (text.empty()) continue;
    out += fmt::format("{:27}{} {}\n", "", terminal.painted(label, Tone::faint),
                       TerminalText(text).text);
  }
  return out;
}

// The service may have fewer privileges than this command, so its own word counts too.
std::vector<Diagnosis> findings_on_tracing(const HostView& view, const Options& options) {
  std::vector<Diagnosis> findings;
  if (view.trace) {
    findings =
        diagnose_tracing(view.trace->features, view.is_replay ? "the capture" : "this command");
  }
  if (!view.is_replay) {
    const auto served =
        ask_exporter(options.listen_addresses.at(0), kFailuresPath).and_then(parse_failures_json);
    if (served && served->source == view.source()) {
      std::ranges::move(diagnose_tracing(served->features, "the running exporter"),
                        std::back_inserter(findings));
    }
  }
  return findings;
}

}  // namespace

void doctor(Options options) {
  // The diagnosis also covers collectors and findings that are switched off.
  options.scraper.enabled.merge(default_collectors());
  options.scraper.judge = {};
  Source source(options);
  Scraper scraper = make_command_scraper(source, options);
  const JudgedView view = source.latest(scraper);
  std::vector<Diagnosis> findings = diagnose(view);
  std::vector<Diagnosis> tracing = findings_on_tracing(view, options);
  // The running exporter sees what this command has just missed.
  std::erase_if(findings, [&](const Diagnosis& one) {
    return !tracing.empty() && one.subject == "unlisted objects";
  });
  std::ranges::move(tracing, std::back_inserter(findings));
  warn_of_idle_flags(view, options);
  if (options.json) {
    write_output(diagnosis_json(view, findings));
  } else {
    if (source.player() != nullptr) complain(source.replay_notice());
    const Terminal terminal = terminal_of_output();
    for (const Diagnosis& finding : findings) write_output(finding_text(finding, terminal));
  }
  const auto is_problem = [](const Diagnosis& one) { return one.level == Finding::Level::problem; };
  quit(std::any_of(findings.begin(), findings.end(), is_problem) ? kExitFailure : EXIT_SUCCESS);
}

}  // namespace rdma
