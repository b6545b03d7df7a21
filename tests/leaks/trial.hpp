#pragma once

#include "findings/judge.hpp"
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
  // The one limit that is near: device, memlock or memory. That of a device counts objects.
  std::string_view limit = limit::kDevice;
  double max = 1 << 24;
  bool reaches_limit = false;
};

// Half of the leaks reach their limit at the end. A healthy owner's is 3 to 1,000 times its peak.
Conditions random_conditions(const Family& family, const History& history, Random& random);

struct Outcome {
  std::optional<Leak> at_end;
  std::optional<double> first_verdict;
  double seconds_accused = 0;
  int verdicts = 0;             // how often one began
  std::size_t state_bytes = 0;  // at the end
  // An alarm is a finding about a leak or about growth that is a warning or critical.
  std::optional<double> first_alarm;
  std::optional<double> first_page;
  double longest_alarm = 0;
  double alarm_at_end = 0;  // for how long it has stood
  Findings findings;        // at the end
  std::vector<AcquittalView> acquittals;
};

// Runs the real model and judge over the scrapes of one process's MRs.
Outcome run_trial(const History& history, const Conditions& conditions, Random& random);

// The sums over many trials.
struct Score {
  int runs = 0;
  int named = 0;  // at the end
  int ever_named = 0;
  int interrupted = 0;  // the verdict went and returned
  int at_a_limit = 0;
  int in_time = 0;  // of those, with an alarm that stood for the last quarter of an hour
  int alarmed = 0;  // for a quarter of an hour, at any time
  double share_accused = 0;

  void add_trial(const Family& family, unsigned seed);
  void operator+=(const Score& more);
};

}  // namespace rdma::histories
