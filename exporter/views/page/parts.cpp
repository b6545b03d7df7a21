#include "exporter/views/page/parts.hpp"

#include <fmt/core.h>

#include "exporter/views/page/style.hpp"

namespace rdma {

Html styled(const char* tag, std::string style, const Html& content) {
  return Html::element(tag, {{"class", std::move(style)}}, content);
}

Html link_to(std::string target, const Html& content) {
  return Html::element("a", {{"href", std::move(target)}}, content);
}

Html remark(const Html& text) { return styled("p", "faint", text); }

PageCell number_cell(std::string title, const std::string& text, bool is_zero) {
  return {std::move(title), text, is_zero ? "number faint zero" : "number"};
}

Html table_card(const std::vector<PageRow>& rows) {
  Html head;
  for (const PageCell& cell : rows.at(0))
    head += styled("th", cell.style.starts_with("number") ? "number" : "", cell.title);
  Html body;
  for (const PageRow& row : rows) {
    Html cells;
    for (const auto& [title, content, style] : row)
      cells += Html::element("td", {{"class", style}, {"data-title", title}}, content);
    body += Html::element("tr", cells);
  }
  return styled(
      "div", "card",
      styled("table", "list",
             Html::element("thead", Html::element("tr", head)) + Html::element("tbody", body)));
}

std::string tone_of_share(double share) {
  if (share >= kCriticalUse) return "bad";
  return share >= kHighUse ? "warning" : "";
}

std::string html_document(const std::string& title, const Html& body, const std::string& refresh) {
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}<link rel="icon" href="data:,">
{}
<style>{}</style>
{}
</html>
)",
      refresh.empty() ? "" : R"(<meta http-equiv="refresh" content=")" + refresh + "\">\n",
      Html::element("title", title).markup(), kPageStyle, Html::element("body", body).markup());
}

}  // namespace rdma
