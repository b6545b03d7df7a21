#pragma once

#include "findings/journal/journal.hpp"

namespace rdma {

// Writes the journal from each judged view, and counts the connections that fail.
class JournalKeeper {
 public:
  static constexpr std::size_t kMaxFailureSeries = 256;

  // It adds the counts and the new warnings to the view.
  void note(JudgedView& view);

  const Journal& journal() const { return journal_; }
  void restore(Journal journal) { journal_ = std::move(journal); }
  // Changes when there is something new to save.
  std::uint64_t revision() const { return revision_; }

 private:
  struct Standing {
    std::string account;
    JournalEntry entry;
    double value = 0;
  };
  struct Exhaustion {
    std::uint64_t time = 0;
    double events = 0;
  };
  // QPs in ERR are a failed connection only if the adapter or the port has failed them.
  struct FailedQps {
    std::uint32_t count = 0;
    std::uint32_t uncounted = 0;
    std::uint64_t time = 0;
  };
  using QpKey = std::tuple<std::string, std::uint32_t, std::string,
                           std::string>;  // workload, pid, device, peer

  static bool is_below(const std::string& cgroup, const std::string& ancestor) {
    return (cgroup + "/").starts_with(ancestor + "/");
  }

  Account& account_of(const std::string& name, const Owner* owner = nullptr);
  void part_from_earlier_run(const std::string& name, bool holds_objects);
  void write(Account& account, JournalEntry entry);
  void count_failure(const ConnectionFailures& failures);

  // workloads.cpp
  void note_workloads(const JudgedView& view);
  void note_workload(const WorkloadView& workload);
  void note_holder(const DeviceView& device, const Holder& holder, Time now);
  void note_blind_spots(const JudgedView& view, std::uint64_t pause);
  void note_ends(const JudgedView& view);
  void note_kills(const JudgedView& view);
  // events.cpp
  void note_findings(const JudgedView& view);
  std::string account_for(const Finding& finding) const;
  void note_finding(const Finding& finding, const JudgedView& view,
                    std::map<std::string, Standing>& standing);
  void note_incident(const Incident& incident);
  void note_falls(const JudgedView& view);
  void note_failed_qps(const JudgedView& view);
  void count_failed_qps();
  void blame_only_peer(Account& account, const std::string& device);

  Journal journal_;
  std::uint64_t revision_ = 0;
  std::uint64_t trimmed_ = 0;
  std::uint64_t lost_events_ = 0;
  bool has_seen_owners_ = false;
  bool has_seen_findings_ = false;
  std::vector<std::string> warnings_;
  std::map<std::string, Standing> standing_;  // by kind and subject
  std::map<QpKey, FailedQps> failed_qps_;
  std::map<std::string, Exhaustion> retries_ran_out_;  // by device
  std::map<std::string, std::uint64_t> kills_;         // by cgroup
  std::map<std::string, double> falls_;                // by port
  std::map<std::array<std::string, 4>, std::pair<std::uint64_t, std::uint64_t>>
      failures_;  // count, time
};

}  // namespace rdma
