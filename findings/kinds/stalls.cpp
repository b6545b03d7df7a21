#include <cmath>

#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr double kSecondsWhenStopped = 10;

struct Stillness {
  Duration length = Duration::max();
  bool has_moved = false;
  const Owner* any = nullptr;
  const Owner* stopped = nullptr;
  const Owner* blocked = nullptr;
};

std::map<std::string, Stillness> stillness_by_workload(const HostView& view) {
  std::map<std::string, Stillness> all;
  for (const DeviceView& device : view.devices) {
    // Its sequence numbers never change.
    if (device.is_irdma()) continue;
    for (const auto& [id, motion] : device.motions) {
      const Holder* const holder = device.holder(id);
      if (holder == nullptr) continue;
      const Owner& owner = holder->owner;
      Stillness& one = all[owner.workload_name()];
      one.length = std::min(one.length, motion.still_for(view.now));
      one.has_moved = one.has_moved || motion.has_moved;
      if (one.any == nullptr) one.any = &owner;
      if (owner.state == 'T' || owner.state == 't') one.stopped = &owner;
      if (owner.state == 'D') one.blocked = &owner;
    }
  }
  return all;
}

void find_still_jobs(Inquiry& inquiry) {
  for (const auto& [workload, one] : stillness_by_workload(inquiry.view)) {
    const double seconds = Seconds(one.length).count();
    // A process that is stopped explains it, whether or not the QPs were ever seen to move.
    if (one.stopped != nullptr ? seconds < std::min(kSecondsWhenStopped, inquiry.threshold)
                               : !one.has_moved || seconds < inquiry.threshold)
      continue;
    const Owner* const culprit = one.stopped != nullptr ? one.stopped : one.blocked;
    const std::string state =
        culprit == nullptr
            ? ""
            : fmt::format(", and {} is {}", culprit->description(),
                          one.stopped != nullptr ? "stopped" : "blocked in the kernel");
    Finding& finding = inquiry.report(
        {{Part::workload, workload}}, std::floor(seconds),
        fmt::format("The QPs of {} have not moved for {}{}{}.", workload,
                    one.has_moved ? "" : "at least ", format_duration(seconds), state),
        "Their sequence numbers have stayed the same. An idle job looks just like a hung one.");
    finding.process = culprit != nullptr ? *culprit : *one.any;
    finding.is_advice = one.stopped == nullptr;
  }
}

}  // namespace

FindingKinds kinds_of_stalls() {
  return {{.name = "job_not_moving",
           .find = find_still_jobs,
           .threshold = {Threshold::Unit::seconds, 120, "without traffic"},
           .meaning = "None of a workload's connected QPs has sent or received lately. It needs "
                      "ten seconds if one of its processes is stopped. DEVX QPs, and those of "
                      "irdma and siw, do not tell whether they move. Where QPs are read in slices, "
                      "it can take two sweeps longer.",
           .fix = "If the job should be busy, look at the stacks of its ranks, beginning with one "
                  "that is stopped or blocked.",
           .commands = "rdma-resource-exporter show connections --job $JOB\nps -o "
                       "pid,stat,wchan,comm -p $PID"}};
}

}  // namespace rdma
