"""Workload labels from real cgroups, and the limits that really stop a process."""

import errno
import re

from guest import NOBODY
from tools import eventually

ID = "0123456789abcdef" * 4
UID = "0c9a7f52-3b1d-4e6f-8a20-5d4c3b2a1f00"
SLICE_UID = UID.replace("-", "_")
POD = {"pod_uid": UID, "container_id": ID, "namespace": "ml", "pod": "train-0", "container": "gpu"}
SHAPES = {
    f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{SLICE_UID}.slice"
    f"/cri-containerd-{ID}.scope": POD,
    f"/kubepods.slice/kubepods-pod{SLICE_UID}.slice/crio-{ID}.scope": POD,
    f"/kubepods/besteffort/pod{UID}/{ID}": POD,
    f"/kubepods/pod{UID}/crio-{ID}": POD,
    f"/system.slice/containerd.service/kubepods-burstable-pod{SLICE_UID}.slice"
    f":cri-containerd:{ID}": POD,
    f"/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{SLICE_UID}.slice"
    f"/cri-containerd-{ID}.scope": POD,
    f"/system.slice/docker-{ID}.scope": {"container_id": ID},
    f"/machine.slice/libpod-{ID}.scope/container": {"container_id": ID},
    f"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-{ID}.scope/container":
        {"container_id": ID},
    "/system.slice/storage.service": {"unit": "storage.service"},
    "/slurm/uid_1000/job_41/step_0/task_0": {"hpc_job": "41"},
    "/system.slice/slurmstepd.scope/job_42/step_batch/user/task_0":
        {"hpc_job": "42", "unit": "slurmstepd.scope"},
    # This step has no daemon, and its process comes first.
    "/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_1/user/task_0":
        {"hpc_job": "3385", "unit": "slurmstepd.scope"},
    "/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0":
        {"hpc_job": "3385", "unit": "slurmstepd.scope"},
    "/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0":
        {"hpc_job": "s5K1KKYAYG5D00", "unit": "slurmstepd.scope"},
    f"/kubepods/burstable/pod{UID}/{ID}/system.slice/slurmstepd.scope/job_43/step_0/user/task_1":
        {**POD, "hpc_job": "43", "unit": "slurmstepd.scope"},
    "/pbs_jobs.service/jobid/7311[4].head": {"hpc_job": "7311[4]", "unit": "pbs_jobs.service"},
    "/lsf/cluster1/job.640.8123.1700000000": {"hpc_job": "640"},
    "/imp-shell-4-f3xQ9.service": {"hpc_job": "f3xQ9", "unit": "imp-shell-4-f3xQ9.service"},
    "/ocs-jobs.slice/ocs.21.scope": {"hpc_job": "21", "unit": "ocs.21.scope"},
    "/htcondor/condor_execute_slot1_2@n7": {"hpc_job": "slot1_2@n7"},
    "/oar/ann_17": {"hpc_job": "17"},
    '/odd "name\\': {},
}


def test_workload_labels(lab):
    lab.undo_with("rm -r /run/tmp/logs")
    lab.run(f"mkdir -p /run/tmp/logs/pods/ml_train-0_{UID}/{{gpu,sidecar}} /run/tmp/logs/containers"
            f" && touch /run/tmp/logs/containers/train-0_ml_gpu-{ID}.log")
    moves = {path: lab.cgroup(path) for path in SHAPES}
    daemon = lab.cgroup("/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/slurm")
    lab.start(f"{daemon}; exec -a 'slurmstepd: [3385.0]' sleep 600")
    pids = {path: lab.workload("rxe0", "open", "app", before=moves[path]).pid for path in SHAPES}

    pattern = "--job.pattern '/oar/[a-z]+_([0-9]+)'"
    for job in ("17", "'7311[4].head'"):
        assert len(lab.json(f"check {pattern} --job {job}", status=1)["failures"]) == 1
    metrics = lab.exporter(f"--path.pod-logs /run/tmp/logs/pods {pattern}").scrape()
    for path, labels in SHAPES.items():
        assert metrics.labels("rdma_process_info", pid=pids[path]) == {
            "pid": str(pids[path]), "comm": "app", "uid": "1000", "cgroup": path, **labels}

    lab.run("chmod 750 /run/tmp/logs/pods")  # as the kubelet makes it
    closed = lab.exporter("--path.pod-logs /run/tmp/logs/pods/").scrape()
    assert closed.select("rdma_process_info", pid=next(iter(pids.values())), **POD)

    nameless = lab.exporter("--path.pod-logs /missing").scrape()
    labels = nameless.labels("rdma_process_info", pid=next(iter(pids.values())))
    assert (labels["pod_uid"], labels["container_id"], labels.get("pod")) == (UID, ID, None)
    assert nameless.failed() == set()


def refusal(process):
    count, code = re.search(r"refused (\d+) (\d+)", process.log()).groups()
    return int(count), int(code)


