#include "model/leaks/watch.hpp"

#include <utility>

namespace rdma {
namespace {

// Bounds the work on an owner that has lived for weeks.
constexpr double kMaxCohortsOfAnAge = 256;

}  // namespace

std::vector<Cohort> LeakWatch::cohorts_of(const std::map<std::uint32_t, Slot>& slots, double now) {
  std::vector<Cohort> cohorts;
  for (const auto& [number, slot] : slots) {
    const double age = std::max(now - slot.first_seen, 0.0);
    if (cohorts.empty() || cohorts.back().age - age > age / kMaxCohortsOfAnAge)
      cohorts.push_back({age});
    cohorts.back().objects += slot.cohort.objects;
    cohorts.back().size += slot.cohort.size;
    cohorts.back().weight += slot.cohort.weight;
  }
  return cohorts;
}

// [unknown] stands for many processes, one after another, so it is never judged.
void LeakWatch::note_freed(const OwnerId& owner, std::uint32_t first_seen) {
  if (!owner.is_unknown()) ++freed_[owner][first_seen];
}

void LeakWatch::note_alive(const OwnerId& owner, std::uint32_t first_seen, double objects,
                           double size) {
  if (owner.is_unknown()) return;
  Slot& slot = alive_[owner].try_emplace(slot_of(first_seen), Slot{{}, first_seen}).first->second;
  if (slot.last.first_seen != first_seen) slot.last = {first_seen};
  slot.cohort.weight +=
      weight_of_batch(slot.last.objects + objects) - weight_of_batch(slot.last.objects);
  slot.last.objects += objects;
  slot.cohort.objects += objects;
  slot.cohort.size += size;
}

void LeakWatch::judge(std::uint32_t walk_before, std::uint32_t now, const ProcessTable& processes) {
  for (auto& [owner, evidence] : evidence_) evidence.lifetimes.fade(now, window_);
  for (const auto& [owner, batches] : std::exchange(freed_, {})) {
    Lifetimes& lifetimes = evidence_[owner].lifetimes;
    lifetimes.fade(now, window_);
    for (const auto& [first_seen, objects] : batches)
      lifetimes.add(first_seen, walk_before, objects, window_);
  }
  verdicts_.clear();
  const Evidence none;
  for (const auto& [owner, slots] : std::exchange(alive_, {})) {
    const auto found = evidence_.find(owner);
    const Evidence& evidence = found != evidence_.end() ? found->second : none;
    const auto leak =
        judge_leak(cohorts_of(slots, now), evidence.lifetimes, window_, evidence.is_leaking);
    if (!leak) continue;
    verdicts_[owner] = std::make_shared<const Leak>(*leak);
    evidence_.try_emplace(owner);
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
  archive(evidence_.size());
  for (const auto& [owner, evidence] : evidence_)
    archive(owner, evidence.lifetimes, evidence.is_leaking);
}

void LeakWatch::load(ArchiveReader& archive) {
  for (auto left = archive.next<std::size_t>(); left > 0; --left) {
    Evidence& evidence = evidence_[archive.next<OwnerId>()];
    archive(evidence.lifetimes, evidence.is_leaking);
  }
}

}  // namespace rdma
