#include <fmt/format.h>

#include "base/strings.hpp"
#include "exporter/views/page/runbook.hpp"
#include "host/files.hpp"
#include "tests/tools/reference/pages.hpp"

namespace rdma {
namespace {

// Prints the file up to the end of the line that has the mark.
void copy_head(const std::string& path, std::string_view mark) {
  const std::string text = read_user_file(path, SIZE_MAX).value();
  const std::size_t at = text.find(mark);
  if (at == std::string::npos) throw std::runtime_error(fmt::format("{} lacks '{}'", path, mark));
  fmt::print("{}\n", text.substr(0, text.find('\n', at)));
}

std::string expression_of(const FindingKind& kind) {
  const AlertRule& alert = kind.alert;
  if (!kind.find) return alert.also;
  std::string series = fmt::format(R"(rdma_finding{}{{finding="{}", severity!="info"}})",
                                   alert.bridge == Bridge::outage ? ":held" : "", kind.name);
  if (alert.bridge == Bridge::minutes) series = "last_over_time(" + series + "[3m])";
  return "max without (finding, severity) (" + series + ")" +
         (alert.also.empty() ? "" : " or " + alert.also) +
         (alert.unless.empty() ? "" : " unless " + alert.unless);
}

void write_alert(const FindingKind& kind) {
  // Under Kubernetes, and often elsewhere, an instance is a host without its port.
  constexpr std::string_view kExporter =
      R"(http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }})";
  const AlertRule& alert = kind.alert;
  fmt::print("\n      - alert: {}\n        expr: {}\n", kind.alert_name(), expression_of(kind));
  if (!alert.wait.empty()) fmt::print("        for: {}\n", alert.wait);
  fmt::print(R"(        labels:
          severity: {}
        annotations:
          summary: {}
          description: >-
            {}
            {}
          runbook_url: {}{}#{}
)",
             name_of(kind.severity), alert.summary, alert.text, kind.fix, kExporter, kRunbookPath,
             runbook_anchor(kind));
}

}  // namespace

void write_rules(const std::string& path) {
  copy_head(path, "scripts/generate writes the rest");
  for (const FindingKind& kind : all_finding_kinds()) {
    if (path.ends_with("/" + kind.alert.file + ".rules.yml")) write_alert(kind);
  }
}

void write_runbook(const std::string& path) {
  copy_head(path, "## Runbook");
  fmt::print(
      "\n`scripts/generate` writes this section from `findings/kinds/`, and the exporter serves it "
      "at `{}`.\n{}\n",
      kRunbookPath, kRunbookLead);
  for (const bool has_alert : {true, false}) {
    if (!has_alert) fmt::print("\n## Findings without an alert\n");
    for (const FindingKind& kind : all_finding_kinds()) {
      if (kind.alert.file.empty() == has_alert) continue;
      fmt::print("\n### {}\n\n{}\n", kind.title(), fmt::join(runbook_paragraphs(kind), "\n\n"));
      if (!kind.commands.empty()) fmt::print("\n```sh\n{}\n```\n", kind.commands);
    }
  }
}

}  // namespace rdma
