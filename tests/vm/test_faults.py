"""One adapter's query_qp is made failing, slow and stuck."""

import errno
import time

import pytest

from tools import eventually


@pytest.fixture
def exporter(lab):
    lab.device("hw0")
    lab.workload("hw0", "qp=9 mr=2", "victim")
    lab.workload("rxe0", "qp=3", "bystander")
    started = lab.exporter("--device.include 'hw0|rxe0'")
    assert started.scrape().failed() == set()
    return started


def assert_only_qps_of_hw0_are_lost(metrics):
    assert metrics.failed() == {("qp", "hw0")}
    assert_only_hw0_is_lost(metrics)


def assert_only_hw0_is_lost(metrics):
    """Once a call is overdue, no other collector asks that adapter either."""
    assert ("qp", "hw0") in metrics.failed()
    assert {device for _, device in metrics.failed()} == {"hw0"}
    assert metrics.value("rdma_resource_current", device="hw0", resource="qp") == 10
    assert metrics.held(comm="victim") == {"ctx": 1, "pd": 1, "cq": 1, "mr": 2}
    assert metrics.held(comm="bystander")["qp"] == 3


def has_recovered(exporter):
    metrics = exporter.scrape()
    return metrics.failed() == set() and metrics.held(comm="victim")["qp"] == 9


def test_failing(lab, exporter):
    lab.set_parameter("query_qp_errno", errno.EIO)
    for count in (1, 2):
        metrics = exporter.scrape()
        assert_only_qps_of_hw0_are_lost(metrics)
        assert metrics.value("rdma_collector_errors_total", reason="failed") == count
    (warning,) = [line for line in exporter.log().splitlines() if "level=warn" in line]
    assert "device=hw0" in warning and "Input/output error" in warning
    lab.set_parameter("query_qp_errno", 0)
    assert has_recovered(exporter)


def test_driver_without_the_query_is_no_failure(lab, exporter):
    """The kernel gives this error for mana, which has no query_qp."""
    lab.set_parameter("query_qp_errno", errno.EOPNOTSUPP)
    metrics = exporter.scrape()
    assert metrics.select("rdma_collector_success", collector="qp", device="hw0") == []
    assert metrics.select("rdma_process_qps", device="hw0") == []
    assert metrics.failed() == set()
    assert metrics.select("rdma_collector_errors_total") == []
    assert metrics.value("rdma_resource_current", device="hw0", resource="qp") == 10
    assert metrics.held(comm="victim") == {"ctx": 1, "pd": 1, "cq": 1, "mr": 2}


def test_slow_finishes_in_the_background_and_then_rests(lab, exporter):
    lab.set_parameter("query_qp_delay_ms", 400)
    assert_only_qps_of_hw0_are_lost(exporter.scrape(timeout=4))
    eventually(lambda: has_recovered(exporter))

    lab.workload("hw0", "qp=1,reset", "newcomer")
    metrics = exporter.scrape()
    assert metrics.value("rdma_resource_current", device="hw0", resource="qp") == 11
    assert metrics.held(device="hw0")["qp"] == 10
    assert metrics.value("rdma_collector_age_seconds", collector="qp", device="hw0") >= 4


def test_stuck(lab, exporter):
    def footprint():
        descriptors = len(lab.run(f"ls /proc/{exporter.pid}/fd").split())
        return exporter.status("Threads"), descriptors

    lab.set_parameter("query_qp_stuck", 1)
    began = time.monotonic()
    # The stuck scrape keeps the files that it had open, so the second opens them once more.
    for _ in range(2):
        assert_only_hw0_is_lost(exporter.scrape(timeout=4))
    threads, descriptors = footprint()
    for _ in range(20):
        metrics = exporter.scrape(timeout=4)
        assert_only_hw0_is_lost(metrics)
    assert metrics.value("rdma_collector_errors_total", collector="qp", reason="timed_out") == 1
    # Each of the pools may have gained its usual idle members.
    assert footprint()[0] <= threads + 3 and footprint()[1] <= descriptors + 3

    time.sleep(max(0, began + 6 - time.monotonic()))
    lab.set_parameter("query_qp_stuck", 0)
    eventually(lambda: has_recovered(exporter))
    lab.workload("hw0", "qp=1,reset", "newcomer")
    assert exporter.scrape().held(comm="newcomer")["qp"] == 1, "a hang earns no rest"


def test_stuck_exporter_gives_up_its_port_on_sigterm(lab, exporter):
    lab.set_parameter("query_qp_stuck", 1)
    assert ("qp", "hw0") in exporter.scrape(timeout=3).failed()
    lab.run(f"kill -TERM {exporter.pid}")
    eventually(lambda: f":{exporter.port} " not in lab.run("ss -ltn"), 10)
    assert exporter.is_running(), "one thread is still in the kernel"


def test_ctrl_c_does_not_wait_for_a_stuck_pass(lab, exporter):
    lab.set_parameter("query_qp_stuck", 1)
    capture = lab.start("exec env --default-signal=INT rdma-resource-exporter capture "
                        "/run/tmp/interrupted --scrape.timeout 1h")
    eventually(lambda: "D" in lab.run(f"ps -Lo state= -p {capture.pid}"))
    lab.run(f"kill -INT {capture.pid}")
    capture.until_logged("interrupted")
    assert lab.guest.attempt("ls /run/tmp/interrupted* 2>/dev/null")[0] != 0
    lab.set_parameter("query_qp_stuck", 0)


def test_a_starved_exporter_blames_no_adapter(lab):
    lab.workload("rxe0", "qp=300 mr=3000")
    in_cgroup = lab.cgroup("/starved")
    lab.run("echo +cpu >/sys/fs/cgroup/cgroup.subtree_control")
    lab.undo_with("echo -cpu >/sys/fs/cgroup/cgroup.subtree_control")
    exporter = lab.exporter("--device.include rxe0 --scrape.timeout 500ms")
    lab.run(in_cgroup.replace("echo 0", f"echo {exporter.pid}"))
    lab.undo_with("echo max >/sys/fs/cgroup/starved/cpu.max")
    lab.run("echo 5000 100000 >/sys/fs/cgroup/starved/cpu.max")
    eventually(lambda: exporter.scrape().failed())
    assert "level=warn" in exporter.log() and "stuck" not in exporter.log()
