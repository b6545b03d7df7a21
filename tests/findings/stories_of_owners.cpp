#include "tests/findings/story.hpp"

namespace rdma {
namespace {

using AlertLabels = std::map<std::string, std::string>;

AlertLabels of_app(AlertLabels more) {
  more.insert({{"pid", "7"}, {"comm", "app"}, {"workload", "job/42"}, {"hpc_job", "42"}});
  return more;
}

// The twin stays where the other ends.
double growing_level(const MadeUpHost& host) {
  return 45000 + 150 * (host.is_bad ? host.minute : 60);
}

Story story_of_leak(const char* kind, const std::string& resource, const std::string& noun) {
  const auto script = [resource](MadeUpHost& host) {
    host.hold("cq", 100 * host.minute + 1);
    if (host.is_bad) host.leak(resource).exhaustion = {"device", 9000, 12600};
  };
  return {kind,
          3,
          script,
          {{of_app({{"device", "d0"}, {"resource", resource}}),
            "app (pid 7, job/42) on n1 leaks 900 " + noun +
                " an hour on d0. It will reach the device limit in 3h 30m 0s."}}};
}

void leak_bytes(MadeUpHost& host, double seconds_left) {
  LeakView& leak = host.leak("mr");
  leak.has_bytes = true;
  leak.leak.size_per_second = 1 << 20;
  leak.exhaustion = {"memlock", 1e10, seconds_left};
}

std::vector<Story> stories_of_limits() {
  const AlertLabels cgroup = {
      {"cgroup", "/slurm/job_42"}, {"device", "d0"}, {"resource", "hca_object"}};
  return {
      {"device_near_limit",
       6,
       [](MadeUpHost& host) {
         host.use("qp", host.is_bad ? 900 : 800, 1000);
         host.hold("qp", 450);
       },
       {{{{"device", "d0"}, {"resource", "qp"}},
         "d0 on n1 is at 90% of its qp limit. job/42 holds the most: 450."}}},
      {"memlock_near_limit",
       6,
       [](MadeUpHost& host) { host.pin(host.is_bad ? 96 : 80, 100); },
       {{of_app({}), "app (pid 7, job/42) on n1 has pinned 96% of its memlock limit."}}},
      {"cgroup_near_limit",
       6,
       [](MadeUpHost& host) {
         host.hold("qp", 84);
         host.cgroup("/slurm/job_42", 84, host.is_bad ? 100 : 200);
       },
       {{cgroup,
         "/slurm/job_42 on n1 is at 84% of its hca_object limit on d0. app (pid 7, job/42) holds "
         "the most objects: 84."}}},
      {"device_exhaustion_predicted",
       60,
       [](MadeUpHost& host) { host.use("qp", growing_level(host), 60000); },
       {{{{"device", "d0"}, {"resource", "qp"}}, "d0 on n1 will reach its qp limit in 40m 0s."}}},
      {"memlock_exhaustion_predicted",
       60,
       [](MadeUpHost& host) { host.pin(growing_level(host), 60000); },
       {{of_app({}),
         "app (pid 7, job/42) on n1 keeps pinning more memory, and will reach its memlock limit in "
         "40m 0s."}}},
      {"cgroup_exhaustion_predicted",
       60,
       [](MadeUpHost& host) {
         host.hold("qp", 30 * host.minute + 1);
         if (host.is_bad) host.leak("qp");
         host.cgroup("/slurm/job_42", 30 * host.minute, 3600);
       },
       {{cgroup,
         "/slurm/job_42 on n1 will reach its hca_object limit on d0 in 1h 0m 0s. app (pid 7, "
         "job/42) leaks in it."}}},
      story_of_leak("qp_leak", "qp", "QPs"),
      story_of_leak("cq_leak", "cq", "CQs"),
      story_of_leak("pd_leak", "pd", "PDs"),
      story_of_leak("srq_leak", "srq", "SRQs"),
      story_of_leak("cm_id_leak", "cm_id", "cm_ids"),
      story_of_leak("context_leak", "ctx", "contexts"),
      story_of_leak("untracked_leak", "devx_qp", "devx_qp objects"),
      {"mr_leak",
       3,
       [](MadeUpHost& host) {
         if (host.is_bad) leak_bytes(host, 5400);
       },
       {{of_app({{"device", "d0"}, {"resource", "mr"}}),
         "app (pid 7, job/42) on n1 leaks 900 MRs an hour on d0. It will reach the memlock limit "
         "in 1h 30m 0s."},
        {of_app({{"device", "d0"}, {"resource", "mr_bytes"}}),
         "app (pid 7, job/42) on n1 leaks 3.516GiB of MRs an hour on d0. It will reach the memlock "
         "limit in 1h 30m 0s."}}},
      {"exhaustion_predicted",
       3,
       [](MadeUpHost& host) { leak_bytes(host, host.is_bad ? 5400 : 18000); },
       {{of_app({{"device", "d0"}, {"resource", "mr_bytes"}, {"limit", "memlock"}}),
         "app (pid 7, job/42) on n1 keeps adding mr_bytes on d0, and will reach the memlock limit "
         "in 1h 30m 0s."}}},
      {"growth_toward_limit",
       80,
       [](MadeUpHost& host) { host.pin(1000 * host.minute, host.is_bad ? 320000 : 1e7); },
       {{of_app({{"device", "d0"}, {"resource", "mr_bytes"}, {"limit", "memlock"}}),
         "app (pid 7, job/42) on n1 keeps adding mr_bytes on d0, and will reach the memlock limit "
         "in 4h 0m 0s."}}},
      {"process_near_limit",
       6,
       [](MadeUpHost& host) {
         host.hold("mr", 5);
         host.view.os_limits = {
             {limit::kMappings, "", {kAppPid}, host.is_bad ? 54000 : 900, 60000}};
       },
       {{of_app({{"limit", "mappings"}}),
         "app (pid 7, job/42) on n1 is at 90% of its mappings limit."}}},
      {"memory_not_seen", 0,
       [](MadeUpHost& host) {
         host.hold("mr", 5);
         if (host.is_bad) host.view.os_limits = {{limit::kMemory}};
       }},
  };
}

}  // namespace

std::vector<Story> stories_of_owners() {
  std::vector<Story> all = stories_of_limits();
  const std::vector<Story> others = {
      {"qps_in_error",
       16,
       [](MadeUpHost& host) { host.hold("qp", host.is_bad ? 30 : 19, 6); },
       {{of_app({{"device", "d0"}}), "app (pid 7, job/42) on n1 holds 30 QPs in ERR on d0."}}},
      {"call_failed",
       1,
       [](MadeUpHost& host) {
         FailedCalls calls{"d0", "job/42", "reg_mr", "ENOMEM", "memlock", 1, host.hold("pd", 1)};
         if (host.is_bad) calls.harm_time = 0;
         host.view.trace->failures = {calls};
       },
       {{{{"device", "d0"},
          {"workload", "job/42"},
          {"comm", "app"},
          {"verb", "reg_mr"},
          {"errno", "ENOMEM"},
          {"cause", "memlock"}},
         "reg_mr failed with ENOMEM in app (job/42) on d0 on n1. The cause is: memlock."}}},
      // The twin goes on moving.
      {"job_not_moving", 3,
       [](MadeUpHost& host) {
         const OwnerId owner = host.hold("qp", 2).id;
         host.device().motions[owner] = {
             host.view.now - std::chrono::minutes(host.is_bad ? host.minute : 0), true};
       }},
      {"exporter_blind",
       16,
       [](MadeUpHost& host) { host.hold("mr", 9).comm = host.is_bad ? "" : "app"; },
       {{{}, "The exporter on n1 cannot name the owners of 9 objects."}}},
      {"orphaned_objects",
       35,
       [](MadeUpHost& host) {
         Owner& owner = host.hold("mr", 9);
         if (host.is_bad && host.minute > 2) owner = {.comm = "[unknown]"};
       },
       {{{{"device", "d0"}}, "9 objects on d0 on n1 have no known owner."}}},
  };
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

}  // namespace rdma
