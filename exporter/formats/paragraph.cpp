#include "exporter/formats/paragraph.hpp"

#include <fmt/core.h>

namespace rdma {

std::string render_paragraphs(const std::vector<Paragraph>& paragraphs, std::size_t top,
                              const Terminal& terminal) {
  std::string out;
  const std::size_t shown = std::min(top, paragraphs.size());
  for (std::size_t at = 0; at < shown; ++at) {
    out += at > 0 ? "\n" : "";
    out += terminal.painted(TerminalText(paragraphs[at].heading).text, paragraphs[at].tone) + "\n";
    for (const auto& [title, text] : paragraphs[at].lines) {
      out += fmt::format("  {}{}\n", terminal.painted(fmt::format("{:11}", title), Tone::faint),
                         TerminalText(text).text);
    }
  }
  if (const std::size_t rest = paragraphs.size() - shown; rest > 0) {
    out += "\n" + terminal.painted(fmt::format("and {} more (--top)", rest), Tone::faint) + "\n";
  }
  return out;
}

}  // namespace rdma
