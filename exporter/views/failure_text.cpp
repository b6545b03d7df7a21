#include "exporter/views/failure_text.hpp"

#include "exporter/formats/paragraph.hpp"

namespace rdma {

std::string render_failures(const FailureReport& report, std::size_t top,
                            const Terminal& terminal) {
  if (report.failures.empty()) return report.sentence_without_failures() + "\n";
  std::vector<Paragraph> paragraphs;
  for (const FailedCalls* calls : report.harmful_first()) {
    const FailureWords words(*calls);
    Paragraph& paragraph =
        paragraphs.emplace_back(Paragraph{calls->process.description() + " " + words.deed});
    for (const auto& [title, text] : words.rows()) paragraph.lines.emplace_back(title, text);
  }
  return render_paragraphs(paragraphs, top, terminal);
}

}  // namespace rdma
