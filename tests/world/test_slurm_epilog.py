"""deploy/slurm/epilog under a real Slurm."""

import time

import pytest

from guest import SYSTEM, Lab
from slurm_node import AS_USER, EPILOG, NODE
from tools import eventually

HOLDER = "rdma-workload rxe1 qp=1 mr=2"
GO = "/home/user/go"


@pytest.fixture
def lab(node):
    assert node.drain_reason() == ""
    with Lab(node.guest) as made:
        made.undo_with(f"{SYSTEM} scontrol update node={NODE} state=resume")
        made.undo_with(f"{SYSTEM} rm {GO}")
        yield made


@pytest.fixture
def logged(node):
    """Gives what the epilog has logged during this test."""
    def lines():
        node.run("journalctl --sync")
        return node.run("journalctl --quiet --identifier=rdma-epilog --output=cat").splitlines()

    earlier = len(lines())
    return lambda: lines()[earlier:]


def start_job(node, lab, script):
    """Gives a job that lasts until `finish`, and the pid that it announced."""
    job = node.submit(lab, f"{script}\nuntil [ -e {GO} ]; do sleep 1; done")
    return job, *job.until_ready()


def finish(node, job):
    node.run(f"touch {GO}")
    job.until_ended()
    assert node.state_of(job.id) == "COMPLETED"


def holders(node):
    return {context["pid"] for context in node.guest.rdma("resource show ctx")}


def let_seconds_pass():
    """Slurm's start times and the kernel's boot time are whole seconds."""
    time.sleep(2)


def test_the_node_stays_up_after_a_clean_job(node, lab, logged):
    job, daemon = start_job(node, lab, f"setsid --fork {HOLDER}")
    assert holders(node) == {daemon}
    finish(node, job)
    assert holders(node) == set(), "Slurm kills a daemon that stays in the job's cgroup"
    assert (node.drain_reason(), logged()) == ("", [])


def test_the_node_drains_for_an_escaped_process(node, lab, logged):
    lab.undo_with(f"{AS_USER} systemctl --user stop escaped")
    job, escaped = start_job(node, lab, (
        "sleep 2; systemd-run --user --unit=escaped "
        f"--property=StandardOutput=append:$PWD/$SLURM_JOB_ID.out {HOLDER}"))
    finish(node, job)
    assert holders(node) == {escaped}
    assert node.drain_reason() == "Epilog error"
    (line,) = eventually(lambda: [one for one in logged() if one.startswith("FAILED:")], pause=1)
    assert line.startswith(f"FAILED: rxe1: rdma-workload (pid {escaped}")
    assert "still holds" in line and "2 mr" in line


def test_the_node_stays_up_for_an_older_process_of_the_user(node, lab, logged):
    older = lab.workload("rxe1", "mr=1")
    let_seconds_pass()
    job, _ = start_job(node, lab, f"{HOLDER} &")
    finish(node, job)
    assert holders(node) == {older.pid}
    assert (node.drain_reason(), logged()) == ("", [])


def test_an_element_of_an_array_goes_by_its_own_start(node, lab, logged):
    def run(index):
        element = f"{array.id}_{index}"
        node.run(f"scontrol release {element}")
        eventually(lambda: node.state_of(element) == "COMPLETED", 300, pause=1)

    array = node.submit(lab, "true", "--hold --array=1-2")
    run(1)
    between = lab.workload("rxe1", "mr=1")
    let_seconds_pass()
    run(2)
    assert holders(node) == {between.pid}
    assert (node.drain_reason(), logged()) == ("", [])


def test_the_node_stays_up_for_another_job_of_the_user(node, lab, logged):
    job, _ = start_job(node, lab, f"{HOLDER} &")
    let_seconds_pass()
    (other,) = node.submit(lab, f"srun {HOLDER}").until_ready()
    finish(node, job)
    assert holders(node) == {other}
    assert (node.drain_reason(), logged()) == ("", [])


def test_it_passes_and_says_so_if_nothing_knows_when_the_job_started(node, lab, logged):
    lab.workload("rxe1", "mr=1")
    node.run(f"env -i SLURM_JOB_ID=9999 SLURM_JOB_UID=1000 {EPILOG}")
    assert eventually(logged, pause=1) == [
        "the start of job 9999 is unknown, so escaped processes are not looked for"]
