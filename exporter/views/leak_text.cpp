#include "exporter/views/leak_text.hpp"

#include <fmt/core.h>

#include <cmath>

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

std::string paragraph_of(const LeakView& leak, const Terminal& terminal) {
  const LeakWords words(leak);
  std::string out =
      terminal.painted(TerminalText(leak.owner.description() + " " + words.deed).text, Tone::bad);
  for (const auto& [title, text] :
       {std::pair("Leaked", words.amount),
        {"Rate", words.rate},
        {"Time left", words.time_left},
        {"Evidence", words.evidence},
        {"Ages", format_duration(leak.leak.duration) + " " + sparkline_of(words.ages) + " now"}}) {
    out += "\n  " + terminal.painted(fmt::format("{:11}", title), Tone::faint) +
           TerminalText(text).text;
  }
  return out + "\n";
}

}  // namespace

std::string render_leaks(const LeakReport& report, std::size_t top, const Terminal& terminal) {
  if (report.leaks.empty()) return report.sentence_without_leaks() + "\n";
  std::string out;
  std::size_t shown = 0;
  for (const LeakView* leak : most_urgent_first(report.leaks)) {
    if (shown == top) break;
    out += (shown++ > 0 ? "\n" : "") + paragraph_of(*leak, terminal);
  }
  if (const std::size_t rest = report.leaks.size() - shown; rest > 0) {
    out += "\n" + terminal.painted(fmt::format("and {} more (--top)", rest), Tone::faint) + "\n";
  }
  return out;
}

}  // namespace rdma
