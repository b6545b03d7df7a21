"""Limits, forecasts, workload names, and the words of the alerts."""

import json

import pytest

MIB = 1 << 20
APP = 'pid="7",comm="app"'
OWNER = f'device="d0",{APP}'
JOB = {"pid": "7", "comm": "app", "workload": "job/42", "hpc_job": "42"}
IN_JOB = {f'rdma_process_info{{{APP},hpc_job="42",cgroup="/slurm/job_42/step_0"}}': 1}


def held(resource, owner=OWNER):
    return f'rdma_process_resources{{{owner},resource="{resource}"}}'


def device(metric, resource, name="d0"):
    return f'rdma_resource_{metric}{{device="{name}",resource="{resource}"}}'


def cgroup(metric, path):
    return f'rdma_cgroup_resource_{metric}{{cgroup="{path}",device="d0",resource="hca_object"}}'


def verdict(resource, per_second):
    leaker = f'{OWNER},workload="job/42",resource="{resource}"'
    return {'rdma_workload_info{workload="job/42",hpc_job="42"}': 1,
            f"rdma_process_leak_objects_per_second{{{leaker}}}": per_second}


def leak(alert, resource, amount):
    return (alert, {**JOB, "device": "d0", "resource": resource},
            f"app (pid 7, job/42) on n1 leaks {amount} an hour on d0. No limit is known.")


def test_the_lower_of_max_and_ceiling_binds(promtool):
    promtool(10, {
        **IN_JOB, held("qp"): 450, held("qp", 'device="d0",pid="0",comm="[ib_core]"'): 1,
        device("current", "qp"): 450, device("max", "qp"): 1000, device("ceiling", "qp"): 500,
        device("current", "cq"): 50, device("max", "cq"): 100, device("ceiling", "cq"): 400,
        device("current", "pd"): "10 10 99 99 99 10+0x5", device("max", "pd"): 100,
        device("current", "cm_id"): 5, device("ceiling", "cm_id"): 20,
        device("current", "ctx"): 5,
        f"rdma_process_mr_bytes{{{OWNER}}}": 9000, 'rdma_mr_ceiling_bytes{device="d0"}': 10000,
    }, [
        ("RdmaDeviceNearLimit", {"device": "d0", "resource": resource},
         f"d0 on n1 is at 90% of its {resource} limit. job/42 holds the most: {most}.")
        for resource, most in (("qp", "450"), ("mr_bytes", "9k"))
    ], {"sum by (resource) (rdma_device:utilization:ratio)": {
        '{resource="qp"}': 0.9, '{resource="cq"}': 0.5, '{resource="pd"}': 0.1,
        '{resource="cm_id"}': 0.25, '{resource="mr_bytes"}': 0.9}})


def test_memlock_cgroup_and_failed_qps(promtool):
    calm = 'pid="8",comm="calm"'
    promtool(20, {
        **IN_JOB, held("mr"): 85, f"rdma_process_mr_bytes{{{OWNER}}}": 7 * MIB,
        f"rdma_process_pinned_bytes{{{APP}}}": 7 * MIB,
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 8 * MIB,
        f'rdma_process_qps{{{OWNER},qp_type="RC",state="ERR"}}': 15,
        f'rdma_process_qps{{{OWNER},qp_type="UD",state="ERR"}}': 15,
        cgroup("current", "/slurm/job_42"): 85, cgroup("max", "/slurm/job_42"): 100,
        cgroup("current", "/slurm"): 585, cgroup("max", "/slurm"): 1000,
        cgroup("current", "/barred"): 1, cgroup("max", "/barred"): 0,
        f'rdma_process_info{{{calm},cgroup="/slurm/job_420"}}': 1,
        held("qp", f'device="d0",{calm}'): 500,
        f"rdma_process_pinned_bytes{{{calm}}}": 900 * MIB,
        f'rdma_process_qps{{device="d0",{calm},state="RTS"}}': 500,
        f'rdma_process_qps{{device="d0",{calm},state="ERR"}}': "400+0x9 2+0x10",
    }, [
        ("RdmaMemlockNearLimit", JOB, "app (pid 7, job/42) on n1 has pinned 87.5% of its memlock "
                                      "limit. It has registered the most on d0: 7MiB."),
        ("RdmaCgroupNearLimit",
         {"cgroup": "/slurm/job_42", "device": "d0", "resource": "hca_object"},
         "/slurm/job_42 on n1 is at 85% of its hca_object limit on d0. "
         "app (pid 7, job/42) holds the most objects: 85."),
        ("RdmaQpsInError", {**JOB, "device": "d0"},
         "app (pid 7, job/42) on n1 holds 30 QPs in ERR on d0."),
    ])


