#include "exporter/views/leak_text.hpp"

#include <cmath>
#include <span>

#include "exporter/formats/paragraph.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

std::string sparkline_of(const std::vector<double>& heights) {
  static constexpr std::array kBars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double height : heights) {
    line += kBars.at(static_cast<std::size_t>(std::ceil(height * (kBars.size() - 1))));
  }
  return line;
}

Paragraph paragraph_of(const LeakView& leak) {
  const LeakWords words(leak);
  Paragraph paragraph{
      leak.owner.description() + " " + words.deed,
      {{"Leaked", words.amount},
       {"Rate", words.rate},
       {"Time left", words.time_left},
       {"Evidence", words.evidence},
       {"Ages", format_duration(leak.leak.duration) + " " + sparkline_of(words.ages) + " now"}}};
  for (const std::vector<std::string>& stack : words.stacks) {
    paragraph.lines.emplace_back("Code", stack.front());
    for (const std::string& frame : std::span(stack).subspan(1)) {
      paragraph.lines.emplace_back("", "  " + frame);
    }
  }
  return paragraph;
}

std::vector<Paragraph> paragraphs_of(const std::vector<ClearedOwner>& cleared) {
  std::vector<Paragraph> paragraphs;
  for (const ClearedOwner& one : cleared) {
    const std::string heading =
        one.owner.description() + " has no verdict for these on " + one.device;
    if (paragraphs.empty() || paragraphs.back().heading != heading)
      paragraphs.push_back({heading, {}, Tone::plain});
    paragraphs.back().lines.emplace_back(
        one.kind.c_str(), format_count(one.held) + " held. " + one.reason + " (" + one.rule + ")");
  }
  return paragraphs;
}

}  // namespace

std::string render_leaks(const LeakReport& report, std::size_t top, const Terminal& terminal) {
  std::vector<Paragraph> paragraphs;
  for (const LeakView* leak : most_urgent_first(report.leaks)) {
    paragraphs.push_back(paragraph_of(*leak));
  }
  std::string text = report.leaks.empty() ? report.sentence_without_leaks() + "\n"
                                          : render_paragraphs(paragraphs, top, terminal);
  if (!report.cleared.empty())
    text += "\n" + render_paragraphs(paragraphs_of(report.cleared), SIZE_MAX, terminal);
  return text;
}

}  // namespace rdma
