#include "exporter/views/failure_text.hpp"

#include "exporter/formats/paragraph.hpp"

namespace rdma {

std::string render_failures(const FailureReport& report, std::size_t top,
                            const Terminal& terminal) {
  if (report.failures.empty()) return report.sentence_without_failures() + "\n";
  std::vector<Paragraph> paragraphs;
  for (const FailedCalls& calls : report.failures) {
    const FailureWords words(calls);
    paragraphs.push_back({calls.process.description() + " " + words.deed,
                          {{"Call", words.call}, {"Cause", words.cause}, {"Fix", words.fix}}});
  }
  return render_paragraphs(paragraphs, top, terminal);
}

}  // namespace rdma
