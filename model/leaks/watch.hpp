#pragma once

#include <algorithm>

#include "model/archive.hpp"
#include "model/leaks/gaps.hpp"
#include "model/leaks/judge.hpp"
#include "model/process_table.hpp"

namespace rdma {

// Gathers the evidence on each owner of one table during a walk, and gives the verdicts after it.
// It keeps a fixed amount for each owner. Times are seconds on the monotonic clock.
class LeakWatch {
 public:
  using Verdicts = std::map<OwnerId, std::shared_ptr<const Leak>>;
  using Acquittals = std::vector<std::pair<OwnerId, Acquittal>>;

  explicit LeakWatch(Duration window) : window_(Seconds(window).count()) {}

  void note_freed(const OwnerId& owner, std::uint32_t first_seen);
  // After a walk, and before its objects are noted as alive.
  void note_walk(std::uint32_t before, std::uint32_t now, std::uint32_t last_birth) {
    gaps_.add_walk(before, now, last_birth, window_);
  }
  void note_alive(const OwnerId& owner, std::uint32_t first_seen, double objects, double size);
  void note_reused_id() { reuses_ids_ = true; }
  // The freed objects were last seen in the walk before, so a gap between scrapes adds no lifetime.
  void judge(std::uint32_t walk_before, std::uint32_t now, const ProcessTable& processes);

  const Verdicts& verdicts() const { return verdicts_; }
  // Without those for few arrivals, which are most.
  const Acquittals& acquittals() const { return acquittals_; }
  bool has_verdict() const {
    return std::ranges::any_of(evidence_, [](const auto& one) { return one.second.is_leaking; });
  }
  void add_processes_to(std::set<OwnerId>& processes) const;

  void save(ArchiveWriter& archive) const;
  void load(ArchiveReader& archive);

 private:
  // Objects that were first seen in the same second.
  struct Batch {
    std::uint32_t first_seen = 0;
    double objects = 0;
  };
  struct Slot {
    Cohort cohort;
    std::uint32_t first_seen = 0;
    Batch last;
  };

  // Objects that were first seen in the same slot of time are one cohort.
  std::uint32_t slot_of(std::uint32_t time) const { return time / slot_seconds_; }

  std::vector<Cohort> cohorts_of(const std::map<std::uint32_t, Slot>& slots, double now) const;
  // Makes it if there is none yet. `first_seen` is that of any of the owner's objects.
  LeakEvidence& evidence_of(const OwnerId& owner, std::uint32_t first_seen);

  const double window_;
  const std::uint32_t slot_seconds_ = static_cast<std::uint32_t>(std::max(1.0, window_ / 30));
  std::map<OwnerId, LeakEvidence> evidence_;
  Gaps gaps_;
  bool reuses_ids_ = false;
  Verdicts verdicts_;
  Acquittals acquittals_;
  // judge() empties these.
  std::map<OwnerId, std::map<std::uint32_t, double>> freed_;  // by first sighting
  std::map<OwnerId, std::map<std::uint32_t, Slot>> alive_;
};

}  // namespace rdma
