#include "findings/forecast/policy.hpp"
#include "findings/kind.hpp"
#include "findings/leak_words.hpp"
#include "findings/subjects.hpp"
#include "model/leaks/policy.hpp"
#include "model/urgency.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

constexpr double kSecondsInAnHour = 3600;
constexpr double kManyBytesAnHour = 256 << 20;

// Empty if nothing does yet: a cache's first hours look just like a leak.
std::string why_it_warns(Inquiry& inquiry, const LeakView& view) {
  const Leak& leak = view.leak;
  const Duration window = inquiry.view.leak_window;
  const OwnerId& owner = view.owner.id;
  const HistoryKey key =
      inquiry.key(view.device, view.kind, owner.pid, owner.start_ticks.value_or(0), owner.module);
  const double stood = inquiry.history.held_for(key, window);
  const double reach = std::clamp(kForecastPolicy.distant_reach * leak.duration, kSoon,
                                  kForecastPolicy.distant_seconds);
  const bool is_in_reach = view.exhaustion && view.exhaustion->seconds < reach && leak.lull == 0;
  if (inquiry.history.has_held(key.with("in reach"), is_in_reach, window))
    return is_in_reach ? "A limit is in reach." : "A limit was lately in reach.";
  if (2 * view.unusable >= leak.objects) return "Most of them are in ERR or in no use.";
  if (stood - leak.lull >= kLeakPolicy.standing_to_warn * Seconds(window).count())
    return "It has gone on for longer than a cache usually takes to fill.";
  return {};
}

void report_leak(Inquiry& inquiry, const LeakView& leak) {
  const LeakWords words(leak);
  const std::string reason = why_it_warns(inquiry, leak);
  const auto report = [&](std::string_view resource, double value, const std::string& rate) {
    Finding& finding = inquiry.report(
        about_owner_on(leak.owner, leak.device, resource, inquiry.view), value,
        fmt::format("{} leaks {} on {}.", leak.owner.description(), rate, leak.device),
        fmt::format("{} Time left: {}. {}", words.evidence, words.time_left,
                    reason.empty() ? "It may yet be a cache that fills." : reason));
    finding.process = leak.owner;
    if (reason.empty()) finding.severity = Severity::info;
  };
  report(leak.kind, leak.leak.objects_per_second * kSecondsInAnHour, words.rate);
  const double bytes = leak.leak.size_per_second * kSecondsInAnHour;
  if (leak.has_bytes && bytes >= kManyBytesAnHour)
    report(kMrBytes, bytes, format_bytes(bytes) + " of registered memory an hour");
}

// An empty kind stands for all that nldev does not list.
void find_leaks(Inquiry& inquiry, std::string_view kind) {
  for (const DeviceView& device : inquiry.view.devices) {
    for (const LeakView* leak : most_urgent_first(device.leaks)) {
      if (kind.empty() ? nldev::find_table(leak->kind) == nullptr : leak->kind == kind)
        report_leak(inquiry, *leak);
    }
  }
}

void find_short_history(Inquiry& inquiry) {
  const double window = Seconds(inquiry.view.leak_window).count();
  double watched = 0;
  for (const DeviceView& device : inquiry.view.devices)
    watched = std::max(watched, device.watched_seconds);
  if (inquiry.view.devices.empty() || watched >= window) return;
  inquiry
      .report_blind_spot({}, {Finding::Level::unlisted, "Leaks are not judged yet: ",
                              fmt::format("scrapes cover {} so far, and a verdict needs {}",
                                          format_duration(watched), format_duration(window)),
                              "leaks"})
      .value = watched;
}

struct LeakKind {
  const char* name;
  std::string kind;
  const char* noun;
  const char* meaning;
  const char* fix;
  const char* commands;
};

FindingKind kind_of_leak(const LeakKind& one) {
  const std::string amount =
      one.kind.empty()
          ? "{{ $value | humanize }} {{ $labels.resource }} objects"
          : R"({{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }})"
            "{{ $value | humanize }}{{ end }} " +
                plural_of(one.kind);
  return {
      .name = one.name,
      .severity = Severity::warning,
      .find = [kind = one.kind](Inquiry& inquiry) { find_leaks(inquiry, kind); },
      .meaning = joined(one.meaning,
                        " The finding is `info` until a limit is in reach, most of the objects "
                        "are unusable, or the verdict has stood for ten windows."),
      .fix = one.fix,
      .commands = one.commands,
      .alert =
          {"leaks", "2m", fmt::format("A process leaks {}.", one.noun),
           joined(
               kOwnerOnHost, " leaks ", amount, " an hour on {{ $labels.device }}.",
               R"({{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,)"
               R"x(device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance )x"
               R"($labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource))"
               " | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | "
               "humanizeDuration }}.{{ else }} No limit is known.{{ end }}"),
           "", Bridge::outage},
      .is_leak = true};
}

}  // namespace

