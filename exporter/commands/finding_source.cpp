#include "exporter/commands/finding_source.hpp"

#include "exporter/commands/console.hpp"
#include "exporter/http/client.hpp"

namespace rdma {
namespace {

CollectorSet collectors_to_confirm(const std::set<std::string>& leaking_kinds) {
  CollectorSet collectors = leaking_kinds.empty() ? CollectorSet() : collectors_for_leaks();
  std::erase_if(collectors, [&](const CollectorSpec* spec) {
    return nldev::find_table(spec->name) != nullptr &&
           !leaking_kinds.contains(std::string(spec->name));
  });
  return collectors;
}

void say_that_tracing_is_not_saved(Findings& findings) {
  const auto untraced = std::ranges::find(findings, "not_traced", &Finding::kind);
  if (untraced == findings.end()) return;
  untraced->summary = "The exporter traces, but its saved state lacks what tracing has found.";
  untraced->fix = "Read the exporter's page, or its " + std::string(kFindingsPath) + ".";
}

}  // namespace

Result<std::optional<FindingReport>> FindingSource::from_exporter() const {
  auto report =
      ask_exporter(options_.listen_addresses.at(0), kFindingsPath).and_then(parse_findings_json);
  if (!report) return fail(report.error());
  // A check must not pass or fail this host for another's capture.
  if (report->source != "live" && options_.command == Command::check) {
    return fail(Reason::failed, "the running exporter replays a capture");
  }
  const ScraperConfig& config = options_.scraper;
  if (!config.judge.thresholds.empty())
    complain("--finding.threshold has no effect, since the running exporter has judged");
  std::erase_if(report->findings, [&](const Finding& one) {
    return config.judge.disabled.contains(one.kind) ||
           (one.about.contains(Part::device) &&
            !config.settings.wants_device(one.part(Part::device)));
  });
  return std::move(*report);
}

Result<std::optional<FindingReport>> FindingSource::from_state() {
  return restore_state(source_.host(), options_, command_config(options_))
      .map([this](Restored restored) {
        scraper_ = std::move(restored.scraper);
        if (!only_.empty()) only_.merge(collectors_to_confirm(scraper_->model().leaking_kinds()));
        is_state_traced_ = scraper_->judge().journal().is_traced;
        lack_of_history_ = restored.sentence_on_age();
        knows_leaks_ = lack_of_history_.empty();
        if (knows_leaks_ && !restored.has_history)
          lack_of_history_ = "the saved state has no history of findings";
        return std::optional<FindingReport>();
      });
}

FindingReport FindingSource::judge_here(bool steps) {
  if (!scraper_) {
    scraper_ = std::make_unique<Scraper>(source_.host(), command_config(options_),
                                         make_command_log(options_, LogLevel::error));
  }
  view_ = steps ? scraper_->scrape({.outwaits_slow_runs = true}) : source_.latest(*scraper_, only_);
  FindingReport report = finding_report_of(*view_);
  if (is_state_traced_) say_that_tracing_is_not_saved(report.findings);
  const FindingKind& kind = *find_kind("no_history");
  if (lack_of_history_.empty() || options_.scraper.judge.disabled.contains(kind.name))
    return report;
  // This says the same, and why.
  std::erase_if(report.findings, [&](const Finding& one) {
    return (one.kind == "leaks_not_judged" && !knows_leaks_) || one.kind == "not_traced";
  });
  const std::string hidden = std::string(knows_leaks_ ? "" : "leaks, ") +
                             "failed calls, rates of errors, and lost ports and devices";
  const char* const lead = knows_leaks_
                               ? "Apart from leaks, trouble that needs history was not judged: "
                               : "Leaks and other trouble that needs history were not judged: ";
  report.findings.push_back({.kind = kind.name,
                             .summary = lead + lack_of_history_ + ".",
                             .evidence = "Not seen: " + hidden + ".",
                             .fix = kind.fix,
                             .hides = hidden});
  return report;
}

FindingReport FindingSource::report(bool steps) {
  if (scraper_) {
    // From its second scrape on, a command that watches has a history of its own.
    lack_of_history_.clear();
  } else if (source_.player() == nullptr && !source_.is_traced()) {
    auto served = from_exporter_or_state(
        options_, [this] { return from_exporter(); }, [this] { return from_state(); });
    if (served && *served) return std::move(**served);
    if (!served) lack_of_history_ = served.error().message;
  }
  return judge_here(steps);
}

}  // namespace rdma
