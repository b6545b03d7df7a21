"""A command hangs for good, with the driver's real timeout of a minute."""

import contextlib
import time

from guest import Guest, Lab
from tools import eventually


def test_ten_minutes_of_scrapes_cost_at_most_four_slots_and_reading_resumes():
    with contextlib.closing(Guest("6.12", 2400, adapter="roce")) as guest:
        lab = Lab(guest)
        exporter = lab.exporter()
        eventually(lambda: exporter.scrape().failed() == set(), 300, pause=5)
        lab.firmware("hang ACCESS_REG/PPCNT")
        end = time.monotonic() + 600
        while time.monotonic() < end:
            assert ("port_counters", "mlx5_0") in exporter.scrape().failed()
            time.sleep(10)
        assert 2 <= int(lab.firmware("waiting")) <= 4
        lab.workload("mlx5_0", "qp=1,reset mr=1")
        lab.firmware("heal")
        eventually(lambda: exporter.scrape().failed() == set(), 720, pause=15)
