"""What the recorded series promise: their names, their meaning and their number."""

import pytest

from rules import RELEASED_RULE_FILES, RULE_FILES, all_rules

# Those that release 0.1 documents, and those that its dashboards read.
KEPT = {
    "rdma_device:utilization:ratio", "rdma_process:memlock_utilization:ratio",
    "rdma_cgroup:utilization:ratio", "rdma_workload:used:sum", "rdma_workload:pinned_bytes:sum",
    "rdma_owner:info", "rdma_owner:leak:rate", "rdma_owner:exhaustion:seconds",
    "rdma_device:limit:min", "rdma_device:used:sum", "rdma_host:blind_objects:sum",
    "rdma_owner:present", "rdma_owner:used:sum", "rdma_owner:labels",
    "rdma_port:link_downs:increase30m",
    "rdma_port:link_errors:rate5m", "rdma_port:pauses:rate5m", "rdma_port:transport_errors:rate5m"}
KINDS = ("ctx", "pd", "cq", "qp", "mr")


def test_released_names_stay():
    def alerts(files):
        return {rule["alert"]: rule["labels"] for rule in all_rules(files) if "alert" in rule}

    assert alerts(RELEASED_RULE_FILES).items() <= alerts(RULE_FILES).items()
    assert KEPT <= {rule.get("record") for rule in all_rules()}


@pytest.mark.parametrize("files", [RULE_FILES, RELEASED_RULE_FILES], ids=["present", "released"])
def test_owners_read_the_same_with_the_released_rules(promtool, files):
    app = 'pid="7",comm="app"'
    promtool(3, {
        f'rdma_process_info{{{app},uid="0",cgroup="/a",pod="web",namespace="shop"}}': 1,
        f'rdma_process_resources{{device="d0",{app},resource="qp"}}': 2,
        f'rdma_process_resources{{device="d0",{app},resource="mr"}}': 3,
        f'rdma_process_mr_bytes{{device="d0",{app}}}': 4096,
    }, firing=None, files=files, values={
        "sum without (job, instance) (rdma_owner:info)": {
            f'{{{app},cgroup="/a",pod="web",namespace="shop",workload="pod/shop/web"}}': 1},
        "sum without (job, instance) (rdma_owner:present)": {f'{{device="d0",{app}}}': 1},
        "sum without (job, instance) (rdma_owner:used:sum)": {
            f'{{device="d0",{app},resource="{resource}"}}': value
            for resource, value in [("qp", 2), ("mr", 3), ("mr_bytes", 4096)]}})


@pytest.mark.parametrize("pid, comm, workload", [
    ("7", "job/7", "process/job/7"), ("7", "[ib_core]", "process/[ib_core]"),
    ("7", "a.service", "process/a.service"), ("7", "jobs", "jobs"),
    ("", "[ib_core]", "[ib_core]")])
def test_a_comm_cannot_pass_for_another_workload(promtool, pid, comm, workload):
    owner = f'comm="{comm}"' + (f',pid="{pid}"' if pid else "")
    promtool(3, {f'rdma_process_resources{{device="d0",{owner},resource="qp"}}': 2}, firing=None,
             values={"sum by (workload) (rdma_owner:info)": {f'{{workload="{workload}"}}': 1}})


def host_with_127_ranks():
    """One Soft-RoCE device at --owners.max=4, and a small leaker. Only what the rules read."""
    port, leaker = 'device="d0",port="1"', 'device="d0",pid="9",comm="app",workload="app"'
    series = {
        f"rdma_port_state_id{{{port}}}": 4, f"rdma_port_rate_bytes_per_second{{{port}}}": 1000,
        f"rdma_port_info{{{port}}}": 1, 'rdma_device_info{device="d0"}': 1,
        f'rdma_process_leak_objects_per_second{{{leaker},resource="mr"}}': 0.25,
        f"rdma_process_leak_bytes_per_second{{{leaker}}}": 1024,
        f'rdma_process_leak_exhaustion_seconds{{{leaker},resource="mr",limit="memlock"}}': 90000}
    for counter in range(7):
        series[f'rdma_hw_events_total{{{port},event="timeout",counter="{counter}"}}'] = 0
    for resource in (*KINDS, "srq", "cm_id"):
        series[f'rdma_resource_current{{device="d0",resource="{resource}"}}'] = "1000+15x50"
        if resource not in ("ctx", "cm_id"):
            series[f'rdma_resource_max{{device="d0",resource="{resource}"}}'] = 500_000
    ranks = [(pid, "rank", ',hpc_job="42"') for pid in range(1, 5)]
    for pid, comm, job in [*ranks, (9, "app", ""), (0, "[other]", ""), (0, "[ib_core]", "")]:
        owner = f'pid="{pid}",comm="{comm}"'
        series |= {f'rdma_process_resources{{device="d0",{owner},resource="{resource}"}}': 1
                   for resource in KINDS}
        series[f'rdma_process_mr_bytes{{device="d0",{owner}}}'] = 1
        if pid:
            series |= {f"rdma_process_info{{{owner}{job}}}": 1,
                       f"rdma_process_pinned_bytes{{{owner}}}": "1+1x50",
                       f"rdma_process_memlock_limit_bytes{{{owner}}}": 1000}
    for workload, size in [("job/42", 127), ("app", 1), ("[ib_core]", 1)]:
        name = f'workload="{workload}"'
        series |= {f'rdma_workload_resources{{device="d0",{name},resource="{resource}"}}': size
                   for resource in KINDS}
        series |= {f"rdma_workload_info{{{name}}}": 1,
                   f'rdma_workload_mr_bytes{{device="d0",{name}}}': size}
        if workload != "[ib_core]":
            series[f"rdma_workload_pinned_bytes{{{name}}}"] = size
    return series


def test_a_large_job_has_exact_totals_in_few_series(promtool):
    promtool(50, host_with_127_ranks(), firing=None, values={
        'count({__name__=~"rdma_.*:.*"})': {"{}": 120},
        'sum by (workload) (rdma_workload:used:sum{resource="mr_bytes"})': {
            '{workload="job/42"}': 127, '{workload="app"}': 1, '{workload="[ib_core]"}': 1},
        "sum by (workload) (rdma_workload:pinned_bytes:sum)": {
            '{workload="job/42"}': 127, '{workload="app"}': 1}})
