"""Real programs leak under memory.max on a busy host, beside the shipped rules at full length."""

import contextlib
import subprocess
import time
import types

import pytest

from guest import PROGRAMS, Guest, Lab
from healthy_programs import mpirun_over_ucx
from monitoring import Monitoring
from no_alarms import JOBS, Job
from tools import BUILD, REPOSITORY, eventually
from tracing import TRACER, line_of

MPI, PYTHON, AGAIN = 401, 402, 403
ROOM = 280 << 20  # about five minutes of either leak


def start_jobs(lab):
    lab.run(f"mkdir -p /dev/shm {JOBS} && mount -t tmpfs shm /dev/shm && "
            f"echo +memory | tee {JOBS}/{{..,.}}/cgroup.subtree_control && "
            f"install -m 644 {REPOSITORY}/tests/world/python_leak.py /run/tmp")
    python = "/usr/bin/python3 /run/tmp/python_leak.py"
    mpi = f"{mpirun_over_ucx('rxe0')} --oversubscribe -n 2 nice {PROGRAMS}/rdma-mpi-leak"
    jobs = [Job(lab, MPI, mpi).until_ready(2), Job(lab, PYTHON, python).until_ready(),
            Job(lab, AGAIN, f"{python} again").until_ready()]
    for job in jobs:
        lab.run(f"cd {job.cgroup} && echo 1 >memory.oom.group && "
                f"echo $(($(awk '$1 == \"anon\" {{print $2}}' memory.stat) + {ROOM})) >memory.max")
    return jobs


def keep_busy(lab):
    for _ in range(2):
        lab.start("exec timeout 900 nice -n 5 sh -c 'while :; do :; done'")
    lab.start("for _ in $(seq 1800); do rdma-workload rxe1 qp=1 mr=1 huge-cq & sleep 0.5; done")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    subprocess.check_call(["mpicc", "-O2", "-g", "-o", BUILD / "rdma-mpi-leak",
                           REPOSITORY / "tests/world/mpi_leak.c"])
    with contextlib.closing(Guest("6.12", 1500, with_module=False)) as guest, \
            Monitoring(tmp_path_factory.mktemp("monitoring")) as monitoring:
        lab = Lab(guest)
        plain = lab.exporter()
        traced = lab.exporter("--trace --leak.window 60s", TRACER)
        jobs = start_jobs(lab)
        keep_busy(lab)
        monitoring.start_without_alertmanager({"plain": plain.port}, 1)
        seen = types.SimpleNamespace(pages={}, deaths={}, traced=None)

        def both_have_died():
            for alert in monitoring.api("alerts")["alerts"]:
                if (alert["state"], alert["labels"]["severity"]) == ("firing", "critical"):
                    seen.pages.setdefault(alert["labels"].get("workload"), (time.time(), alert))
            metrics = traced.scrape(timeout=60)
            for job in jobs:
                if job.status() is not None:
                    seen.deaths.setdefault(job.id, time.time())
            if not seen.deaths:
                seen.traced = metrics
            return {MPI, PYTHON} <= set(seen.deaths)

        eventually(both_have_died, 900, pause=4)
        yield seen


@pytest.mark.parametrize("job", [MPI, PYTHON])
def test_a_leak_pages_before_the_kill_with_the_time_left(run, job):
    paged, alert = run.pages[f"job/{job}"]
    assert alert["labels"]["alertname"] == "RdmaExhaustionPredicted"
    assert alert["labels"]["limit"] == "memory"
    print(f"{job}: {float(alert['value']):.0f} s were given, {run.deaths[job] - paged:.0f} s left")
    assert float(alert["value"]) == pytest.approx(run.deaths[job] - paged, rel=0.3)


def test_one_buffer_that_is_registered_again_does_not(run):
    assert set(run.pages) == {f"job/{MPI}", f"job/{PYTHON}"}
    assert AGAIN not in run.deaths
    assert run.traced.value("rdma_process_leak_exhaustion_seconds",
                            workload=f"job/{AGAIN}") > 12 * 3600


def test_the_programs_own_line_is_named(run):
    labels = {"workload": f"job/{MPI}", "resource": "mr"}
    sites = run.traced.sum_by("rdma_process_leak_site_resources", "site", **labels)
    leaked = run.traced.value("rdma_process_leaked_resources", **labels)
    print(sites, leaked)
    line = line_of("../world/mpi_leak.c", "the leak").rpartition("/")[2]
    assert sites.get(f"send_checkpoint {line}", 0) >= 0.9 * leaked, sites
