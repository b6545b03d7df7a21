"""A leak stands apart from a steady pool and a busy cache."""

import re
import time

from exposition import fetch
from tools import eventually


def aged(metrics, older_than="1m", name="rdma_process_aged_mrs"):
    return metrics.sum_by(name, "comm", older_than=older_than)


def test_only_the_leaker_keeps_ageing(ageing):
    assert aged(ageing.first) == {"leaker": 0, "pool": 0, "cache": 0}
    time.sleep(max(0, ageing.began + 62 - time.monotonic()))
    eventually(lambda: aged(ageing.exporter.scrape())["pool"], pause=1)
    leaked = 0
    for _ in range(3):
        eventually(lambda: aged(ageing.exporter.scrape())["leaker"] > leaked, pause=0.5)
        metrics = ageing.exporter.scrape()
        counts = aged(metrics)
        leaked = counts.pop("leaker")
        assert counts == {"pool": 20, "cache": 0}
        assert leaked < metrics.held(comm="leaker")["mr"]
        assert aged(metrics, name="rdma_process_aged_mr_bytes") == {
            "leaker": leaked * 4096, "pool": 20 * 8192, "cache": 0}
        assert aged(metrics, "1h") == {"leaker": 0, "pool": 0, "cache": 0}
    page = fetch(ageing.exporter.port, "/").body.decode()
    oldest = re.search('<section id="oldest">.*?</section>', page).group()
    assert set(re.findall(r"<bdi>(\w+)</bdi>", oldest)) == {"leaker", "pool"}


def test_ages_survive_a_sigkill_and_pass_to_no_successor(lab, ageing):
    """It comes last, since it ends the programs that have been ageing."""
    def ids_of_pool():
        return [mr["mrn"] for mr in lab.guest.rdma("resource show mr dev ageing")
                if mr["comm"] == "pool"]

    time.sleep(max(0, ageing.began + 62 - time.monotonic()))
    ageing.scraper.kill()
    ageing.exporter.kill()
    restarted = lab.exporter(ageing.flags)
    counts = aged(restarted.scrape())
    assert counts.pop("leaker") >= 5 and counts == {"pool": 20, "cache": 0}
    restarted.kill()

    # Only a new device hands out the same ids again.
    old_pid, old_ids = ageing.programs[0].pid, ids_of_pool()
    for program in ageing.programs:
        program.kill()
    lab.run(f"rdma link delete ageing && rdma link add ageing type rxe netdev {ageing.link} && "
            "chmod 666 /dev/infiniband/*")
    lab.workload("ageing", f"pid={old_pid} mr=20,8192", name="pool", launcher="")
    metrics = lab.exporter(ageing.flags).scrape()
    assert ids_of_pool() == old_ids and metrics.held(pid=old_pid, comm="pool")["mr"] == 20
    assert aged(metrics) == {"pool": 0}
