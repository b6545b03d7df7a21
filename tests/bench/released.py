"""The plain build beside the last release, or the program of scripts/release, in one guest."""

import pathlib
import subprocess
import tempfile

from dist import NAME, archive, last_release, unpacked
from guest import NOBODY
from measure import median_seconds, real_scrape, row, stopwatch


def compare(lab, title, work, flags, rounds, repeats):
    exporters = (lab.exporter(flags, f"env PATH=/run/tmp/released:$PATH {NOBODY}"),
                 lab.exporter(flags))
    assert "released" in lab.run(f"readlink /proc/{exporters[0].pid}/exe")
    times = [], []
    for _ in range(rounds):
        for exporter, own in zip(exporters, times):
            first = real_scrape(lab, exporter)[:2]
            own += stopwatch(lab, f"scrape {exporter.port} {repeats}") if repeats else [first]
    ours, plain = map(median_seconds, times)
    row(f"{title} against the plain build: {work}",
        f"{ours / plain:.2f} times as long ({ours * 1e3:.1f} ms, {plain * 1e3:.1f} ms)")
    for field, what in (("RssAnon", "private"), ("VmRSS", "resident")):
        ours, plain = (exporter.status(field) / 1024 for exporter in exporters)
        row(f"The same, {what} memory", f"{ours:.1f} MiB, {plain:.1f} MiB")
    for exporter in exporters:
        exporter.kill()


def compare_on_an_ordinary_host(lab, title):
    for device in ("rxe0", "rxe1") * 4:
        lab.workload(device, "qp=75 mr=75")
    compare(lab, title, "an ordinary host", "", 30, 15)


def earlier(lab):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["dpkg-deb", "-x", last_release(), folder], check=True)
        lab.run(f"install -D -t /run/tmp/released {folder}/usr/bin/{NAME}")
    compare_on_an_ordinary_host(lab, "The last release")


def released(lab):
    with tempfile.TemporaryDirectory() as folder:
        program = unpacked(archive("amd64"), pathlib.Path(folder)) / "bin" / NAME
        lab.run(f"install -D -t /run/tmp/released {program}")
    compare_on_an_ordinary_host(lab, "The released program")
    lab.workload("rxe0", "mr=100000", seconds=600)
    compare(lab, "The released program", "reading all of 100,000 MRs",
            "--scrape.timeout 10m --sweep.mrs 0", 7, 0)
