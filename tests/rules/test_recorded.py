"""What the documented recorded series mean."""

import pytest

APP = 'pid="7",comm="app"'
LEAKER = f'device="d0",{APP},workload="job/42"'


def test_the_lower_of_max_and_ceiling_binds(promtool):
    series = {f'rdma_resource_{metric}{{device="d0",resource="{resource}"}}': value
              for resource, figures in {
                  "qp": {"current": 450, "max": 1000, "ceiling": 500}, "ctx": {"current": 5},
                  "cq": {"current": 50, "max": 100, "ceiling": 400},
                  "cm_id": {"current": 5, "ceiling": 20}}.items()
              for metric, value in figures.items()}
    promtool(1, {
        **series, f'rdma_process_mr_bytes{{device="d0",{APP}}}': 9000,
        'rdma_mr_ceiling_bytes{device="d0"}': 10000, f"rdma_process_pinned_bytes{{{APP}}}": 7,
        f"rdma_process_memlock_limit_bytes{{{APP}}}": 8,
        'rdma_cgroup_resource_current{cgroup="/a"}': 1, 'rdma_cgroup_resource_max{cgroup="/a"}': 4,
        'rdma_cgroup_resource_current{cgroup="/b"}': 1, 'rdma_cgroup_resource_max{cgroup="/b"}': 0,
    }, {"sum by (resource) (rdma_device:utilization:ratio)": {
            '{resource="qp"}': 0.9, '{resource="cq"}': 0.5, '{resource="cm_id"}': 0.25,
            '{resource="mr_bytes"}': 0.9},
        "sum(rdma_process:memlock_utilization:ratio)": {"{}": 0.875},
        "sum(rdma_cgroup:utilization:ratio)": {"{}": 0.25}})


def test_totals_of_workloads(promtool):
    job = 'workload="job/42"'
    promtool(1, {f'rdma_workload_resources{{device="d0",{job},resource="qp"}}': 127,
                 f'rdma_workload_mr_bytes{{device="d0",{job}}}': 4096,
                 f"rdma_workload_pinned_bytes{{{job}}}": 8192}, {
        f"sum by (resource) (rdma_workload:used:sum{{{job}}})": {
            '{resource="qp"}': 127, '{resource="mr_bytes"}': 4096},
        f"sum(rdma_workload:pinned_bytes:sum{{{job}}})": {"{}": 8192}})


@pytest.mark.parametrize("exported, resource, limit", [
    ("device", "mr", "device"), ("cgroup", "mr", "cgroup"), ("memlock", "mr_bytes", "memlock"),
    ("mr_bytes", "mr_bytes", "device")])
def test_leaks(promtool, exported, resource, limit):
    promtool(1, {
        'rdma_workload_info{workload="job/42",hpc_job="42"}': 1,
        f'rdma_process_leak_objects_per_second{{{LEAKER},resource="mr"}}': 0.25,
        f"rdma_process_leak_bytes_per_second{{{LEAKER}}}": 1024,
        f'rdma_process_leak_exhaustion_seconds{{{LEAKER},resource="mr",limit="{exported}"}}': 5400,
    }, {'sum by (resource) (rdma_owner:leak:rate{hpc_job="42"})': {
            '{resource="mr"}': 0.25, '{resource="mr_bytes"}': 1024},
        'sum by (resource, limit) (rdma_owner:exhaustion:seconds{hpc_job="42"})': {
            f'{{resource="{resource}",limit="{limit}"}}': 5400}})


def test_the_workload_of_each_owner(promtool):
    series = {'rdma_process_resources{pid="99"}': 1, 'rdma_process_info{pid="99"}': 1}
    names = {'hpc_job="42",pod="slurmd",namespace="hpc"': "job/42", 'pod_uid="u1"': "pod/u1",
             'pod="web",namespace="shop",pod_uid="u2"': "pod/shop/web",
             'container_id="0123456789abcdef"': "container/0123456789ab",
             'unit="ceph-osd@1.service"': "ceph-osd@1.service", 'unit="session-3.scope"': "app"}
    for pid, labels in enumerate(names, start=1):
        # The process collector fails for the first.
        series[f'rdma_process_info{{pid="{pid}",comm="app",{labels}}}'] = (
            "1 stale" if pid == 1 else 1)
        series[f'rdma_process_resources{{pid="{pid}",comm="app"}}'] = 10
    # The pod's name came late, and the older series has not been marked stale.
    series['rdma_process_info{pid="3",comm="app",pod_uid="u2"}'] = "1 1"
    promtool(3, series, {"sum by (workload) (rdma_owner:info)": {
        f'{{workload="{name}"}}': 1 for name in [*names.values(), "[hidden]"]}})


@pytest.mark.parametrize("pid, comm, workload", [
    ("7", "job/7", "process/job/7"), ("7", "[ib_core]", "process/[ib_core]"),
    ("7", "a.service", "process/a.service"), ("7", "jobs", "jobs"),
    ("", "[ib_core]", "[ib_core]")])
def test_a_comm_cannot_pass_for_another_workload(promtool, pid, comm, workload):
    owner = f'comm="{comm}"' + (f',pid="{pid}"' if pid else "")
    promtool(3, {f'rdma_process_resources{{device="d0",{owner},resource="qp"}}': 2},
             {"sum by (workload) (rdma_owner:info)": {f'{{workload="{workload}"}}': 1}})
