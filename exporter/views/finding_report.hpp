#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/selection.hpp"
#include "findings/finding.hpp"

namespace rdma {

inline constexpr std::string_view kFindingsPath = "/findings.json";

// A host's findings, from this process's own scrape or from the running exporter.
struct FindingReport {
  std::string source;  // live or replay
  std::vector<std::string> devices;
  Findings findings;  // the gravest first

  // Keeps the blind spots too, since they may hide what was asked for.
  void keep_selected(const Selection& selection);
};

FindingReport finding_report_of(const JudgedView& view);

// What it means that none of the findings is a warning or critical. Empty if one is.
std::string sentence_without_trouble(const Findings& findings);
// All but the summary, under their titles, as the terminal and the page show them.
std::vector<std::pair<const char*, std::string>> rows_of(const Finding& finding);

std::string render_findings(const FindingReport& report, std::size_t top, const Terminal& terminal);
std::string findings_json(FindingReport report, std::size_t top = SIZE_MAX);
Result<FindingReport> parse_findings_json(std::string_view text);

}  // namespace rdma
