"""Reading by id gives what a dump gives."""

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


def test_one_reading_finds_regions_beyond_a_gap_while_others_are_freed(lab):
    freer = lab.workload("rxe0", "mr=6000 burn=1000 wait " + "free-mr=5 wait " * 600)
    holder = lab.workload("rxe0", "mr=3")
    lab.start(f"while kill -USR1 {freer.pid}; do sleep 0.05; done")
    for _ in range(3):
        assert len(lab.json(f"show mr --pid {holder.pid} --limit.dump 1000")["objects"]) == 3
