#include "exporter/views/page/runbook.hpp"

#include "base/strings.hpp"
#include "exporter/views/page/parts.hpp"

namespace rdma {
namespace {

Html paragraph_with_code(std::string_view text) {
  Html content;
  for (bool is_code = false; !text.empty(); is_code = !is_code) {
    const std::string_view piece = text.substr(0, text.find('`'));
    content += is_code ? Html::element("code", piece) : Html(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return Html::element("p", content);
}

std::string threshold_in_words(const Threshold& threshold) {
  if (threshold.unit == Threshold::Unit::share) return format_share(threshold.value);
  return threshold.unit == Threshold::Unit::seconds ? format_duration(threshold.value)
                                                    : format_count(threshold.value);
}

}  // namespace

std::string runbook_anchor(const FindingKind& kind) { return lowercase(kind.title()); }

std::vector<std::string> runbook_paragraphs(const FindingKind& kind) {
  std::string facts = fmt::format("`{}`, {}.", kind.name, name_of(kind.severity));
  if (kind.threshold.unit != Threshold::Unit::none) {
    facts += fmt::format(" The threshold is {} {}.", threshold_in_words(kind.threshold),
                         kind.threshold.meaning);
  }
  if (const auto wait = parse_seconds(kind.alert.wait))
    facts += " The alert waits " + format_duration(*wait) + ".";
  return {facts + " " + kind.meaning, "Fix: " + kind.fix};
}

std::string render_runbook() {
  Html body =
      Html::element("header", Html::element("h1", "RDMA runbook") + link_to("./", "This host")) +
      paragraph_with_code(kRunbookLead);
  for (const FindingKind& kind : all_finding_kinds()) {
    Html entry = Html::element("h3", kind.title());
    for (const std::string& text : runbook_paragraphs(kind)) entry += paragraph_with_code(text);
    for (const std::string_view command : split(kind.commands, '\n'))
      entry += Html::element("pre", command);
    body +=
        Html::element("section", {{"id", runbook_anchor(kind)}, {"class", "card entry"}}, entry);
  }
  return html_document("RDMA runbook", body);
}

}  // namespace rdma
