#pragma once

#include "model/model.hpp"
#include "tests/leaks/history.hpp"

namespace rdma::histories {

// How the exporter gets to see a history.
struct Conditions {
  double interval = kMinute;
  double first_scrape = 1;       // older objects were there before the exporter
  bool has_two_servers = false;  // the second scrapes at another phase
  double missed_share = 0;
  double restart_at = kNever;
  double down_for = 0;
  bool reuses_ids = false;  // a new object gets the lowest free id, as QPs do
  double end = kEnd;
};

Conditions random_conditions(Random& random);

struct Outcome {
  std::optional<Leak> at_end;
  std::optional<double> first_verdict;
  double seconds_accused = 0;
  int verdicts = 0;             // how often one began
  std::size_t state_bytes = 0;  // at the end
};

// Runs the real model over the scrapes of one process's MRs, each of 4096 bytes.
Outcome run_trial(const History& history, const Conditions& conditions, Random& random);

}  // namespace rdma::histories
