#include "findings/kind.hpp"
#include "findings/subjects.hpp"

namespace rdma {
namespace {

void find_full_devices(Inquiry& inquiry) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const Use& use : device.uses) {
      if (use.limit() <= 0.0 || use.fraction() <= inquiry.threshold) continue;
      inquiry.report(
          {{Part::device, device.name}, {Part::resource, use.resource}}, *use.fraction(),
          fmt::format("{} is at {} of its {} {}.", device.name, format_share(*use.fraction()),
                      use.resource, use.is_bound_by_ceiling() ? "ceiling" : "limit"),
          fmt::format("It has {} of {}.{}",
                      amount_in_words(use.resource, *use.current + use.unlisted),
                      amount_in_words(use.resource, *use.limit()),
                      largest_workload(inquiry.view, device.name, use.resource)));
    }
  }
}

void find_full_memlocks(Inquiry& inquiry) {
  for (const Owner* owner : processes_of(inquiry.view)) {
    const auto share = owner->memlock_share();
    if (share <= inquiry.threshold) continue;
    inquiry
        .report(about_owner(*owner), *share,
                fmt::format("{} is at {} of its memlock limit.", owner->description(),
                            format_share(*share)),
                fmt::format("It has pinned {} of {}.",
                            format_bytes(static_cast<double>(*owner->pinned_bytes)),
                            format_bytes(static_cast<double>(*owner->details->memlock_limit))))
        .process = *owner;
  }
}

void find_full_processes(Inquiry& inquiry) {
  const auto is_full = [&](const OsLimit& one) {
    return one.name != limit::kMemory && one.is_seen() && one.max > 0.0 &&
           *one.used > inquiry.threshold * *one.max;
  };
  if (std::ranges::none_of(inquiry.view.os_limits, is_full)) return;
  const std::vector<const Owner*> owners = processes_of(inquiry.view);
  for (const OsLimit& one : inquiry.view.os_limits) {
    if (!is_full(one)) continue;
    const auto owner =
        std::ranges::find(owners, one.pids.at(0), [](const Owner* any) { return any->id.pid; });
    if (owner == owners.end()) continue;
    About about = about_owner(**owner);
    about[Part::limit] = one.name;
    const double share = *one.used / *one.max;
    inquiry
        .report(std::move(about), share,
                fmt::format("{} is at {} of its {} limit.", (*owner)->description(),
                            format_share(share), one.name),
                fmt::format("It has {:.0f} of {:.0f}.", *one.used, *one.max))
        .process = **owner;
  }
}

void find_unseen_memory(Inquiry& inquiry) {
  for (const OsLimit& one : inquiry.view.os_limits) {
    if (one.name != limit::kMemory || one.is_seen() || processes_of(inquiry.view).empty()) continue;
    inquiry.report_blind_spot({}, {Finding::Level::note, "Limits on memory are not seen: ",
                                   one.pids.empty() ? "/proc/meminfo cannot be read"
                                                    : "the cgroups of some owners cannot be read",
                                   "growth that will end with a process killed for memory"});
    return;
  }
}

void find_full_cgroups(Inquiry& inquiry) {
  for (const CgroupUse& use : cgroup_uses(inquiry.view)) {
    if (use.share() <= inquiry.threshold) continue;
    Finding& finding =
        inquiry.report(about_cgroup(use), use.share(),
                       fmt::format("The cgroup {} is at {} of its {} limit on {}.", use.cgroup.path,
                                   format_share(use.share()), use.resource, use.device),
                       fmt::format("It has {:.0f} of {:.0f}.", use.used, use.limit));
    if (const Holder* const largest = largest_holder(use, inquiry.view)) {
      finding.process = largest->owner;
      finding.evidence += " " + largest->owner.description() + " holds the most.";
    }
  }
}

}  // namespace

