#include "model/leaks/watch.hpp"

#include <utility>

namespace rdma {
namespace {

// Bounds the work on an owner that has lived for weeks.
constexpr double kMaxCohortsOfAnAge = 256;

}  // namespace

std::vector<Cohort> LeakWatch::cohorts_of(const std::map<std::uint32_t, Slot>& slots,
                                          double now) const {
  std::vector<Cohort> cohorts;
  for (const auto& [number, slot] : slots) {
    const double true_age = std::max(now - slot.first_seen, 0.0);
    const double age = std::max(true_age - gaps_.unwatched_since(slot.first_seen), 0.0);
    if (cohorts.empty() || cohorts.back().age - age > age / kMaxCohortsOfAnAge) {
      cohorts.push_back({.age = age, .true_age = true_age});
    }
    cohorts.back().true_objects += slot.cohort.true_objects;
    cohorts.back().objects += slot.cohort.objects;
    cohorts.back().size += slot.cohort.size;
    cohorts.back().weight += slot.cohort.weight;
  }
  return cohorts;
}

void LeakWatch::note_freed(const OwnerId& owner, std::uint32_t first_seen) {
  if (!owner.is_unnamed()) ++freed_[owner][first_seen];
}

void LeakWatch::note_alive(const OwnerId& owner, std::uint32_t first_seen, double objects,
                           double size) {
  if (owner.is_unnamed()) return;
  Slot& slot = alive_[owner].try_emplace(slot_of(first_seen), Slot{{}, first_seen}).first->second;
  if (slot.last.first_seen != first_seen) slot.last = {first_seen};
  const double counted = objects * gaps_.counted_share(first_seen);
  slot.cohort.weight +=
      weight_of_batch(slot.last.objects + counted) - weight_of_batch(slot.last.objects);
  slot.last.objects += counted;
  slot.cohort.objects += counted;
  slot.cohort.true_objects += objects;
  slot.cohort.size += size;
}

LeakEvidence& LeakWatch::evidence_of(const OwnerId& owner, std::uint32_t first_seen) {
  if (const auto found = evidence_.find(owner); found != evidence_.end()) return found->second;
  if (const auto alive = alive_.find(owner); alive != alive_.end()) {
    first_seen = std::min(first_seen, alive->second.begin()->second.first_seen);
  }
  return evidence_[owner] = {Lifetimes(first_seen)};
}

void LeakWatch::judge(std::uint32_t walk_before, std::uint32_t now, const ProcessTable& processes) {
  for (auto& [owner, evidence] : evidence_) evidence.freed.fade(now, window_);
  for (const auto& [owner, batches] : std::exchange(freed_, {})) {
    Lifetimes& freed = evidence_of(owner, batches.begin()->first).freed;
    freed.fade(now, window_);
    for (const auto& [first_seen, objects] : batches)
      freed.add(first_seen, walk_before, objects, window_);
  }
  const Verdicts before = std::exchange(verdicts_, {});
  acquittals_.clear();
  for (const auto& [owner, slots] : std::exchange(alive_, {})) {
    const std::vector<Cohort> cohorts = cohorts_of(slots, now);
    // Most owners never free or leak anything, and nothing is kept for them.
    LeakEvidence none;
    const auto found = evidence_.find(owner);
    LeakEvidence& evidence = found != evidence_.end() ? found->second : none;
    evidence.level.add(now, sum_of(cohorts, &Cohort::true_objects), window_);
    LeakVerdict verdict = judge_leak(cohorts, evidence, reuses_ids_, window_);
    if (std::holds_alternative<Acquittal>(verdict) && before.contains(owner)) {
      const auto kept = through_a_lull(*before.at(owner), std::get<Acquittal>(verdict), cohorts,
                                       std::max(1.0 * now - walk_before, 1.0), window_);
      if (kept) verdict = *kept;
    }
    if (const auto* const acquittal = std::get_if<Acquittal>(&verdict)) {
      if (acquittal->rule != Acquittal::Rule::few_arrivals)
        acquittals_.emplace_back(owner, *acquittal);
      continue;
    }
    verdicts_[owner] = std::make_shared<const Leak>(std::get<Leak>(verdict));
    evidence_of(owner, slots.begin()->second.first_seen);
  }
  for (auto& [owner, evidence] : evidence_) evidence.is_leaking = verdicts_.contains(owner);
  std::erase_if(evidence_, [&](const auto& entry) {
    return entry.first.is_process() && !processes.is_running(entry.first);
  });
}

void LeakWatch::add_processes_to(std::set<OwnerId>& processes) const {
  for (const auto& [owner, evidence] : evidence_) {
    if (owner.is_process()) processes.insert(owner);
  }
}

void LeakWatch::save(ArchiveWriter& archive) const {
  gaps_.save(archive);
  archive(reuses_ids_, evidence_.size());
  for (const auto& [owner, evidence] : evidence_) archive(owner, evidence);
}

void LeakWatch::load(ArchiveReader& archive) {
  gaps_.load(archive);
  archive(reuses_ids_);
  for (auto left = archive.next<std::size_t>(); left > 0; --left) {
    archive(evidence_[archive.next<OwnerId>()]);
  }
}

}  // namespace rdma
