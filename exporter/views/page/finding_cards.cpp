#include "exporter/views/finding_report.hpp"
#include "exporter/views/page/parts.hpp"
#include "exporter/views/page/runbook.hpp"
#include "findings/kind.hpp"

namespace rdma {
namespace {

constexpr std::size_t kShownOfAKind = 3;

Html finding_card(const Finding& finding) {
  constexpr std::array kTones = {"bad", "warning", "info"};
  Html lines = styled("p", "summary", Html::element("bdi", finding.summary));
  for (const auto& [title, text] : rows_of(finding)) {
    const bool is_name = std::string_view(title) == "Finding";
    const std::string entry =
        fmt::format(".{}#{}", kRunbookPath, runbook_anchor(*find_kind(finding.kind)));
    lines += Html::element("p", styled("span", "faint", title) + " " +
                                    (is_name ? link_to(entry, text) : Html::element("bdi", text)));
  }
  return styled(
      "div", std::string("card finding ") + kTones.at(static_cast<std::size_t>(finding.severity)),
      lines);
}

// What is only information takes a line, and opens to the rest.
Html finding_line(const Finding& finding) {
  return Html::element("details", Html::element("summary", Html::element("bdi", finding.summary)) +
                                      finding_card(finding));
}

}  // namespace

Html finding_cards(const Findings& findings) {
  const std::string lead = sentence_without_trouble(findings);
  Html trouble;
  Html blind_spots;
  Html advice;
  std::map<std::string, std::size_t> counts;
  for (const Finding& finding : findings) {
    if (++counts[finding.kind] > kShownOfAKind) continue;
    if (finding.is_trouble()) {
      trouble += finding_card(finding);
    } else {
      (finding.is_blind_spot() ? blind_spots : advice) += finding_line(finding);
    }
  }
  Html all = lead.empty() ? styled("div", "devices", trouble) : styled("p", "summary", lead);
  if (!blind_spots.markup().empty())
    all += styled("div", "card notes", styled("p", "faint", "Blind spots") + blind_spots);
  if (!advice.markup().empty())
    all += styled("div", "card notes", styled("p", "faint", "Advice") + advice);
  for (const auto& [kind, count] : counts) {
    if (count > kShownOfAKind)
      all += remark(fmt::format("And {} more of {}, which `show findings` lists.",
                                count - kShownOfAKind, kind));
  }
  return all;
}

}  // namespace rdma