FindingKinds kinds_of_leaks() {
  const char* const restart =
      "Restart the process before the time left runs out, and report the leak to its authors.";
  return {
      kind_of_leak(
          {"mr_leak", "mr", "memory regions",
           "An owner leaks MRs. At 256 MiB an hour or more, a second finding with "
           "`resource=\"mr_bytes\"` gives the rate in bytes. On the process dashboard, the lines "
           "of MRs by age rise in parallel for a leak. Compare the job's other ranks. A cache need "
           "not evict anything: UCX's has no cap by default, and so neither has Open MPI's or "
           "NIXL's. On EFA, libfabric evicts only at 90% of the device, and ignores "
           "`FI_MR_CACHE_MAX_COUNT`.",
           "If it is a registration cache, cap it with UCX_RCACHE_MAX_REGIONS or "
           "UCX_RCACHE_MAX_SIZE, with FI_MR_CACHE_MAX_COUNT, or on EFA with "
           "FI_EFA_MR_MAX_CACHED_COUNT. Otherwise restart the process before the time left runs "
           "out.",
           "rdma-resource-exporter show leaks --pid $PID\nrdma-resource-exporter show mr --device "
           "$DEV --pid $PID   # many of one length point to one call site"}),
      kind_of_leak(
          {"qp_leak", "qp", "queue pairs",
           "An owner leaks QPs. Many in ERR, RESET or INIT point to failed connections that are "
           "not cleaned up, so look for a peer that is down. Many in RTS point to a connection "
           "cache without a cap.",
           restart,
           "rdma-resource-exporter show qp --device $DEV --pid $PID --state ERR,RESET,INIT"}),
      kind_of_leak({"cq_leak", "cq", "completion queues",
                    "An owner leaks CQs. Those with no `users` have outlived their QPs.", restart,
                    "rdma-resource-exporter show cq --device $DEV --pid $PID"}),
      kind_of_leak({"pd_leak", "pd", "protection domains",
                    "An owner leaks PDs. One with no `users` is forgotten; otherwise an MR or QP "
                    "still holds it.",
                    restart, "rdma-resource-exporter show pd --device $DEV --pid $PID"}),
      kind_of_leak(
          {"srq_leak", "srq", "shared receive queues",
           "An owner leaks SRQs. One cannot be destroyed while a QP uses it, so look for QPs that "
           "leak too, and for a failed `ibv_destroy_srq` that the program ignores.",
           restart, "rdma-resource-exporter show srq --device $DEV --pid $PID"}),
      kind_of_leak({"cm_id_leak", "cm_id", "connection identifiers",
                    "An owner leaks cm_ids. Look for one `dst_addr` that repeats, and for states "
                    "other than CONNECT.",
                    restart, "rdma-resource-exporter show cm_id --device $DEV --pid $PID"}),
      kind_of_leak({"context_leak", "ctx", "device contexts",
                    "A process keeps opening the device and does not close it. Each context holds "
                    "file descriptors, so the process may reach its limit on open files first.",
                    restart,
                    "ls -l /proc/$PID/fd | grep -c /dev/infiniband/\nprlimit --pid $PID --nofile"}),
      kind_of_leak(
          {"untracked_leak", "", "objects that the kernel does not list",
           "With `--trace`: a process leaks a kind of object that `rdma resource` does not list, "
           "such as address handles or DEVX QPs. They count against the adapter's limits all the "
           "same. UCX keeps an address handle for each peer, and never evicts one.",
           restart,
           "rdma-resource-exporter show leaks --pid $PID   # prints the code that creates them"}),
      {.name = "leaks_not_judged",
       .find = find_short_history,
       .meaning = "The exporter has been scraped for less than `--leak.window`, so it can have no "
                  "leak verdict yet.",
       .fix = "Let Prometheus go on scraping the exporter."},
  };
}

}  // namespace rdma
