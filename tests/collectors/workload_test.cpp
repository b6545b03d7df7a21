#include "collectors/processes/workload.hpp"

#include <fmt/core.h>

#include "collectors/processes/pod_names.hpp"
#include "collectors/processes/proc_text.hpp"
#include "tests/support/scene.hpp"

namespace rdma {
namespace {

// {0} is a container's id, {1} a pod's uid, {2} that uid as systemd spells it, {3} another id.
std::string with_ids(std::string_view pattern) {
  return fmt::format(fmt::runtime(pattern), std::string(64, 'a'),
                     "0c9a7f52-3b1d-4e6f-8a20-5d4c3b2a1f00", "0c9a7f52_3b1d_4e6f_8a20_5d4c3b2a1f00",
                     std::string(64, 'b'));
}

TEST_CASE("Each shape of cgroup path names its workload") {
  // The right side is unit, container, pod and job.
  const auto shapes = std::to_array<std::pair<const char*, const char*>>({
      {"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{2}.slice/"
       "cri-containerd-{0}.scope",
       ",{0},{1},"},
      {"/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod{2}.slice/crio-{0}.scope",
       ",{0},{1},"},
      {"/kubepods.slice/kubepods-pod{2}.slice/docker-{0}.scope", ",{0},{1},"},
      {"/kubepods.slice/kubepods-pod{2}.slice/crio-{0}.scope/container", ",{0},{1},"},
      {"/kubepods.slice/kubepods-pod{2}.slice/crio-conmon-{0}.scope",
       "crio-conmon-{0}.scope,,{1},"},
      {"/kubepods/burstable/pod{1}/{0}", ",{0},{1},"},
      {"/kubepods/pod{1}/crio-{0}", ",{0},{1},"},
      {"/kubepods/pod0123456789abcdef0123456789abcdef/{0}",
       ",{0},0123456789abcdef0123456789abcdef,"},
      {"/system.slice/containerd.service/kubepods-burstable-pod{2}.slice:cri-containerd:{0}",
       ",{0},{1},"},
      {"/system.slice/docker-{3}.scope/kubelet.slice/kubelet-kubepods.slice/"
       "kubelet-kubepods-pod{2}.slice/cri-containerd-{0}.scope",
       ",{0},{1},"},
      {"/../../pod{1}/{0}", ",{0},{1},"},
      {"/system.slice/docker-{0}.scope", ",{0},,"},
      {"/docker/{0}", ",{0},,"},
      {"/machine.slice/libpod-{0}.scope", ",{0},,"},
      {"/machine.slice/libpod-{0}.scope/container", ",{0},,"},
      {"/libpod_parent/libpod-{0}", ",{0},,"},
      {"/user.slice/user-7.slice/user@7.service/user.slice/libpod-{0}.scope/container", ",{0},,"},
      {"/machine.slice/libpod-conmon-{0}.scope", "libpod-conmon-{0}.scope,,,"},
      {"/system.slice/system-ceph.slice/ceph-osd@3.service", "ceph-osd@3.service,,,"},
      {"/user.slice/user-7.slice/session-4.scope", "session-4.scope,,,"},
      {"/slurm/uid_7/job_41/step_0/task_3", ",,,41"},
      {"/slurm_node7/uid_7/job_41/step_extern", ",,,41"},
      {"/slurm/uid_7/job_41", ",,,41"},
      {"/system.slice/slurmstepd.scope/job_42/step_batch/user/task_special",
       "slurmstepd.scope,,,42"},
      {"/hpc.slice/n7_slurmstepd.scope/job_42/step_0+1/user/task_0/job_9",
       "n7_slurmstepd.scope,,,42"},
      {"/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_interactive/user/task_0",
       "slurmstepd.scope,,,sEKNKTV3WPV500"},
      {"/system.slice/slurmstepd.scope/system", "slurmstepd.scope,,,"},
      {"/kubepods/pod{1}/{0}/system.slice/slurmstepd.scope/job_43/step_0/user/task_1",
       "slurmstepd.scope,{0},{1},43"},
      {"/batch/job_5", ",,,"},
      {"/tripod{1}/pod/podcast/{0}0", ",,,"},
      {"/\xff:\t/:", ",,,"},
      {"/", ",,,"},
      {"", ",,,"},
  });
  for (const auto& [path, expected] : shapes) {
    const CgroupWorkload found = workload_of_path(with_ids(path));
    INFO(path);
    CHECK(fmt::format("{},{},{},{}", found.unit, found.container_id, found.pod_uid,
                      found.hpc_job) == with_ids(expected));
  }
}

TEST_CASE("On cgroup v1, the hierarchy that tells most is used") {
  const std::string hybrid =
      "5:rdma:/tenant\n4:freezer:/slurm/uid_7/job_41/step_0\n"
      "1:name=systemd:/system.slice/slurmd.service\n0::/system.slice/slurmd.service\n";
  CHECK(workload_of_process(hybrid).hpc_job == "41");
  CHECK(cgroup_of(hybrid, "rdma").mount + cgroup_of(hybrid, "rdma").path ==
        "fs/cgroup/rdma/tenant");
  CHECK(workload_of_process("2:cpu:/\n0::/a:b\n").cgroup == "/a:b");
  CHECK(workload_of_process("nonsense").cgroup.empty());
  CHECK(cgroup_of("0::/../../other\n", "rdma").path.empty());
  CHECK(cgroup_of("0::/a/../../other\n", "rdma").path.empty());
  CHECK(cgroup_of("0::/a/..b\n", "rdma").path == "/a/..b");
}

TEST_CASE("Names of pods and containers come from the log directories") {
  const std::string root = GENERATE("logs/", "logs/pods/");
  const std::string links = root == "logs/" ? "logs/../containers/" : "logs/containers/";
  FakeHost host;
  host.files[root + "ml_train-0_uid1/gpu-main/0.log"] = "";
  host.files[root + "ml_train-0_uid1/sidecar/0.log"] = "";
  host.files[root + "db_solo_uid2/only/0.log"] = "";
  host.files[root + "junk"] = "";
  host.files[links + with_ids("train-0_ml_gpu-main-{0}.log")] = "";
  host.files[links + "train-0_ml_cut-cccccccccccccc.log"] = "";
  const PodNames names(host);
  const auto find = [&](const char* uid, char id) {
    const PodName name = names.find(uid, std::string(64, id));
    return name.name_space + "/" + name.pod + "/" + name.container;
  };
  CHECK(find("uid1", 'a') == "ml/train-0/gpu-main");
  CHECK(find("uid1", 'c') == "ml/train-0/cut");
  CHECK(find("uid1", 'b') == "ml/train-0/");
  CHECK(find("uid2", 'b') == "db/solo/only");
  CHECK(find("uid3", 'b') == "//");
  CHECK(find("uid3", 'a') == "ml/train-0/gpu-main");
}

TEST_CASE("A comm cannot pose as another field of /proc") {
  const auto stat = parse_proc_stat("9 () S 1\n(x) R 1 1 1 0 -1 0 0 0 0 0 3 4 0 0 20 0 1 0 77 0\n");
  CHECK(stat.value().comm == ") S 1\n(x");
  CHECK(stat->start_ticks == 77);
  CHECK(!parse_proc_stat("9 (cut) R 1 1"));
  CHECK(labelled_number("Name:\tTgid: 1\nTgid:\t9\n", "Tgid:") == 9U);
}

}  // namespace
}  // namespace rdma
