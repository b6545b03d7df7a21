"""From a real leak, through Prometheus and Alertmanager, to a webhook and the dashboards."""

import os
import time
import types

import pytest

from dashboards import DASHBOARDS, interpolate, panels, variable_queries
from exposition import fetch
from guest import Guest, Lab
from monitoring import Monitoring
from tools import eventually
from tracing import TRACER

SPEED = 180
# Soft-RoCE has no InfiniBand performance counters, pause statistics, PCIe link, counter sets or
# ODP statistics. tests/rules has the failing peers, which take several hosts.
HARDWARE_ONLY = {"Link errors", "Pauses", "PCIe links", "Sent by workload", "ODP page faults",
                 "Failing peers"}
JOB = "/system.slice/slurmstepd.scope/job_4242"
WINDOW = 3600 // SPEED
ALERTS = {("RdmaMrLeak", "leaker", "rxe0"), ("RdmaExhaustionPredicted", "leaker", "rxe0"),
          ("RdmaDeviceNearLimit", None, "rxe0"), ("RdmaPortDown", None, "rxe1"),
          ("RdmaCallFailed", "limited", "rxe0")}
BEFORE_THE_VERDICT = ("RdmaGrowthTowardLimit", "leaker", "rxe0")
# At this speed, an emulator that stalls for two seconds rightly raises these.
STALLS = {"RdmaExporterDown", "RdmaCollectorFailing", "RdmaCollectorStale"}


@pytest.fixture(scope="module")
def ageing():
    """Replaces the shared one. These tests need a guest with no other leaker, and one kernel."""


def start_holders(lab):
    """Gives the leaker."""
    lab.workload("rxe0", "qp=16 mr=500,65536", name="pool",
                 before=lab.cgroup("/system.slice/storage.service"))
    lab.workload("rxe0", "qp=2 mr=200 churn=50", name="cache")
    in_job = lab.cgroup(f"{JOB}/step_0/user/task_0")
    lab.run(f"echo 'rxe0 hca_object=50000' >/sys/fs/cgroup{JOB}/rdma.max")
    return lab.workload("rxe0", "qp=4 mr=5 leak=200,65536", name="leaker",
                        before=f"{in_job}; ulimit -l 262144")


def start_the_rest(lab):
    """Something for each panel to show."""
    lab.workload("rxe0", "cm=3,192.0.2.1", name="server")
    lab.workload("rxe0", "pd=1 every:1000+fill", name="limited", before="ulimit -l 0")
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto pid on && "
            "rdma statistic set link hw0/1 optional-counters cc_rx_cnp_pkts")
    lab.set_parameter("set_value", 5)
    lab.workload("hw0", "cq=4 qp=8 qp=3,err mr=10", name="trainer")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    guest = Guest(os.environ.get("RDMA_TEST_KERNELS", "6.12").split()[-1])
    try:
        with Monitoring(tmp_path_factory.mktemp("monitoring")) as monitoring:
            lab = Lab(guest)
            exporter = lab.exporter(f"--ceiling rxe0:mr=1300,qp=64 --leak.window {WINDOW} --trace "
                                    "--no-collector.pcie", TRACER)  # a blind spot to show
            leaker = start_holders(lab)
            exporter.scrape()  # MRs age from their first scrape, and take a real minute
            monitoring.start(exporter.port, SPEED)
            began = time.time()
            start_the_rest(lab)
            lab.run("ip link set net1 down")
            eventually(lambda: all(monitoring.received("firing", name) for name, *_ in ALERTS), 240)
            # By then the healthy owners have had three windows.
            aged = 'rdma_process_aged_mrs{older_than="1m",comm="leaker"} > 0'
            eventually(lambda: monitoring.by_label(aged, "comm"), 240, pause=1)
            leaking = time.time()
            leaker.kill()
            yield types.SimpleNamespace(monitoring=monitoring, leaker=leaker, began=began,
                                        leaking=leaking)
    finally:
        guest.close()


def test_the_webhook_hears_of_the_leaker_alone_and_then_of_its_end(stack):
    monitoring = stack.monitoring
    resolved = eventually(lambda: monitoring.received("resolved", "RdmaMrLeak"))
    for alert in monitoring.received("firing", "RdmaMrLeak") + resolved:
        assert alert["labels"]["resource"] in ("mr", "mr_bytes")
        assert {**alert["labels"], "resource": "mr"} == {
            "alertname": "RdmaMrLeak", "severity": "warning", "job": "rdma", "instance": "guest",
            "device": "rxe0", "resource": "mr", "pid": str(stack.leaker.pid), "comm": "leaker",
            "workload": "job/4242", "hpc_job": "4242"}
        assert alert["annotations"]["description"].startswith(
            f"leaker (pid {stack.leaker.pid}, job/4242) on guest leaks ")
    assert {(alert["labels"]["alertname"], alert["labels"].get("comm"), alert["labels"]["device"])
            for alert in monitoring.received("firing")
            if alert["labels"]["alertname"] not in STALLS} - {BEFORE_THE_VERDICT} == ALERTS


def test_no_rule_ever_failed(stack):
    monitoring = stack.monitoring
    failures = [float(line.split()[-1])
                for line in fetch(monitoring.port).body.decode().splitlines()
                if line.startswith("prometheus_rule_evaluation_failures_total")]
    assert len(failures) == len(monitoring.api("rules")["groups"])
    assert not any(failures)


def answer(stack, dashboard, target, **variables):
    query = interpolate(dashboard, target["expr"], {
        "__range": f"{stack.leaking - stack.began:.0f}s", "__rate_interval": "10s", **variables})
    if target["instant"]:
        return stack.monitoring.api("query", query=query, time=stack.leaking)["result"]
    return stack.monitoring.api("query_range", query=query, start=stack.began, end=stack.leaking,
                                step=1)["result"]


@pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=DASHBOARDS)
def test_every_query_of_a_dashboard_gives_data(stack, dashboard):
    for selector, label in variable_queries(dashboard):
        match = {"match[]": interpolate(dashboard, selector, {})}
        assert stack.monitoring.api(f"label/{label}/values", **match), selector
    empty = {panel["title"] for panel in panels(dashboard) for target in panel["targets"]
             if not answer(stack, dashboard, target)}
    assert empty == HARDWARE_ONLY & {panel["title"] for panel in panels(dashboard)}


def test_the_dashboards_lead_to_the_leaker(stack):
    def rows(uid, title, **variables):
        (panel,) = [one for one in panels(DASHBOARDS[uid]) if one["title"] == title
                    and one["type"] == "table"]
        return [row["metric"]
                for row in answer(stack, DASHBOARDS[uid], panel["targets"][0], **variables)]

    (suspect,) = rows("rdma-fleet", "Leaks")
    sharers = rows("rdma-host", "Who shares the devices", instance=suspect["instance"],
                   device=suspect["device"])
    assert {row["comm"] for row in sharers} == {
        "leaker", "pool", "cache", "server", "limited", "[ib_core]"}
    (process,) = rows("rdma-process", "Processes", workload=suspect["workload"])
    assert process["pid"] == str(stack.leaker.pid)
