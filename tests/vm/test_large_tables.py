"""Reading by id, and by change, gives what a dump gives."""

import collections

import pytest

from guest import USER
from tools import eventually

OWNER_METRICS = ("rdma_process_resources", "rdma_process_mr_bytes", "rdma_process_cm_ids",
                 "rdma_process_cq_entries", "rdma_process_unused_resources")


def owners(metrics):
    assert metrics.failed() == set()
    return [sample for sample in metrics.samples if sample.name in OWNER_METRICS]


@pytest.fixture
def agree(guest, lab):
    """Tells whether an exporter that dumps and one that asks by id both have the whole truth."""
    by_dump = lab.exporter("--device.include rxe0")
    by_id = lab.exporter("--device.include rxe0 --limit.dump 1")

    def check():
        dumped, asked = by_dump.scrape(), by_id.scrape()
        totals = {kind: count for kind, count in guest.summary("rxe0").items() if count}
        return owners(dumped) == owners(asked) and asked.held() == totals

    check.by_id = by_id
    return check


def test_quiet_tables(lab, agree):
    lab.rping_server(7004)
    process = lab.workload("rxe0", "mr=1500 wait free-mr=700 burn=200 mr=50 wait burn=6000 mr=3")
    lab.workload("rxe0", "pd=900 cq=700 cm=250,192.0.2.1 gone:mr=400,8192")
    lab.start(f"exec {USER} rping -s -a 0.0.0.0 -p 7005")
    eventually(lambda: "0.0.0.0:7005" in lab.run("rdma resource show cm_id"))
    assert agree()
    # In the emulator a walk can cost over a second, and is then served again for a while.
    process.resume()
    eventually(agree, pause=1)
    process.resume()
    eventually(agree, pause=1)


def test_convergence_after_churn(lab, agree):
    steady = lab.workload("rxe0", "mr=1200")
    churner = lab.workload("rxe0", "mr=900 churn=1")
    for _ in range(4):
        assert agree.by_id.scrape().held(pid=steady.pid)["mr"] == 1200
    lab.run(f"kill -STOP {churner.pid}")
    eventually(agree, pause=1)


def assert_next_scrape_is_true(guest, exporter):
    metrics = exporter.scrape()
    assert metrics.failed() == set()
    mrs, qps = (guest.rdma(f"resource show {kind} {where}")
                for kind, where in (("mr", "dev rxe0"), ("qp", "link rxe0/1")))
    for kind, objects in (("mr", mrs), ("qp", qps)):
        held = metrics.sum_by("rdma_process_resources", "pid", resource=kind)
        assert {pid: count for pid, count in held.items() if count} == collections.Counter(
            str(one.get("pid", 0)) for one in objects)
    lengths = collections.Counter()
    for mr in mrs:
        lengths[str(mr.get("pid", 0))] += mr["mrlen"]
    assert collections.Counter(metrics.sum_by("rdma_process_mr_bytes", "pid")) == lengths


def test_the_next_scrape_has_every_change(guest, lab):
    exporter = lab.exporter("--device.include rxe0 --limit.dump 50")
    # The count stays the same, no end of the table is touched, and the births lie beyond a gap.
    hidden = lab.workload("rxe0", "mr=1200 qp=60 wait free-any-mr=1 burn=400 mr=1,8192 "
                                  "wait free-any-mr=1 burn=1500 mr=1,16384")
    leaving = lab.workload("rxe0", "mr=50 qp=5")
    lab.workload("rxe0", "mr=300 qp=5")
    assert_next_scrape_is_true(guest, exporter)
    hidden.resume()
    assert_next_scrape_is_true(guest, exporter)
    # Beyond the probed ids, the sweep must find it: a lap is seven slices of 256.
    hidden.resume()
    for _ in range(7):
        exporter.scrape()
    assert_next_scrape_is_true(guest, exporter)
    churner = lab.workload(
        "rxe0", "mr=400 qp=40 every:1+free-any-mr=2+burn=9+mr=1+mr=1,12288+free-any-qp=1+qp=1")
    for _ in range(4):
        metrics = exporter.scrape()
        assert metrics.held(pid=hidden.pid)["mr"] == 1200
        assert metrics.held()["mr"] <= metrics.value("rdma_resource_current", resource="mr")
    # A stopped process can hold a QP that has no port yet, which `rdma` would leave out here.
    eventually(lambda: lab.run(f"kill -CONT {churner.pid}; sleep 0.05; kill -STOP {churner.pid}; "
                               "sleep 0.1; rdma resource show qp").count("RESET") == 0)
    leaving.kill()
    assert_next_scrape_is_true(guest, exporter)


def test_one_reading_finds_regions_beyond_a_gap_while_others_are_freed(lab):
    freer = lab.workload("rxe0", "mr=6000 burn=1000 wait " + "free-mr=5 wait " * 600)
    holder = lab.workload("rxe0", "mr=3")
    lab.start(f"while kill -USR1 {freer.pid}; do sleep 0.05; done")
    for _ in range(3):
        assert len(lab.json(f"show mr --pid {holder.pid} --limit.dump 1000")["objects"]) == 3
