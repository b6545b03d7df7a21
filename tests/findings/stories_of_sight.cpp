#include "tests/findings/story.hpp"

namespace rdma {
namespace {

// For a kind that has no alert, and needs no history.
Story story_of_note(const char* kind, const Script& trouble) {
  return {kind, 0, [trouble](MadeUpHost& host) {
            if (host.is_bad) trouble(host);
          }};
}

void set_counter_mode(MadeUpHost& host, bool is_automatic) {
  host.device().info->driver = "mlx5_core";
  host.device().counter_modes[1] = {is_automatic, is_automatic};
}

}  // namespace

std::vector<Story> stories_of_sight() {
  const std::map<std::string, std::string> collector = {{"collector", "qp"}, {"device", "d0"}};
  return {
      {"collector_failing",
       25,
       [](MadeUpHost& host) {
         host.view.collectors.push_back({"qp", "d0", !host.is_bad && host.minute != 5});
       },
       {{collector, "The qp collector of d0 on n1 fails in 100% of scrapes."}}},
      {"collector_truncated",
       40,
       [](MadeUpHost& host) {
         const auto times = static_cast<std::uint64_t>(std::min(host.minute, host.is_bad ? 40 : 2));
         host.view.collectors.push_back({"qp", "d0", true, {}, {}, {{Reason::limit, times}}});
       },
       {{{{"collector", "qp"}, {"device", "d0"}, {"reason", "limit"}},
         "The qp collector of d0 on n1 passed a limit 15 times in 15 minutes."}}},
      // The twin is expensive, and only rests.
      {"collector_stale",
       12,
       [](MadeUpHost& host) {
         host.view.collectors.push_back(
             {"qp", "d0", true, host.is_bad ? 0.1 : 70, 60 * host.minute});
       },
       {{collector, "The values of the qp collector of d0 on n1 are 12m 0s old."}}},
      story_of_note("values_missing",
                    [](MadeUpHost& host) {
                      host.view.faults = {{"ports", "d0", {Reason::failed, "no rate"}, true}};
                    }),
      story_of_note("collector_off", [](MadeUpHost& host) { host.view.collectors_off = {"mr"}; }),
      story_of_note("ucx_counter_sets", [](MadeUpHost& host) { set_counter_mode(host, true); }),
      story_of_note("no_counters_by_process",
                    [](MadeUpHost& host) { set_counter_mode(host, false); }),
      story_of_note("optional_counters_off",
                    [](MadeUpHost& host) {
                      host.device().counters = {
                          {1, Counter::Source::driver, Counter::Type::is_enabled, "cc_rx_ce_pkts"}};
                    }),
      story_of_note("leaks_not_judged",
                    [](MadeUpHost& host) { host.device().watched_seconds = 24; }),
      story_of_note("no_netlink",
                    [](MadeUpHost& host) {
                      host.view.surroundings.netlink_error = {Reason::denied, "socket"};
                    }),
      story_of_note("no_devices", [](MadeUpHost& host) { host.view.devices.clear(); }),
      story_of_note("tables_not_listed",
                    [](MadeUpHost& host) {
                      host.view.faults = {{"srq", "d0", {Reason::unsupported}}};
                    }),
      story_of_note(
          "foreign_pid_namespace",
          [](MadeUpHost& host) { host.view.surroundings.is_in_hosts_pid_namespace = false; }),
      story_of_note("proc_hidden",
                    [](MadeUpHost& host) { host.view.surroundings.sees_other_users = false; }),
      story_of_note(
          "foreign_cgroup_namespace",
          [](MadeUpHost& host) { host.view.surroundings.is_in_hosts_cgroup_namespace = false; }),
      story_of_note("limits_unknown",
                    [](MadeUpHost& host) {
                      host.view.faults = {{"limits", "d0", {Reason::denied, "open"}}};
                    }),
      story_of_note("namespaces_hidden",
                    [](MadeUpHost& host) { host.view.netns_mode = "exclusive"; }),
      story_of_note("not_traced", [](MadeUpHost& host) { host.view.trace.reset(); }),
      story_of_note("unlisted_objects",
                    [](MadeUpHost& host) {
                      host.view.trace.reset();
                      for (const char* kind : {"pd", "cq", "qp", "mr", "srq"}) host.hold(kind, 1);
                      host.cgroup("/slurm/job_42", 500, 9000);
                      host.view.cgroups[0].charged_pids = {kAppPid};
                    }),
  };
}

}  // namespace rdma
