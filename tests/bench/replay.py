"""Replays of captures at the limits of the format, outside the guest."""

import contextlib
import os
import pathlib
import subprocess
import tempfile
import time

from large_captures import batches_by_id, noise, short_calls, write_filled
from measure import row
from tools import EXPORTER, KEPT_CAPTURE


def timed_replay(path: pathlib.Path) -> tuple[bytes, float, float]:
    """Gives what `print` writes, its peak of resident memory in MiB, and its seconds."""
    began = time.monotonic()
    with subprocess.Popen([EXPORTER, "--replay", path, "print"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return output, usage.ru_maxrss / 1024, time.monotonic() - began


def replay(stack: contextlib.ExitStack) -> None:
    file = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory())) / "capture"
    expected, _, _ = timed_replay(KEPT_CAPTURE)
    for what, calls in [("short reads", short_calls), ("requests by id", batches_by_id),
                        ("random text", noise)]:
        records = write_filled(file, calls, 4_000_000, 256 << 20)
        output, mebibytes, seconds = timed_replay(file)
        assert output == expected
        began = time.monotonic()
        subprocess.run(["gzip", "--test", file], check=True)
        unpacking = time.monotonic() - began
        row(f"Replay of the largest capture of {what} ({records:,} records)",
            f"{mebibytes:.0f} MiB; {seconds / unpacking:.1f} times as long as `gzip --test` "
            f"({seconds:.1f} s)")
