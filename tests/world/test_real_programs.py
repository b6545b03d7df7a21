"""perftest, UCX, an Open MPI job and NVMe-oF share a device with a job that leaks."""

import collections
import time
import types

import pytest

import rdma_tool
from guest import Lab
from healthy_programs import mpirun_over_ucx, start_nvme, start_perftest, start_ucx
from monitoring import STALLS, Monitoring
from slurm_node import AS_USER
from tools import REPOSITORY, eventually
from tracing import FEATURES, TRACER, attached, failures

DEVICE = "rxe0"
RANKS = 3
WINDOW = 30
SPEED = 60  # of the rules, whose forecasts look back 45 minutes
PROGRAMS = ["perftest", "ucx", "mpi", "nvme"]


def submit_mpi_job(node, lab):
    node.guest.write_in_system("/opt/all_to_all.py",
                               (REPOSITORY / "tests/world/all_to_all.py").read_text())
    return node.submit(lab, f"{mpirun_over_ucx(DEVICE)} python3 /opt/all_to_all.py",
                       f"--ntasks={RANKS}")


def write_over_nvme(lab):
    lab.start(f"while dd if=/dev/urandom of={start_nvme(lab)} bs=64k count=4 oflag=direct "
              "status=none; do sleep 2; done")


def read_both(guest, exporter):
    """A scrape between two equal answers from `rdma`, or None if an object came or went."""
    def identities(objects):
        return [(owner, kind, one.get("mrn")) for owner, kind, one in objects]

    before = rdma_tool.objects_by_owner(guest, DEVICE)
    least = rdma_tool.counters(guest, DEVICE)
    metrics, totals = exporter.scrape(timeout=60), guest.summary(DEVICE)
    most = rdma_tool.counters(guest, DEVICE)
    objects = rdma_tool.objects_by_owner(guest, DEVICE)
    if identities(before) != identities(objects):
        return None
    return types.SimpleNamespace(metrics=metrics, objects=objects, totals=totals, least=least,
                                 most=most)


@pytest.fixture(scope="module")
def scene(node, tmp_path_factory):
    guest = node.guest
    with Monitoring(tmp_path_factory.mktemp("monitoring")) as monitoring, Lab(guest) as lab:
        # Watched from the start, since a program's set-up is what most resembles a leak.
        exporter = lab.exporter(f"--leak.window {WINDOW}s --trace", TRACER)
        monitoring.start_without_alertmanager({"guest": exporter.port}, SPEED)
        mpi = submit_mpi_job(node, lab)
        leaking = node.submit(lab, f"srun rdma-workload {DEVICE} mr=5 leak=500")
        owners = {"mpi": mpi.until_ready(RANKS), "leaker": leaking.until_ready(),
                  "perftest": [one.pid for one in start_perftest(lab, DEVICE, AS_USER)],
                  "ucx": [one.pid for one in start_ucx(lab, DEVICE, AS_USER)],
                  "nvme": ["[nvme_rdma]", "[nvmet_rdma]"]}
        write_over_nvme(lab)
        began, accused, first = time.monotonic(), set(), None

        def has_seen_enough():
            nonlocal first
            accused.update(exporter.scrape(timeout=60).sum_by(
                "rdma_process_leaked_resources", "pid", "comm", "resource"))
            watched = time.monotonic() - began
            # Taken late, so that packets of a program's set-up do not count as its traffic.
            if not first and watched > WINDOW:
                first = rdma_tool.objects_by_owner(guest, DEVICE)
            return watched > 2.5 * WINDOW and monitoring.by_label(
                'ALERTS{alertname="RdmaMrLeak", alertstate="firing"}', "pid")

        eventually(has_seen_enough, 16 * WINDOW, pause=2)
        history = types.SimpleNamespace(
            alerts=monitoring.ever_stored("ALERTS"),
            known=monitoring.ever_stored("rdma_owner:info"),
            verdicts=monitoring.ever_stored("rdma_process_leaked_resources"))
        rules = [rule for group in monitoring.api("rules")["groups"] for rule in group["rules"]]
        for pid in owners["leaker"] + owners["mpi"]:
            lab.run(f"kill -STOP {pid}")  # they register memory, and the counts must hold still
        last = eventually(lambda: read_both(guest, exporter), 180)
    return types.SimpleNamespace(owners=owners, jobs={"mpi": mpi.id, "leaker": leaking.id},
                                 accused=accused, history=history, rules=rules, first=first,
                                 **vars(last))


