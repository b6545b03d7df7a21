"""Findings on a real kernel."""

import pytest

from exposition import fetch
from guest import NOBODY, after_mounting
from tools import eventually


def kinds(exporter):
    return set(exporter.scrape().sum_by("rdma_finding", "finding"))


@pytest.mark.parametrize("flags, launcher, kind, words", [
    ("", after_mounting("-t proc -o hidepid=2 proc /proc"), "exporter_blind", "cannot name"),
    ("--no-collector.mr", NOBODY, "collector_off", "The mr collector is off")],
    ids=["hidden_owners", "collector_off"])
def test_no_all_clear_beside_a_blind_spot(lab, flags, launcher, kind, words):
    lab.workload("rxe0", "mr=5 leak=200,4096")
    exporter = lab.exporter(f"--leak.window 1s {flags}", launcher)
    eventually(lambda: "leaks_not_judged" not in kinds(exporter), pause=0.5)
    assert kind in kinds(exporter)
    page = fetch(exporter.port, "/").body.decode()
    leaks = lab.command(f"show leaks --web.listen-address :{exporter.port} 2>&1")[1]
    assert words in page
    assert "No leak in" not in page + leaks and "Nothing is wrong" not in page


def test_check_names_a_process_near_its_memlock_limit(lab):
    process = lab.workload("rxe1", "mr=1,4030464", name="greedy", before="ulimit -l 4096")
    status, text = lab.command("check")
    assert status == 0 and "OK" not in text
    assert f"WARNING: greedy (pid {process.pid}) is at 96% of its memlock limit." in text


def test_falls_between_scrapes_are_flapping(lab):
    link = lab.device("rxe2")
    exporter = lab.exporter()
    assert "port_flapping" not in kinds(exporter)
    lab.run(f"for _ in 1 2 3 4; do ip link set {link} down; ip link set {link} up; done")
    assert "port_flapping" in kinds(exporter)
