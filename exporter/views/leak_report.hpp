#pragma once

#include <functional>

#include "findings/leak_words.hpp"

namespace rdma {

// Something that may hide a leak.
struct LeakGap {
  std::string device;  // empty if it concerns them all
  std::string sentence;
  bool is_unknown = true;  // false if it is by choice, or leaves most owners in sight
};

// Why one process's objects of one kind are no leak.
struct ClearedOwner {
  std::string device;
  std::string kind;
  Owner owner;
  double held = 0;
  std::string rule;
  std::string reason;
};

// A host's leak verdicts, from this process's own view or from the running exporter.
struct LeakReport {
  std::string source;  // live or replay
  double window_seconds = 0;
  double watched_seconds = 0;
  std::vector<std::string> devices;
  std::vector<LeakView> leaks;
  std::vector<LeakGap> gaps;
  std::set<std::string> excluded_devices;
  std::vector<ClearedOwner> cleared;  // only of the processes that were asked about

  bool has_enough_history() const { return watched_seconds >= window_seconds; }
  // The sentences of the gaps.
  std::vector<std::string> unknowns() const;
  std::vector<std::string> notes() const;
  void keep_devices(const std::function<bool(std::string_view)>& is_wanted);
  // What an empty list of leaks means.
  std::string sentence_without_leaks() const;
};

LeakReport leak_report_of(const HostView& view, const std::vector<std::uint32_t>& asked_pids = {});

}  // namespace rdma