def test_names_that_look_like_promql_stay_text(promtool):
    comm, path = 'a"}\\\n{{.}}', '/a\\E(["é'
    owner = f'pid="7",comm={json.dumps(comm)}'
    quoted = json.dumps(path)[1:-1]
    promtool(10, {
        f'rdma_process_info{{{owner},cgroup="{quoted}/leaf"}}': 1,
        held("mr", f'device="d0",{owner}'): 85,
        cgroup("current", quoted): 85, cgroup("max", quoted): 100,
    }, [("RdmaCgroupNearLimit", {"cgroup": path, "device": "d0", "resource": "hca_object"},
         f"{path} on n1 is at 85% of its hca_object limit on d0. "
         f'{comm} (pid 7, a"}}\\) holds the most objects: 85.')])


def test_a_cgroup_that_grows_with_a_leak(promtool):
    promtool(60, {
        **IN_JOB, **verdict("qp", 0.5),
        cgroup("current", "/slurm/job_42"): "0+30x60", cgroup("max", "/slurm/job_42"): 3600,
        cgroup("current", "/slurm"): "0+30x60", cgroup("max", "/slurm"): 100_000,
        cgroup("current", "/idle"): 7, cgroup("max", "/idle"): 10,
        # Growth that is no leak, such as jobs that start one after another.
        cgroup("current", "/slow"): "0+1x60", cgroup("max", "/slow"): 100,
        device("current", "qp", "d1"): "0+10x60", device("max", "qp", "d1"): 1000,
    }, [
        leak("RdmaQpLeak", "qp", "1.8k QPs"),
        ("RdmaCgroupExhaustionPredicted",
         {"cgroup": "/slurm/job_42", "device": "d0", "resource": "hca_object"},
         "/slurm/job_42 on n1 will reach its hca_object limit on d0 in 1h 0m 0s. "
         "app (pid 7, job/42) leaks in it."),
    ])


def test_memlock_and_cgroups_are_forecast_without_a_verdict_when_nearly_full(promtool):
    group = {"cgroup": "/a", "device": "d0", "resource": "hca_object"}
    promtool(60, {
        **IN_JOB, f"rdma_process_pinned_bytes{{{APP}}}": "45000+150x60",
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 60000,
        cgroup("current", "/a"): "45000+150x60", cgroup("max", "/a"): 60000,
    }, [
        ("RdmaMemlockNearLimit", JOB,
         "app (pid 7, job/42) on n1 has pinned 90% of its memlock limit."),
        ("RdmaMemlockExhaustionPredicted", JOB, "app (pid 7, job/42) on n1 keeps pinning more "
         "memory, and will reach its memlock limit in 40m 0s."),
        ("RdmaCgroupNearLimit", group, "/a on n1 is at 90% of its hca_object limit on d0."),
        ("RdmaCgroupExhaustionPredicted", group,
         "/a on n1 will reach its hca_object limit on d0 in 40m 0s."),
    ])


def test_a_verdict_with_a_time_left_replaces_the_forecast(promtool):
    left = f'rdma_process_leak_exhaustion_seconds{{{OWNER},workload="job/42"'
    promtool(60, {
        **IN_JOB, **verdict("mr", 2.5), **verdict("qp", 2.5),
        left + ',resource="mr",limit="memlock"}': 2400,
        left + ',resource="qp",limit="device"}': 2400,
        f"rdma_process_pinned_bytes{{{APP}}}": "45000+150x60",
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 60000,
        device("current", "qp"): "45000+150x60", device("max", "qp"): 60000,
    }, firing=None, values={'count by (alertname) (ALERTS{alertname=~".*Predicted"})': {
        '{alertname="RdmaExhaustionPredicted"}': 2}})


def test_one_step_beside_a_leak_is_no_forecast(promtool):
    promtool(120, {
        **IN_JOB, **verdict("mr", 0.25),
        f"rdma_process_pinned_bytes{{{APP}}}": f"{9000 * MIB}+4096x70 {11000 * MIB}+4096x50",
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 16000 * MIB,
        cgroup("current", "/other"): "10+0x70 300+0x50", cgroup("max", "/other"): 1000,
    }, [leak("RdmaMrLeak", "mr", "900 MRs")])


