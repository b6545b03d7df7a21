#include "exporter/metrics/samples.hpp"

namespace rdma {

// The metric has `finding` and `severity`, and then a label for each part of a subject.
static_assert(metrics::kFinding.label_count() == 2 + kPartNames.size());

void add_findings(const JudgedView& view, Samples& samples) {
  for (const Finding& finding : view.findings) {
    Labels labels = {finding.kind, std::string(name_of(finding.severity))};
    labels.resize(metrics::kFinding.label_count());
    for (const auto& [part, text] : finding.about)
      labels[2 + static_cast<std::size_t>(part)] = text;
    samples.samples().push_back({&metrics::kFinding, std::move(labels), finding.value});
  }
  for (const auto& [device, workload, peer, reason, count] : view.connection_failures)
    samples.add<metrics::kConnectionFailures>(count, device, workload, peer, reason);
  for (const auto& [kind, time] : view.history_starts) {
    samples.add<metrics::kFindingHistoryStart>(time, kind);
  }
}

}  // namespace rdma
