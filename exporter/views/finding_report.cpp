#include "exporter/views/finding_report.hpp"

#include <fmt/core.h>

#include "exporter/formats/paragraph.hpp"
#include "exporter/views/finding_fields.hpp"

namespace rdma {

template <typename Archive>
void fields(Archive& json, FindingReport& report) {
  json("source", report.source);
  json("devices", report.devices);
  json("findings", report.findings);
}

void FindingReport::keep_selected(const Selection& selection) {
  std::erase_if(findings, [&](const Finding& one) {
    if (one.about.contains(Part::device) && !selection.matches_device(one.part(Part::device)))
      return true;
    if (!selection.names_processes() || one.is_blind_spot()) return false;
    if (!one.process) return !selection.may_include(one.part(Part::workload));
    return !(selection.matches(*one.process) || selection.cannot_judge(*one.process));
  });
}

FindingReport finding_report_of(const JudgedView& view) {
  std::set<std::string> devices;
  for (const DeviceView& device : view.devices) devices.insert(device.name);
  for (const Finding& finding : view.findings) devices.insert(finding.part(Part::device));
  devices.erase("");
  return {std::string(view.source()), {devices.begin(), devices.end()}, view.findings};
}

std::string sentence_without_trouble(const Findings& findings) {
  if (std::ranges::any_of(findings, &Finding::is_trouble)) return {};
  const auto blind_spots =
      static_cast<double>(std::ranges::count_if(findings, &Finding::is_blind_spot));
  if (blind_spots == 0) return "Nothing is wrong.";
  return fmt::format("No trouble was seen, but there {} {}.", blind_spots == 1 ? "is" : "are",
                     counted(blind_spots, "blind spot"));
}

std::vector<std::pair<const char*, std::string>> rows_of(const Finding& finding) {
  const std::string since =
      finding.since_seconds > 0 ? ", for " + format_duration(finding.since_seconds) : "";
  return {{"Finding", fmt::format("{}, {}{}", finding.kind, name_of(finding.severity), since)},
          {"Evidence", finding.evidence},
          {"Fix", finding.fix}};
}

std::string render_findings(const FindingReport& report, std::size_t top,
                            const Terminal& terminal) {
  constexpr std::array kTones = {Tone::bad, Tone::warning, Tone::plain};
  std::vector<Paragraph> paragraphs;
  paragraphs.reserve(report.findings.size());
  for (const Finding& finding : report.findings) {
    paragraphs.push_back(
        {finding.summary, rows_of(finding), kTones.at(static_cast<std::size_t>(finding.severity))});
  }
  std::string lead = sentence_without_trouble(report.findings);
  if (!lead.empty()) lead += paragraphs.empty() ? "\n" : "\n\n";
  return lead + render_paragraphs(paragraphs, top, terminal);
}

std::string findings_json(FindingReport report, std::size_t top) {
  report.findings.resize(std::min(report.findings.size(), top));
  return write_report(std::move(report));
}

Result<FindingReport> parse_findings_json(std::string_view text) {
  return read_report<FindingReport>(text, "a list of findings");
}

}  // namespace rdma
