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
          fmt::format("It has {} of {}.{}", amount_in_words(use.resource, *use.current),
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