def by_owner(metrics, name, *keys):
    """As in rdma_tool, an owner is a process's id or a module's name."""
    return {(int(pid) or comm, *rest): value for (pid, comm, *rest), value in
            metrics.sum_by(name, "pid", "comm", *keys, device=DEVICE).items() if value}


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_end_moves_its_data_over_rdma(scene, program):
    before, after = map(rdma_tool.sequence_numbers, (scene.first, scene.objects))
    moved = collections.Counter(owner for (owner, lqpn), numbers in before.items()
                                if after[owner, lqpn] != numbers)
    for owner in scene.owners[program]:
        assert moved[owner] >= (RANKS - 1 if program == "mpi" else 1), (owner, before, after)
    assert any(kind == "qp" and owner in scene.owners[program] and
               (one["type"], one["state"]) == ("RC", "RTS") for owner, kind, one in scene.objects)


def test_every_count_agrees_with_rdma(scene):
    metrics = scene.metrics
    assert metrics.failed() == set()
    assert metrics.sum_by("rdma_resource_current", "resource", device=DEVICE) == scene.totals
    assert metrics.held(device=DEVICE) == scene.totals
    held = by_owner(metrics, "rdma_process_resources", "resource")
    assert held == rdma_tool.holdings(scene.objects)
    assert {owner for owner, _ in held} == {"[ib_core]"}.union(*scene.owners.values())
    assert by_owner(metrics, "rdma_process_qps", "state") == collections.Counter(
        (owner, one["state"]) for owner, kind, one in scene.objects if kind == "qp")


def test_registered_bytes_agree_with_rdma(scene):
    """The length of an NVMe host's MR changes with each command, so only processes are compared."""
    exported = by_owner(scene.metrics, "rdma_process_mr_bytes")
    for program in ("perftest", "ucx", "mpi", "leaker"):
        for pid in scene.owners[program]:
            assert exported[(pid,)] == sum(one["mrlen"] for owner, kind, one in scene.objects
                                           if (owner, kind) == (pid, "mr"))


def test_the_counters_agree_with_rdma(scene):
    exported = scene.metrics.sum_by("rdma_hw_stat_total", "counter", device=DEVICE)
    assert exported.keys() == scene.least.keys()
    for name, value in exported.items():
        assert scene.least[name] <= value <= scene.most[name], name
    assert all(exported[name] for name in ("sent_pkts", "rcvd_pkts", "rdma_sends", "rdma_recvs"))


@pytest.mark.parametrize("program, comm", [("perftest", "ib_write_bw"), ("ucx", "ucx_perftest"),
                                           ("mpi", "python3"), ("leaker", "rdma-workload")])
def test_each_process_has_its_name_and_job(scene, program, comm):
    pids, job = scene.owners[program], scene.jobs.get(program, "")
    for pid in pids:
        assert scene.metrics.select("rdma_process_info", pid=pid, comm=comm, uid=1000, hpc_job=job)
    workload = f"job/{job}" if job else comm
    assert scene.metrics.value("rdma_workload_processes", workload=workload) == len(pids)
    totals = scene.metrics.sum_by("rdma_workload_resources", "resource", workload=workload)
    assert collections.Counter(totals) == collections.Counter(
        kind for owner, kind, _ in scene.objects if owner in pids)


def test_only_the_leaker_ever_gets_a_verdict(scene):
    (leaker,) = scene.owners["leaker"]
    stored = {(one["pid"], one["comm"], one["resource"]) for one in scene.history.verdicts}
    assert scene.accused == stored == {(str(leaker), "rdma-workload", "mr")}


def test_only_the_leaker_ever_has_a_pending_or_firing_alert(scene):
    (leaker,) = scene.owners["leaker"]
    assert [rule["name"] for rule in scene.rules if rule["health"] != "ok"] == []
    assert {int(one["pid"]) or one["comm"] for one in scene.history.known}.issuperset(
        owner for program in PROGRAMS for owner in scene.owners[program])
    assert {(alert["alertname"], alert.get("pid"), alert.get("hpc_job"))
            for alert in scene.history.alerts if alert["alertname"] not in STALLS} == {
        ("RdmaMrLeak", str(leaker), str(scene.jobs["leaker"]))}


def test_tracing_sees_them_all_and_no_failure(scene):
    metrics = scene.metrics
    assert attached(metrics) == FEATURES and failures(metrics) == {}
    assert len(metrics.sum_by("rdma_workload_created_resources_total", "workload",
                              resource="qp")) >= 3
