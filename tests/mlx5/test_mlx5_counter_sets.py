"""QP counter sets, which mlx5 allocates in its firmware."""

import rdma_tool
from tools import assert_settles

COUNTER = "local_ack_timeout_err"


def group_by(lab, criteria):
    lab.undo_with("rdma statistic qp set link mlx5_0/1 auto off")
    lab.run(f"rdma statistic qp set link mlx5_0/1 auto {criteria} on")


def count(lab, *values):
    """Gives the values to the sets in the order of their ids, and returns those."""
    ids = sorted(one["cntn"] for one in lab.guest.rdma("statistic qp show link mlx5_0/1"))
    for number, value in zip(ids, values, strict=True):
        lab.firmware(f"set q:{number} {COUNTER}={value}")
    return ids


def assert_by_pid(exporter, expected, query=""):
    assert_settles(
        lambda: exporter.scrape(query).sum_by("rdma_process_hw_stat_total", "pid", counter=COUNTER),
        {str(process.pid): value for process, value in expected.items()})


def test_each_process_gets_its_own_counters_and_they_never_fall(guest, lab):
    group_by(lab, "pid")
    before = rdma_tool.counters(guest, "mlx5_0")[COUNTER]
    # QPs in RESET join no set. These take the freed QPs' numbers, with which the new set would
    # look in every way like the old one.
    first = lab.workload("mlx5_0", "qp=2 wait free-qp=2 wait qp=2,reset qp=1")
    second = lab.workload("mlx5_0", "qp=1 live:qp=1")
    ids = count(lab, 100, 200, 300)
    exporter = lab.patient_exporter("--device.include mlx5_0")
    metrics = exporter.scrape()
    assert_by_pid(exporter, {first: 100, second: 200 + 300})
    assert metrics.sum_by("rdma_qp_sets", "mode") == {"AUTO": 3, "MANUAL": 0}
    assert metrics.value("rdma_qp_set_bound_qps", mode="AUTO") == 4
    assert metrics.value("rdma_hw_stat_total", counter=COUNTER) == (
        rdma_tool.counters(guest, "mlx5_0")[COUNTER]) == before + 600

    first.resume()
    count(lab, 220, 330)
    assert_by_pid(exporter, {first: 100, second: 550})

    first.resume()
    assert count(lab, 110, 220, 330) == ids, "the new set has the freed one's id"
    assert_by_pid(exporter, {first: 100 + 110, second: 550})

    second.kill()
    assert_by_pid(exporter, {first: 210})


def test_sets_of_threads_that_exit(lab):
    """One has gone before the exporter starts. The other's QPs are replaced, and then it goes."""
    group_by(lab, "type,pid")
    early = lab.workload("mlx5_0", "open gone:qp=2")
    late = lab.workload("mlx5_0", "open gone:qp=1+wait+qp=1+free-qp=1")
    count(lab, 7, 100)
    exporter = lab.patient_exporter("--device.include mlx5_0")
    first = exporter.scrape().sum_by("rdma_process_hw_stat_total", "pid", counter=COUNTER)
    assert first == {str(early.pid): 7, str(late.pid): 100}
    late.resume()
    count(lab, 7, 110)
    assert_by_pid(exporter, {early: 7, late: 110})


def test_set_finds_its_process_when_the_scrape_leaves_out_the_qps(lab):
    group_by(lab, "pid")
    exporter = lab.patient_exporter("--device.include mlx5_0")
    only_sets = "?collect[]=qp_counters"
    exporter.scrape(only_sets)
    process = lab.workload("mlx5_0", "open gone:qp=2")
    count(lab, 100)
    assert_by_pid(exporter, {process: 100}, only_sets)
    assert exporter.scrape(only_sets).select("rdma_qp_set_stat_total") == []


def test_sets_by_type_and_by_hand(guest, lab):
    group_by(lab, "type")
    process = lab.workload("mlx5_0", "qp=2,init,rc qp=1,init,ud wait free-qp=3 wait qp=1")
    count(lab, 10, 20)
    exporter = lab.patient_exporter("--device.include mlx5_0")

    def by_type():
        metrics = exporter.scrape()
        assert metrics.select("rdma_process_hw_stat_total") == []
        return (metrics.sum_by("rdma_qp_set_stat_total", "qp_type", counter=COUNTER),
                metrics.sum_by("rdma_qp_set_bound_qps", "mode"))

    assert by_type() == ({"RC": 10, "UD": 20}, {"AUTO": 3, "MANUAL": 0})
    process.resume()
    assert_settles(by_type, ({"RC": 10, "UD": 20}, {"AUTO": 0, "MANUAL": 0}))

    lab.run("rdma statistic qp set link mlx5_0/1 auto off")
    process.resume()
    (qp,) = [qp for qp in guest.rdma("resource show qp link mlx5_0/1") if qp["type"] == "RC"]
    lab.run(f"rdma statistic qp bind link mlx5_0/1 lqpn {qp['lqpn']}")
    count(lab, 5)
    assert_settles(by_type, ({"RC": 10, "UD": 20, "": 5}, {"AUTO": 0, "MANUAL": 1}))
