"""Runs the named benchmarks, or all of them, and prints a table. See scripts/bench."""

import contextlib
import sys

import scale
import tables
import traced
from clients import clients
from guest import Guest, Lab
from released import released
from replay import replay
from sysfs import sysfs

BENCHMARKS = {work.__name__: work for work in (
    tables.ordinary, tables.large, tables.worst, tables.application, sysfs, replay, clients,
    scale.qps, scale.owners, scale.devices, scale.soak, traced.trace, traced.storm, released)}

names = sys.argv[1:] or [name for name in BENCHMARKS if name != "released"]
if not set(names) <= set(BENCHMARKS):
    sys.exit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
print("| Work | Measured | Target | |\n|---|---|---|---|")
for name in names:
    with contextlib.ExitStack() as stack:
        if name in ("sysfs", "replay", "clients"):
            BENCHMARKS[name](stack)
        else:
            # One guest per benchmark: powering off is much faster than freeing its objects.
            guest = Guest("6.12", seconds=3600)
            stack.callback(guest.close)
            BENCHMARKS[name](Lab(guest))
