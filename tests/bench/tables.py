"""Benchmarks of an ordinary host, and of large MR tables."""

import statistics
import time

from guest import Lab
from measure import median_seconds, memory_row, real_scrape, row, stopwatch, timed_scrape

PATIENT = "--scrape.timeout 10m"


def ordinary(lab):
    for device in ("rxe0", "rxe1"):
        for _ in range(4):
            lab.workload(device, "qp=75 mr=75")
    exporter = lab.exporter()
    real_scrape(lab, exporter)
    ours, drain = [], []
    for _ in range(10):
        ours += stopwatch(lab, f"scrape {exporter.port} 30")
        drain += stopwatch(lab, "drain 30")
    ours, drain = map(median_seconds, (ours, drain))
    row("Ordinary host, against a drain",
        f"{ours / drain:.2f} times ({ours * 1e3:.1f} ms, {drain * 1e3:.1f} ms)")
    memory_row("ordinary host", exporter)


def repeat_scrape(lab, exporter, count, changer):
    """The median of scrapes that each follow a change, at Prometheus's interval."""
    times = []
    for _ in range(6):
        changer.resume(seconds=600)
        time.sleep(15)
        _, seconds, metrics = real_scrape(lab, exporter)
        total = metrics.value("rdma_resource_current", device="rxe0", resource="mr")
        assert metrics.held(device="rxe0")["mr"] == total >= count
        times.append(seconds)
    return statistics.median(times[1:])


def rate_between(racer, began, ended):
    """The racer's MR register/deregister pairs per second, from reports covering the interval."""
    reports = [tuple(map(float, line.split()[1:])) for line in racer.log().splitlines()
               if line.startswith("pairs")]
    first = max(report for report in reports if report[0] <= began)
    last = min(report for report in reports if report[0] >= ended)
    return (last[1] - first[1]) / (last[0] - first[0])


def harm(lab, exporter):
    racer = lab.workload("rxe0", "race")
    time.sleep(5)
    during, overall = [], []
    for _ in range(8):
        began, seconds, metrics = timed_scrape(lab, exporter)
        assert metrics.failed() == set()
        time.sleep(max(15 - seconds, 6))
        period = max(15, seconds + 6) - 1
        # Measure the baseline again in each period, since the emulator's speed drifts.
        quiet = rate_between(racer, began + seconds + 1, began + period)
        disturbed = rate_between(racer, began, began + seconds) / quiet
        overall.append(rate_between(racer, began, began + period) / quiet)
        if metrics.value("rdma_collector_age_seconds", collector="mr", device="rxe0") <= seconds:
            during.append(disturbed)
    ((began, seconds),) = stopwatch(lab, "dump 0 1")
    time.sleep(1)
    dumped = rate_between(racer, began, began + seconds) / quiet
    racer.kill()
    during, overall = statistics.median(during), statistics.mean(overall)
    row("An application's rate beside 100,000 MRs, during a scrape",
        f"{during:.0%} ({dumped:.0%} during a bare dump)")
    row("The same, overall at a 15 s interval", f"{overall:.1%}")


def against_rdma(work, ours, tool):
    row(f"{work}, against `rdma resource show mr`",
        f"{tool / ours:.0f} times as fast ({ours:.3f} s, {tool:.1f} s)")


def large(lab):
    holder = lab.workload("rxe0", "mr=100000 wait mr=300000", seconds=600)
    grower = lab.workload("rxe0", "on-signal:mr=100")
    exporter = lab.exporter(PATIENT)
    _, first, _ = timed_scrape(lab, exporter)
    tool = float(lab.run("TIMEFORMAT=%R; { time rdma resource show mr >/dev/null; } 2>&1",
                         seconds=900))
    against_rdma("100,000 MRs, the first scrape", first, tool)
    against_rdma("100,000 MRs with 100 births between scrapes",
                 repeat_scrape(lab, exporter, 100_000, grower), tool)
    memory_row("100,000 MRs", exporter)
    with Lab(lab.guest) as brief:
        young = brief.workload("rxe0", "mr=1000 on-signal:free-new-mr=1000+mr=1000")
        against_rdma("100,000 MRs, of which the youngest 1% are replaced",
                     repeat_scrape(lab, exporter, 101_000, young), tool)
    holder.resume(seconds=1200)
    ours, summary = [], []
    for _ in range(10):
        grower.resume()
        time.sleep(15)
        ours.append(real_scrape(lab, exporter)[1])
        summary += stopwatch(lab, f"totals {exporter.port} 1")
    ours, summary = statistics.median(ours[1:]), median_seconds(summary[1:])
    row("400,000 MRs with 100 births, against a scrape of the summary alone",
        f"{ours / summary:.2f} times ({ours:.3f} s, {summary:.3f} s)")
    memory_row("400,000 MRs", exporter)


def cpu_seconds(lab, exporter):
    fields = lab.run(f"cat /proc/{exporter.pid}/stat").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def state(lab):
    grower = lab.workload("rxe0", "mr=200000 on-signal:mr=100", seconds=900)
    exporters = lab.exporter(PATIENT), lab.exporter(f"{PATIENT} --state.directory=")
    marks = []
    # Twelve scrapes are two whole periods of saving.
    for scrapes in 2, 12:
        for _ in range(scrapes):
            began = time.monotonic()
            grower.resume()
            for exporter in exporters:
                real_scrape(lab, exporter)
            time.sleep(max(0, began + 15 - time.monotonic()))
        marks.append([cpu_seconds(lab, exporter) for exporter in exporters])
    saving, plain = (after - before for before, after in zip(*marks))
    row("CPU time with saved state against none, at 200,000 MRs with 100 births between scrapes",
        f"{saving / plain:.2f} times ({saving:.2f} s, {plain:.2f} s)")


def worst(lab):
    changer = lab.workload("rxe0", "mr=100000 on-signal:free-any-mr=1000+mr=1000", seconds=600)
    exporters = lab.exporter(PATIENT), lab.exporter(f"{PATIENT} --sweep.mrs 0")
    times = []
    for _ in range(8):
        changer.resume()
        time.sleep(20)
        times.append([real_scrape(lab, exporter)[1] for exporter in exporters])
    ours, whole = map(statistics.median, zip(*times[1:]))
    row("100,000 MRs, of which 1% are replaced at random, against reading all of them by id",
        f"{ours / whole:.2f} times ({ours:.2f} s, {whole:.2f} s)")


def application(lab):
    lab.workload("rxe0", "mr=100000", seconds=600)
    exporter = lab.exporter(PATIENT)
    real_scrape(lab, exporter)
    time.sleep(10)
    harm(lab, exporter)
