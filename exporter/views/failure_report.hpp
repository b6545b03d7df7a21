#pragma once

#include "findings/failure_words.hpp"

namespace rdma {

// A host's failed calls, from this process's own view or from the running exporter.
struct FailureReport {
  std::string source;                  // live or replay
  std::vector<std::string> devices;    // with those that have gone since a call failed on them
  std::vector<TraceFeature> features;  // empty without --trace
  std::uint64_t lost_events = 0;
  std::vector<FailedCalls> failures;  // the latest first

  std::vector<const FailedCalls*> harmful_first() const;
  // Whether an empty list means that no verb has failed.
  bool sees_failures() const;
  std::string sentence_without_failures() const;
  // A sentence for each reason why failures or their causes may be missing.
  std::vector<std::string> blind_spots() const;
};

FailureReport failure_report_of(const HostView& view);

}  // namespace rdma
