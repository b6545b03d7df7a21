#include "collectors/processes/schedulers.hpp"
#include "collectors/pattern.hpp"
#include "collectors/processes/workload.hpp"
#include "exporter/cli/values.hpp"
#include "exporter/views/finding_report.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

using PathAndJob = std::pair<const char*, const char*>;

TEST_CASE("Each scheduler's cgroups name the job") {
  for (const auto& [path, job] : std::to_array<PathAndJob>({
           {"/pbs_jobs.service/jobid/7311.head", "7311"},
           {"/site.service/jobid/7311[4].head-1.example/child", "7311[4]"},
           {"/pbs_jobs.service/jobs/9025.1/1", "9025"},
           {"/pbspro.slice/pbspro-88.head\\x2d1.slice", "88"},
           {"/pbspro.slice/pbspro-88\\x5b12\\x5d.head.slice", "88[12]"},
           {"/pbspro/88.head", "88"},
           {"/torque/51[2].head", "51[2]"},
           {"/lsf/cluster1/job.640.8123.1700000000", "640"},
           {"/lsf/cluster1/job.640[3].8123.1700000000/tsk.640.9", "640[3]"},
           {"/user.slice/user-7.slice/user@7.service/app.slice/imp-shell-45-f3xQ9abc.service",
            "f3xQ9abc"},
           {"/ocs.slice/ocs-jobs.slice/ocs.21.scope", "21"},
           {"/ocs8012.slice/ocs8012-jobs.slice/ocs8012-jobs-21.3.slice/ocs8012.21.3.master.scope",
            "21"},
           {"/ocs.slice/ocs-jobs.slice/ocs-jobs-21.slice/ocs.21-1.node7.scope", "21"},
           {"/UGE/4711.1", "4711"},
           {"/sge/4711.1/1234", "4711"},
           {"/system.slice/condor.service/condor_var_lib_condor_execute_slot1_1@n7", "slot1_1@n7"},
           {"/htcondor/condor_scratch_backfill2_1@n7", "backfill2_1@n7"},
           {"/system.slice/parking_slot3.service", ""},
           {"/htcondor/condor_var_lib_condor_execute_slot1", "slot1"},
           {"/system.slice/htcondor/condor_scratch_slot1_23@n7.example", "slot1_23@n7.example"},
           {"/system.slice/condor.service/htcondor/_scratch_slot2_1@n7.slice/job.scope",
            "slot2_1@n7"},
           {"/lsf/c/job.5.1.1/pbs_jobs.service/jobid/6.head", "5"},
           {"/pbs_jobs.service/jobid/6.head/lsf/c/job.5.1.1", "6"},
           {"/pbs_jobs.service/jobid/orphan", ""},
           {"/pbs_jobs.service/jobid/12abc", ""},
           {"/lsf/cluster1", ""},
           {"/system.slice/shell-1-fish-helper.service", ""},
           {"/build-jobs.slice/run.12.scope", ""},
           {"/system.slice/condor.service", ""},
       })) {
    CAPTURE(path);
    CHECK(workload_of_path(path).hpc_job == job);
  }
}

TEST_CASE("A site's own pattern comes first, in any hierarchy") {
  const TextFinder pattern = compile_finder("/oar/[a-z]+_([0-9]+)").value();
  CHECK(workload_of_process("2:cpuset:/oar/ann_17/x\n0::/a.service\n", pattern).hpc_job == "17");
  CHECK(workload_of_path("/slurm/uid_7/job_41/oar/ann_17", pattern).hpc_job == "17");
  CHECK(workload_of_path("/slurm/uid_7/job_41", pattern).hpc_job == "41");
  CHECK_THAT(compile_finder("/oar/(?:[0-9]+)").error().message, has_text("no group"));
  CHECK_THAT(compile_finder("/oar/(").error().message, has_text("not a regular expression"));
}

TEST_CASE("--job takes an id as its scheduler shows it") {
  using Jobs = std::vector<std::string>;
  CHECK(parse_job_list("7311.head.example, 7311[4].head 7311[].head ƒ3xQ9 slot1_2@n7", false) ==
        Jobs{"7311", "7311[4]", "7311", "f3xQ9", "slot1_2@n7"});
  for (const char* text : {"3385.0", "3385.batch", "3385_1", "$PBS_JOBID", "train"}) {
    CAPTURE(text);
    CHECK(!parse_job_list(text, false));
  }
  CHECK(parse_job_list("train,007", true) == Jobs{"train", "7", "007"});
}

TEST_CASE("--job takes a slot without its host, and a Flux id in decimal") {
  CHECK(names_job("slot1_1", "slot1_1@n7.example"));
  CHECK(!names_job("slot1_1", "slot1_12@n7.example"));
  // The example of Flux's RFC 19.
  CHECK(names_job(parse_job_list("6731191091817518", false)->at(0), "fuZZybuNNy"));
  CHECK(!names_job("6731191091817519", "fuZZybuNNy"));
}

TEST_CASE_METHOD(Scene, "--job chooses one element of an array, or all of them") {
  host->files["proc/100/cgroup"] = "0::/pbs_jobs.service/jobid/7[2].head\n";
  host->add_process(101, "other");
  host->files["proc/101/cgroup"] = "0::/pbs_jobs.service/jobs/8.3\n";
  for (const std::uint32_t pid : {100U, 101U}) host->add(device, nldev::kMrTable, 1, made_by(pid));
  const HostView view = scraper().scrape();
  const Owner& element = view.devices.at(0).holders.at(0).owner;
  const Owner& without_index = view.devices.at(0).holders.at(1).owner;
  CHECK(Selection{.jobs = {"7"}}.matches(element));
  CHECK(Selection{.jobs = {"7[2]"}}.matches(element));
  CHECK(!Selection{.jobs = {"7[3]"}}.matches(element));
  CHECK(!Selection{.jobs = {"7[3]"}}.cannot_judge(element));
  CHECK(Selection{.jobs = {"8[2]"}}.cannot_judge(without_index));
}

TEST_CASE("A filter keeps the findings that name only a workload, if it may be the chosen one") {
  const auto kept = [](const Selection& selection) {
    FindingReport report;
    for (const char* name : {"job/7", "job/8[2]", "pod/ml/a", "pod/ml/b", "rping", ""})
      report.findings.push_back({.about = {{Part::workload, name}}});
    report.keep_selected(selection);
    std::string names;
    for (const Finding& one : report.findings) names += one.part(Part::workload) + ";";
    return names;
  };
  CHECK(kept({.jobs = {"7"}}) == "job/7;");
  CHECK(kept({.jobs = {"8"}}) == "job/8[2];");
  CHECK(kept({.jobs = {"9"}}).empty());
  CHECK(Selection{.jobs = {"9"}}.may_include("[hidden]"));
  // A job may run in the pod.
  CHECK(kept({.pods = {"ml/a"}}) == "job/7;job/8[2];pod/ml/a;");
  CHECK(kept({.pods = {"ml/a"}, .is_outside_jobs = true}) == "pod/ml/a;");
  CHECK(kept({.pods = {"b"}, .is_outside_jobs = true}) == "pod/ml/b;");
  CHECK(kept({.pods = {"0b1c2d3e-0000-4000-8000-000000000000"}, .is_outside_jobs = true}) ==
        "pod/ml/a;pod/ml/b;");
}

}  // namespace
}  // namespace rdma
