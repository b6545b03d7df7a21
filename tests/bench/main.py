"""Runs the named benchmarks, or all of them, and prints a table. See scripts/bench."""

import contextlib
import sys

import nodes
import scale
import tables
import traced
from clients import clients
from guest import Guest
from measure import ShippedLab
from released import earlier, released
from replay import replay
from sysfs import sysfs

BENCHMARKS = {work.__name__: work for work in (
    nodes.series, nodes.mlx5_series, nodes.firmware, tables.ordinary, earlier, tables.large,
    tables.state, tables.worst, tables.application, sysfs, replay, clients,
    scale.qps, scale.owners, scale.devices, scale.soak, traced.trace, traced.storm, released)}
# These run on mlx5, once for each link layer, with so many adapters.
MLX5_ADAPTERS = {"mlx5_series": nodes.ADAPTERS, "firmware": 1}

names = sys.argv[1:] or [name for name in BENCHMARKS if name != "released"]
if not set(names) <= set(BENCHMARKS):
    sys.exit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
print("| Work | Measured |\n|---|---|")
for name in names:
    if name in ("sysfs", "replay", "clients"):
        with contextlib.ExitStack() as stack:
            BENCHMARKS[name](stack)
        continue
    for adapter in ("ib", "roce") if name in MLX5_ADAPTERS else (None,):
        # One guest per benchmark: powering off is much faster than freeing its objects.
        booted = Guest("6.12", 3600, adapter=adapter, adapters=MLX5_ADAPTERS.get(name, 1))
        with contextlib.closing(booted):
            BENCHMARKS[name](ShippedLab(booted))