def test_a_nearly_full_device_that_grows_is_critical_without_a_leak(promtool):
    def near(name, percent, more=""):
        return ("RdmaDeviceNearLimit", {"device": name, "resource": "qp"},
                f"{name} on n1 is at {percent}% of its qp limit.{more}")

    holder = " job/42 holds the most: 122.4k."
    promtool(60, {
        **IN_JOB, held("qp"): "120000+40x60",
        device("current", "qp"): "120000+40x60", device("max", "qp"): 127_500,
        device("current", "qp", "stepped"): "500+0x30 900+0x30",
        device("max", "qp", "stepped"): 1000,
    }, [near("d0", 96, holder), near("stepped", 90),
        ("RdmaDeviceExhaustionPredicted", {"device": "d0", "resource": "qp"},
         f"d0 on n1 will reach its qp limit in 2h 7m 30s.{holder}")])


@pytest.mark.parametrize("start_up", ["500+0x50 540+40x8 860+0x60", "500+0x50 680+0x14 860+0x54"])
def test_jobs_that_have_started_are_no_forecast(promtool, start_up):
    promtool(120, {device("current", "qp"): start_up, device("max", "qp"): 1000}, [
        ("RdmaDeviceNearLimit", {"device": "d0", "resource": "qp"},
         "d0 on n1 is at 86% of its qp limit.")])


def test_forecasts_do_not_flap_between_bursts(promtool):
    def bursts(first, size):
        return " ".join(str(first + size * (minute // 20)) for minute in range(181))

    forecasts = ("RdmaMemlockExhaustionPredicted", "RdmaCgroupExhaustionPredicted",
                 "RdmaDeviceExhaustionPredicted")
    firing = 'ALERTS{alertname=~".*Predicted",alertstate="firing"}'
    promtool(180, {
        **IN_JOB, **verdict("mr", 0.08),
        f"rdma_process_pinned_bytes{{{APP}}}": bursts(8400 * MIB, 100 * MIB),
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 10000 * MIB,
        cgroup("current", "/slurm/job_42"): bursts(100, 100), cgroup("max", "/slurm/job_42"): 1600,
        device("current", "qp"): bursts(8400, 100), device("max", "qp"): 10000,
    }, firing=None, values={f"sum by (alertname) (count_over_time({firing}[89m30s]))": {
        f'{{alertname="{name}"}}': 90 for name in forecasts}})


def test_an_alert_keeps_its_labels_while_the_process_collector_fails(promtool):
    (info,) = IN_JOB
    promtool(30, {info: "1+0x5 stale", held("qp"): 30,
                  f'rdma_process_qps{{{OWNER},state="ERR"}}': 30},
             [("RdmaQpsInError", {**JOB, "device": "d0"},
               "app (pid 7, job/42) on n1 holds 30 QPs in ERR on d0.")])


def test_joins_survive_a_series_left_by_a_restart_of_prometheus(promtool):
    promtool(3, {**IN_JOB, held("qp"): 30, f'rdma_process_qps{{{OWNER},state="ERR"}}': 30,
                 f'rdma_owner:info{{{APP},workload="app"}}': "1"},
             values={"sum(rdma_workload:used:sum)": {"{}": 30}})


def test_totals_by_workload_where_the_exporter_has_none(promtool):
    series = {held("qp", 'device="d0",pid="0",comm="[nvme_rdma]"'): 10,
              held("qp", 'device="d0",pid="99"'): 10, 'rdma_process_info{pid="99"}': 1}
    for pid, labels in enumerate([
            'hpc_job="42",pod="slurmd",namespace="hpc"', 'hpc_job="42"', 'pod_uid="u1"',
            'pod="web",namespace="shop",pod_uid="u2"', 'container_id="0123456789abcdef"',
            'unit="ceph-osd@1.service"', 'unit="session-3.scope"'], start=1):
        series[f'rdma_process_info{{pid="{pid}",comm="app",{labels}}}'] = 1
        series[held("qp", f'device="d0",pid="{pid}",comm="app"')] = 10
        series[f'rdma_process_pinned_bytes{{pid="{pid}",comm="app"}}'] = 4096
    # The pod's name came late, and the older series has not been marked stale.
    series['rdma_process_info{pid="4",comm="app",pod_uid="u2"}'] = "1 1"
    promtool(3, series, values={
        "sum by (workload) (rdma_workload:used:sum)": {
            '{workload="job/42"}': 20,
            **{f'{{workload="{name}"}}': 10 for name in (
                "pod/u1", "pod/shop/web", "container/0123456789ab", "ceph-osd@1.service", "app",
                "[nvme_rdma]", "[hidden]")}},
        'sum(rdma_workload:pinned_bytes:sum{workload="job/42"})': {"{}": 8192}})
