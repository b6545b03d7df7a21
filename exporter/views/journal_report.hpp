#pragma once

#include "findings/journal/journal.hpp"

namespace rdma {

inline constexpr std::string_view kJournalPath = "/journal.json";

// A host's journal, from this process's own scrapes or from the running exporter.
struct JournalReport {
  std::string source;  // live or replay
  Journal journal;
  std::optional<double> boot_time;   // in seconds since the epoch; absent in a replay
  std::vector<std::string> devices;  // the host's present ones, and those that the journal names

  // Such as "03:12:41", in local time, and with the date unless that is today's. A replay counts
  // from its first pass.
  std::string clock(std::uint64_t time) const;
};

// `view` is that of the scrape which has just been noted.
JournalReport journal_report_of(Journal journal, const HostView& view);

std::string journal_json(JournalReport report);
Result<JournalReport> parse_journal_json(std::string_view text);

}  // namespace rdma
