#include "exporter/scrape/round.hpp"

namespace rdma {
namespace {

constexpr Duration kCheckInterval = std::chrono::milliseconds(25);

}  // namespace

void Round::add(Target& target, const CollectorSpec& spec,
                const std::shared_ptr<const Subject>& subject, Duration reusable_for) {
  const auto slot = target.slots->find(&spec);
  if (slot == target.slots->end() || target.outcomes.contains(&spec)) return;
  waits_.push_back({&target, &spec, slot->second.get(),
                    slot->second->request(pass_, subject, lanes_.of(spec.lane), reusable_for)});
}

Time Round::give_up_time(const Wait& wait, const Patience& patience) const {
  if (patience.outwaits_slow_runs) {
    // A queued run is not stuck as long as any other run makes progress.
    Time progress = wait.ticket.submitted;
    for (const Wait& any : waits_) progress = std::max(progress, any.slot->last_progress());
    return progress + patience.allowance;
  }
  // A run that has already outlasted one scrape does not hold up the next.
  const Time deadline = std::min(patience.scrape_began, wait.ticket.submitted) + patience.allowance;
  return wait.ticket.expected_end > deadline ? patience.scrape_began : deadline;
}

void Round::wait(const Patience& patience) {
  // The last to start is likely the last to end, so this thread sleeps only once or twice.
  std::reverse(waits_.begin(), waits_.end());
  for (const Wait& wait : waits_) {
    for (Duration sleep{}; !wait.slot->wait_for(wait.ticket, sleep);) {
      lanes_.dispatch();
      if (patience.is_replay) lanes_.work_if_threadless();
      sleep = std::min(give_up_time(wait, patience) - host_.now(), kCheckInterval);
      if (sleep <= Duration()) break;
    }
  }
  for (const Wait& wait : waits_)
    wait.target->outcomes[wait.spec] = wait.slot->outcome(wait.ticket);
  waits_.clear();
}

}  // namespace rdma
