#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/journal_report.hpp"
#include "exporter/views/selection.hpp"

namespace rdma {

// What has happened to one workload, or to some devices.
struct Explanation {
  std::string workload;
  std::string summary;
  bool is_troubled = false;
  std::vector<JournalEntry> entries;  // in order of time
  std::vector<std::string> unseen;
};

// With a filter on processes, one for each workload that it matches, and otherwise one for the
// devices. `since` leaves out what is older.
std::vector<Explanation> explanations_of(const JournalReport& report, const Selection& selection,
                                         std::optional<Duration> since = {});
// The workloads that have had trouble, the latest first.
std::vector<Explanation> recent_troubles(const JournalReport& report, std::size_t most);
// For a filter that matches nothing.
std::string sentence_on_coverage(const JournalReport& report);

// An entry's text, with its repeats.
std::string line_of(const JournalEntry& entry, const JournalReport& report);
std::string render_explanations(const std::vector<Explanation>& all, const JournalReport& report,
                                const Terminal& terminal);
std::string explanations_json(const std::vector<Explanation>& all, const JournalReport& report);

}  // namespace rdma
