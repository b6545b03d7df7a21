"""From the exporter's verdicts to alerts, their labels and their words."""

import json

import pytest

MIB = 1 << 20
APP = {"device": "d0", "pid": "7", "comm": "app", "workload": "job/42"}
JOB = {**APP, "hpc_job": "42"}
JOB_INFO = 'rdma_workload_info{workload="job/42",hpc_job="42",uid="1000"}'
NO_LIMIT = "No limit is known."
QP_LEAK = ("RdmaQpLeak", {**JOB, "resource": "qp"},
           f"app (pid 7, job/42) on n1 leaks 900 QPs an hour on d0. {NO_LIMIT}")


def verdict(metric, owner=APP, **more):
    labels = ",".join(f"{key}={json.dumps(value)}" for key, value in {**owner, **more}.items())
    return f"rdma_process_leak_{metric}{{{labels}}}"


def rate(resource, owner=APP):
    return verdict("objects_per_second", owner, resource=resource)


def time_left(resource, limit, owner=APP):
    return verdict("exhaustion_seconds", owner, resource=resource, limit=limit)


def firing_minutes(minutes):
    return f'sum by (alertname) (count_over_time(ALERTS{{alertstate="firing"}}[{minutes}m]))'


def test_every_kind_of_object_has_its_alert(promtool):
    kinds = [("RdmaMrLeak", "mr", "MRs"), ("RdmaQpLeak", "qp", "QPs"), ("RdmaCqLeak", "cq", "CQs"),
             ("RdmaPdLeak", "pd", "PDs"), ("RdmaSrqLeak", "srq", "SRQs"),
             ("RdmaCmIdLeak", "cm_id", "cm_ids"), ("RdmaContextLeak", "ctx", "contexts")]
    series = {JOB_INFO: 1, verdict("bytes_per_second"): 1024}
    for hours, (_, resource, _) in enumerate(kinds, start=5):
        series |= {rate(resource): 0.25, time_left(resource, "device"): hours * 3600}
    promtool(3, series, [
        (alert, {**JOB, "resource": resource},
         f"app (pid 7, job/42) on n1 leaks 900 {noun} an hour on d0. "
         f"It will reach the device limit in {hours}h 0m 0s.")
        for hours, (alert, resource, noun) in enumerate(kinds, start=5)])


def test_growth_without_a_verdict_is_no_leak(promtool):
    owner = 'device="d0",pid="7",comm="app"'
    promtool(60, {JOB_INFO: 1, f'rdma_process_resources{{{owner},resource="mr"}}': "0+100x60",
                  f'rdma_process_aged_mrs{{{owner},older_than="10m"}}': "0+100x60"})


@pytest.mark.parametrize("exported, resource, limit, amount", [
    ("device", "mr", "device", "900"), ("cgroup", "mr", "cgroup", "900"),
    ("memlock", "mr_bytes", "memlock", "3.516GiB"), ("mr_bytes", "mr_bytes", "device", "3.516GiB")])
def test_a_large_leak_of_mrs_near_each_limit(promtool, exported, resource, limit, amount):
    who, left = "app (pid 7, job/42) on n1 leaks", f"will reach the {limit} limit in 1h 30m 0s."
    promtool(3, {JOB_INFO: 1, rate("mr"): 0.25, verdict("bytes_per_second"): MIB,
                 time_left("mr", exported): 5400}, [
        ("RdmaMrLeak", {**JOB, "resource": "mr"}, f"{who} 900 MRs an hour on d0. It {left}"),
        ("RdmaMrLeak", {**JOB, "resource": "mr_bytes"},
         f"{who} 3.516GiB of MRs an hour on d0. It {left}"),
        ("RdmaExhaustionPredicted", {**JOB, "resource": resource, "limit": limit},
         f"{who} {resource} on d0 at {amount} an hour, and {left}")])


def test_owners_in_no_known_workload_and_with_odd_names(promtool):
    nvme, smc, odd = ({"device": "d0", "pid": pid, "comm": comm, "workload": comm}
                      for pid, comm in [("0", "[nvme_rdma]"), ("0", "[smc]"), ("8", 'a"}\\{{.}}')])
    later = "It will reach the device limit in 5h 0m 0s."
    promtool(3, {**{rate("qp", owner): 0.25 for owner in (nvme, smc, odd)},
                 **{time_left("qp", "device", owner): 18000 for owner in (nvme, odd)}}, [
        ("RdmaQpLeak", {**owner, "resource": "qp"},
         "{comm} (pid {pid}, {workload}) on n1 leaks 900 QPs an hour on d0. ".format(**owner) + end)
        for owner, end in [(nvme, later), (smc, NO_LIMIT), (odd, later)]])


def test_a_pod_is_named_while_an_older_series_of_its_workload_lingers(promtool):
    owner = {**APP, "workload": "pod/shop/web"}
    info = 'rdma_workload_info{workload="pod/shop/web",namespace="shop",pod="web"'
    promtool(3, {info + ',uid="0"}': "1", info + "}": "_ 1 1 1", rate("qp", owner): 0.25}, [
        ("RdmaQpLeak", {**owner, "resource": "qp", "namespace": "shop", "pod": "web"},
         f"app (pid 7, pod/shop/web) on n1 leaks 900 QPs an hour on d0. {NO_LIMIT}")])


def test_an_alert_keeps_its_labels_while_the_process_collector_fails(promtool):
    promtool(20, {JOB_INFO: "1+0x5 stale", rate("qp"): 0.25}, [QP_LEAK])


def test_alerts_last_through_failed_scrapes(promtool):
    def with_gap(value):
        return f"{value}+0x4 stale _x19 {value}+0x5"

    promtool(30, {"up": "1+0x4 0+0x19 1+0x5", JOB_INFO: with_gap(1), rate("qp"): with_gap(0.25),
                  time_left("qp", "device"): with_gap(600)},
             firing=None, values={firing_minutes(30): {
                 '{alertname="RdmaQpLeak"}': 29, '{alertname="RdmaExhaustionPredicted"}': 29}})


@pytest.mark.parametrize("up, least, most", [
    ("1+0x45", 3, 3), ("1+0x5 0+0x39", 3, 3), ("1+0x4 0+0x40", 32, 33)],
    ids=["withdrawn", "withdrawn_before_an_outage", "host_is_gone"])
def test_an_alert_ends(promtool, up, least, most):
    lasted = firing_minutes(45)
    promtool(45, {"up": up, JOB_INFO: 1, rate("qp"): "0.25+0x4 stale"}, firing=None, values={
        f"count({lasted} >= {least} <= {most})": {"{}": 1}, "rdma_owner:leak:rate": {}})
