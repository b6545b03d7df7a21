#pragma once

#include <functional>

#include "model/view.hpp"

namespace rdma {

// A host's leak verdicts, from this process's own view or from the running exporter.
struct LeakReport {
  std::string source;  // live or replay
  double window_seconds = 0;
  double watched_seconds = 0;
  std::vector<std::string> devices;
  std::vector<LeakView> leaks;
  std::vector<std::string> unknowns;  // what could not be read, and may hide a leak
  std::vector<std::string> notes;
  std::set<std::string> excluded_devices;

  bool has_enough_history() const { return watched_seconds >= window_seconds; }
  void keep_devices(const std::function<bool(std::string_view)>& is_wanted);
  // What an empty list of leaks means.
  std::string sentence_without_leaks() const;
};

LeakReport leak_report_of(const HostView& view);

// One verdict in the words that the terminal, the page and `check` share.
struct LeakWords {
  explicit LeakWords(const LeakView& view);

  std::string deed;  // "leaks MRs on mlx5_0", which follows the owner's description
  std::string amount;
  std::string rate;
  std::string time_left;
  std::string evidence;
  // The owner's objects by age, the oldest first, each from 0 to 1. A pool is cut off at 1.
  std::vector<double> ages;
  // For each of the largest call sites, a line on its objects and then one for each frame.
  std::vector<std::vector<std::string>> stacks;
};

}  // namespace rdma
