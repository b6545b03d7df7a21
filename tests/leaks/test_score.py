"""The score of docs/leaks.md, on a sample: each family once, judged at every scrape."""

import re
import subprocess

from tools import BUILD


def test_leaks_are_named_in_time_and_healthy_owners_raise_few_alarms():
    table = subprocess.check_output([BUILD / "rdma-leak-score", "2026", "1"], text=True)
    leaking, healthy = ([float(figure) for figure in re.findall(r"[\d.]+", row)]
                        for row in table.splitlines()[-2:])
    named, runs, *_, in_time, at_a_limit = leaking
    assert runs > 50 and named >= 0.97 * runs, table
    assert in_time == at_a_limit > 10, table
    _, runs, *_, alarmed, _, _ = healthy
    assert runs > 50 and alarmed <= 0.03 * runs, table
