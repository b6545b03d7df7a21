"""The program of scripts/release beside the plain build, in one guest."""

import pathlib
import tempfile

from dist import NAME, archive, unpacked
from guest import NOBODY
from measure import median_seconds, real_scrape, row, stopwatch


def compare(lab, work, flags, rounds, repeats):
    exporters = (lab.exporter(flags, f"env PATH=/run/tmp/released:$PATH {NOBODY}"),
                 lab.exporter(flags))
    assert "released" in lab.run(f"readlink /proc/{exporters[0].pid}/exe")
    times = [], []
    for _ in range(rounds):
        for exporter, own in zip(exporters, times):
            first = real_scrape(lab, exporter)[:2]
            own += stopwatch(lab, f"scrape {exporter.port} {repeats}") if repeats else [first]
    ours, plain = map(median_seconds, times)
    row(f"The released program against the plain build: {work}",
        f"{ours / plain:.2f} times ({ours * 1e3:.1f} ms, {plain * 1e3:.1f} ms)", "at most 1",
        ours <= plain)
    for field, what in (("RssAnon", "private"), ("VmRSS", "resident")):
        ours, plain = (exporter.status(field) / 1024 for exporter in exporters)
        row(f"The same, {what} memory", f"{ours:.1f} MiB, {plain:.1f} MiB")
    for exporter in exporters:
        exporter.kill()


def released(lab):
    with tempfile.TemporaryDirectory() as folder:
        program = unpacked(archive("amd64"), pathlib.Path(folder)) / "bin" / NAME
        lab.run(f"install -D -t /run/tmp/released {program}")
    for device in ("rxe0", "rxe1") * 4:
        lab.workload(device, "qp=75 mr=75")
    compare(lab, "an ordinary host", "", 10, 30)
    lab.workload("rxe0", "mr=100000", seconds=600)
    compare(lab, "reading all of 100,000 MRs", "--scrape.timeout 10m --sweep.mrs 0", 7, 0)
