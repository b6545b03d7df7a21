#pragma once

#include <vector>

#include "exporter/formats/html.hpp"
#include "findings/finding.hpp"

// What the page's sections are made of, and the sections.
namespace rdma {

Html styled(const char* tag, std::string style, const Html& content);
Html link_to(std::string target, const Html& content);
Html remark(const Html& text);

// In a narrow window a row becomes a block, and each of its cells shows its title.
struct PageCell {
  std::string title;
  Html content;
  std::string style;
};
using PageRow = std::vector<PageCell>;

PageCell number_cell(std::string title, const std::string& text, bool is_zero = false);
// The first row gives the titles.
Html table_card(const std::vector<PageRow>& rows);
// "warning" or "bad" for a share of a limit that is high, and else empty.
std::string tone_of_share(double share);

// A whole document that needs no script and no other file. It reloads itself unless `refresh` is
// empty.
std::string html_document(const std::string& title, const Html& body,
                          const std::string& refresh = "");

Html finding_cards(const Findings& findings);
Html workload_table(const HostView& view);
Html device_cards(const JudgedView& view);
Html holder_table(const HostView& view);
Html oldest_regions(const HostView& view);

}  // namespace rdma
