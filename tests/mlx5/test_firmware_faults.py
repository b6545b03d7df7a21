"""The firmware refuses or ignores the exporter's commands."""

import time

import pytest

from guest import NOBODY
from tools import eventually

ONLY_SECOND = "--device.include mlx5_1"
# The guest's driver gives up on a command after 7 seconds, and loses its slot.
TIMEOUT = 7


def lost_slots(lab):
    return int(lab.firmware("waiting", adapter=1))


def kernel_log(lab):
    return lab.run("dmesg").splitlines()


def test_a_command_that_hangs_costs_at_most_two_slots(lab):
    lab.run("install -d -o 65534 /run/tmp/guard")
    lab.undo_with("rm -r /run/tmp/guard")
    state = "--state.directory /run/tmp/guard --leak.window 20s"
    exporter = lab.exporter(state)
    assert exporter.scrape(timeout=60).failed() == set()
    lab.firmware("hang ACCESS_REG/PPCNT", adapter=1)
    end = time.monotonic() + 3 * TIMEOUT
    while time.monotonic() < end:
        exporter.scrape(timeout=3)
        time.sleep(1)
    metrics = exporter.scrape(timeout=60)
    assert 1 <= lost_slots(lab) <= 2
    assert ("port_counters", "mlx5_1") in metrics.failed()
    assert metrics.held(device="mlx5_1"), "what needs no firmware is still read"
    assert "as long as a firmware timeout" in exporter.log()
    lab.workload("mlx5_1", "qp=1,reset mr=1")

    # A command beside the exporter knows of the timeouts, so it makes one probe at most.
    slots = lost_slots(lab)
    assert lab.command(f"show counters {state} {ONLY_SECOND} 2>&1")[0] == 1
    assert lost_slots(lab) <= slots + 1


@pytest.mark.parametrize("command, collector, metric", [
    ("QUERY_Q_COUNTER", "hw_counters", "rdma_hw_stat_total"),
    ("ACCESS_REG/PTYS QUERY_HCA_VPORT_CONTEXT", "ports", "rdma_port_state_id")])
def test_a_refusal_is_a_failure_that_is_not_repeated(lab, command, collector, metric):
    exporter = lab.patient_exporter(ONLY_SECOND)
    assert exporter.scrape(timeout=60).select(metric)
    for one in command.split():
        lab.firmware(f"refuse {one} BAD_PARAM_ERR 0x77", adapter=1)
    for _ in range(4):
        time.sleep(0.1)  # the kernel keeps counters for 12 ms
        exporter.scrape(timeout=60)
    logged = kernel_log(lab)
    for _ in range(3):
        metrics = exporter.scrape(timeout=60)
        assert metrics.value("rdma_collector_success", collector=collector, device="mlx5_1") == 0
    assert kernel_log(lab) == logged


def test_a_refusal_from_before_the_start_is_not_repeated_either(lab):
    lab.firmware("refuse QUERY_Q_COUNTER BAD_PARAM_ERR 0x77", adapter=1)
    exporter = lab.patient_exporter(ONLY_SECOND)
    for _ in range(4):
        exporter.scrape(timeout=60)
    logged = kernel_log(lab)
    assert ("hw_counters", "mlx5_1") in exporter.scrape(timeout=60).failed()
    assert kernel_log(lab) == logged


def test_commands_alone_keep_count_of_lost_slots(lab):
    lab.run("install -d -o 65534 /run/tmp/commands")
    lab.undo_with("rm -r /run/tmp/commands")
    lab.firmware("hang ACCESS_REG/PPCNT", adapter=1)
    show = f"show counters --state.directory /run/tmp/commands {ONLY_SECOND} 2>&1"
    assert [lab.command(show)[0] for _ in range(3)] == [1] * 3
    assert 1 <= lost_slots(lab) <= 2


def test_a_check_that_is_ended_frees_its_caller_while_a_command_hangs(lab):
    lab.firmware("delay ALL 6", adapter=1)
    child, waiting = lab.run(
        f"({NOBODY} rdma-resource-exporter check {ONLY_SECOND} --scrape.timeout 1m & "
        'until [ "$(firmware -a 1 waiting)" -gt 0 ]; do sleep 0.1; done; pgrep -P $!; kill $!) '
        "| cat; firmware -a 1 waiting").split()
    assert int(waiting) >= 1
    lab.firmware("heal", adapter=1)
    eventually(lambda: lab.guest.attempt(f"test -e /proc/{child}")[0] == 1)


def test_check_answers_its_caller_while_every_command_hangs(lab):
    lab.workload("mlx5_1", "qp=1,reset")
    lab.firmware("delay ALL 6", adapter=1)
    # The caller writes its line before the firmware has answered anything.
    lab.run(f"({NOBODY} rdma-resource-exporter check --expect-active {ONLY_SECOND} "
            "--scrape.timeout 1s | cat; echo ${PIPESTATUS[0]} $(firmware -a 1 waiting)) "
            ">/run/tmp/answer 2>&1")
    *verdict, last = lab.run("cat /run/tmp/answer").splitlines()
    status, waiting = map(int, last.split())
    assert verdict[0].startswith("UNKNOWN") and status == 3 and waiting >= 1
    lab.firmware("heal", adapter=1)
    eventually(lambda: lab.guest.attempt("pgrep -f '[c]heck --expect'")[0] == 1)
