"""Timing inside the guest, and the table of results."""

import re
import statistics
import time

from exposition import Metrics
from guest import NOBODY, Lab
from tools import REPOSITORY


class ShippedLab(Lab):
    """Runs each exporter with the settings of the systemd unit."""

    def exporter(self, flags="", launcher=NOBODY):
        unit = (REPOSITORY / "deploy/systemd/rdma-resource-exporter.service").read_text()
        settings = " ".join(re.findall("^Environment=(.*)", unit, re.MULTILINE))
        folder = f"/run/tmp/state{next(self.guest.numbers)}"
        self.run(f"install -d -m 777 {folder}")
        return super().exporter(flags, f"env {settings} RUNTIME_DIRECTORY={folder} {launcher}")


def row(work, figure):
    print(f"| {work} | {figure} |", flush=True)


def parse_times(text):
    return [tuple(map(float, line.split())) for line in text.splitlines()]


def stopwatch(lab, arguments):
    return parse_times(lab.run(f"rdma-stopwatch {arguments} 2>/run/tmp/reply", seconds=900))


def median_seconds(times):
    return statistics.median(seconds for _, seconds in times)


def timed_scrape(lab, exporter):
    """Returns the scrape's start time, its duration and the metrics."""
    ((began, seconds),) = stopwatch(lab, f"scrape {exporter.port} 1")
    return began, seconds, Metrics(lab.run("cat /run/tmp/reply"))


def real_scrape(lab, exporter):
    """Scrapes until no collector serves a cached result, and returns that scrape."""
    for _ in range(100):
        began, seconds, metrics = timed_scrape(lab, exporter)
        assert metrics.failed() == set()
        ages = metrics.sum_by("rdma_collector_age_seconds", "collector", "device")
        if max(ages.values()) <= seconds:
            return began, seconds, metrics
        time.sleep(3)
    raise AssertionError("no scrape was a real collection")


def memory_row(work, exporter):
    now, peak = (exporter.status(field) / 1024 for field in ("VmRSS", "VmHWM"))
    own = exporter.status("RssAnon") / 1024
    row(f"Memory, {work}", f"{own:.1f} MiB private ({now:.1f} resident, peak {peak:.1f})")