FindingKinds kinds_of_limits() {
  const Threshold nearly_full{Threshold::Unit::share, kHighUse, "of the limit"};
  return {
      {.name = "device_near_limit",
       .severity = Severity::warning,
       .find = find_full_devices,
       .threshold = nearly_full,
       .meaning = "A device is near the lower of its limit and its ceiling, for one kind of object "
                  "or for registered bytes.",
       .fix = "Cancel or move the largest workload, which may be a kernel module.",
       .commands = "rdma-resource-exporter show --device $DEV",
       .alert = {"usage", "5m", "An RDMA device is near its limit or ceiling.",
                 joined("{{ $labels.device }} on {{ $labels.instance }} is at {{ $value | "
                        "humanizePercentage }} of its {{ $labels.resource }} limit.",
                        kLargestWorkload)}},
      {.name = "memlock_near_limit",
       .severity = Severity::warning,
       .find = find_full_memlocks,
       .threshold = nearly_full,
       .meaning = "A process has pinned nearly as much as it may. At the limit `ibv_reg_mr` fails "
                  "with ENOMEM.",
       .fix = "Raise the limit where the process is started: LimitMEMLOCK=infinity for its "
              "service, slurmd or the container runtime.",
       .commands = "grep -E 'VmPin|locked memory' /proc/$PID/{status,limits}",
       .alert =
           {"usage", "5m", "A process is near its memlock limit.",
            joined(
                kOwnerOnHost, " has pinned {{ $value | humanizePercentage }} of its memlock limit.",
                R"x({{ range printf "topk(1, rdma_process_mr_bytes{job=%q,instance=%q,pid=%q})" )x",
                "$labels.job $labels.instance $labels.pid | query }} It has registered the most on "
                "{{ .Labels.device }}: {{ .Value | humanize1024 }}B.{{ end }}")}},
      {.name = "process_near_limit",
       .severity = Severity::warning,
       .find = find_full_processes,
       .threshold = nearly_full,
       .meaning = "An owner has nearly as many mappings or open files as it may. With "
                  "`ibv_fork_init`, each MR splits a mapping, and at the limit `ibv_reg_mr` fails "
                  "with ENOMEM.",
       .fix = "Raise vm.max_map_count or the process's limit on open files.",
       .commands = "wc -l /proc/$PID/maps; sysctl vm.max_map_count\nprlimit --pid $PID --nofile",
       .alert =
           {"usage", "5m", "A process is near its limit on mappings or open files.",
            joined(kOwnerOnHost,
                   " is at {{ $value | humanizePercentage }} of its {{ $labels.limit }} limit.")}},
      {.name = "memory_not_seen",
       .find = find_unseen_memory,
       .meaning = "The exporter cannot read the host's memory or some owners' `memory.max`, which "
                  "end most leaks of MRs.",
       .fix = "give the exporter the host's /proc and /sys/fs/cgroup, and its cgroup namespace",
       .topic = "memory"},
      {.name = "cgroup_near_limit",
       .severity = Severity::warning,
       .find = find_full_cgroups,
       .threshold = nearly_full,
       .meaning = "A cgroup is near its `rdma.max`. At the limit, making an object or opening the "
                  "device fails with EAGAIN.",
       .fix = "Raise the cgroup's rdma.max, or restart the process that holds the most.",
       .commands = "cat /sys/fs/cgroup$CGROUP/rdma.{current,max}",
       .alert =
           {"usage", "5m", "A cgroup is near its RDMA limit.",
            "{{ $labels.cgroup }} on {{ $labels.instance }} is at {{ $value | humanizePercentage "
            "}} of its {{ $labels.resource }} limit on {{ $labels.device }}."
            R"({{ range printf "topk(1, sum without (resource) (rdma_process_resources{job=%q,instance=%q,)"
            R"(device=%q}) * on (job, instance, pid, comm) group_left (workload) topk by (job, instance, )"
            R"x(pid, comm) (1, rdma_owner:info{cgroup=~%q}))" $labels.job $labels.instance $labels.device )x"
            R"x((print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }})x"
            " {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) holds the most "
            "objects: {{ .Value | humanize }}.{{ end }}"}},
  };
}

}  // namespace rdma