def test_memlock_limit_reached(lab):
    limited = lab.workload("rxe0", "fill=65536", before="ulimit -l 1024")
    assert refusal(limited) == (16, errno.ENOMEM)
    unlimited = lab.workload("rxe0", "mr=1")
    capable = lab.workload("rxe0", "mr=32,65536", before="ulimit -l 1024", launcher="")
    contained = lab.workload("rxe0", "fill=65536", before="ulimit -l 1024",
                             launcher="unshare --map-root-user")
    assert refusal(contained) == (16, errno.ENOMEM)

    metrics = lab.exporter().scrape()
    for process in (limited, contained):
        assert metrics.value("rdma_process_pinned_bytes", pid=process.pid) == 1 << 20
        assert metrics.value("rdma_process_memlock_limit_bytes", pid=process.pid) == 1 << 20
    assert metrics.value("rdma_process_pinned_bytes", pid=capable.pid) == 2 << 20
    for process in (unlimited, capable):
        assert metrics.value("rdma_process_memlock_limit_bytes", pid=process.pid) is None
    started = metrics.value("rdma_process_start_time_seconds", pid=limited.pid)
    assert 0 <= float(lab.run("date +%s.%N")) - started < 120


def test_pinned_bytes_outlast_the_first_thread(lab):
    process = lab.workload("rxe0", "live:mr=4,65536 retire")
    eventually(lambda: "zombie" in lab.run(f"cat /proc/{process.pid}/status"))
    assert lab.exporter().scrape().value("rdma_process_pinned_bytes", pid=process.pid) == 4 * 65536


def test_a_job_on_cgroup_v1_outlasts_its_first_thread(lab):
    step = "/run/tmp/v1/slurm/uid_1000/job_41/step_0"
    lab.undo_with("find /run/tmp/v1/slurm -depth -type d -delete; umount /run/tmp/v1")
    lab.run("mkdir -p /run/tmp/v1 && mount -t cgroup -o freezer none /run/tmp/v1 && "
            f"mkdir -p {step}")
    process = lab.workload("rxe0", "live:mr=4 retire", before=f"echo 0 >{step}/cgroup.procs")
    eventually(lambda: "zombie" in lab.run(f"cat /proc/{process.pid}/status"))
    assert lab.exporter().scrape().labels("rdma_process_info", pid=process.pid)["hpc_job"] == "41"
    assert lab.command("check --job 41")[0] == 1


def test_cgroup_limit_of_an_ancestor_reached(lab):
    move = lab.cgroup("/tenant/free/job")
    lab.run("echo 'rxe0 hca_object=10' >/sys/fs/cgroup/tenant/rdma.max")
    process = lab.workload("rxe0", "fill=4096", before=move)
    count, code = refusal(process)
    assert code == errno.EAGAIN and 0 < count < 10

    metrics = lab.exporter().scrape()
    keys = ("cgroup", "device", "resource")
    assert metrics.sum_by("rdma_cgroup_resource_max", *keys) == {
        ("/tenant", "rxe0", "hca_object"): 10}
    assert metrics.sum_by("rdma_cgroup_resource_current", *keys) == {
        ("/tenant", "rxe0", "hca_object"): 10, ("/tenant", "rxe0", "hca_handle"): 1,
        ("/tenant/free/job", "rxe0", "hca_object"): 10,
        ("/tenant/free/job", "rxe0", "hca_handle"): 1}


def test_ceilings(lab):
    metrics = lab.exporter("--ceiling rxe1:qp=5 --ceiling qp=100 --ceiling rxe0:mr_bytes=95GiB "
                           "--device.include 'rxe.'").scrape()
    assert metrics.sum_by("rdma_resource_ceiling", "device", "resource") == {
        ("rxe0", "qp"): 100, ("rxe1", "qp"): 5}
    assert metrics.sum_by("rdma_mr_ceiling_bytes", "device") == {"rxe0": 95 << 30}


def test_hidepid_costs_only_names(lab):
    process = lab.workload("rxe0", "mr=1 live:mr=2", "app")
    metrics = lab.exporter(launcher="unshare --mount sh -c 'mount -t proc -o hidepid=2 proc /proc "
                                    f"&& exec {NOBODY} \"$@\"' -").scrape()
    assert metrics.held(pid=process.pid, comm="") == {"ctx": 1, "pd": 1, "mr": 3}
    assert metrics.labels("rdma_process_info", pid=process.pid) == {"pid": str(process.pid)}
    assert metrics.failed() == set()


def test_reused_pid_inherits_nothing(lab):
    process = lab.workload("rxe0", "mr=2 wait orphan", "first")
    exporter = lab.exporter("--device.include rxe0")
    pid = process.pid
    assert exporter.scrape().held(pid=pid)["mr"] == 2
    process.resume()
    successor = lab.workload("rxe0", f"pid={pid} cq=1", launcher="")
    assert successor.pid == pid
    metrics = exporter.scrape()
    assert metrics.held(pid=pid) == {"ctx": 1, "cq": 1}
    assert metrics.held(comm="[unknown]") == {"ctx": 1, "pd": 1, "mr": 2}
