"""Captures that are filled up to a size."""

import gzip
import itertools
import json
import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from tools import KEPT_CAPTURE

Calls = Iterator[list[bytes]]  # each as its lines


def short_calls() -> Calls:
    for number in itertools.count():
        yield [b'{"ask":"read","about":"proc/%d/status"}\n' % number,
               b'{"data":"Name: rank Tgid: %d Uid: 1000 1000 1000 1000 VmPin: 8 kB"}\n' % number]


def batches_by_id() -> Calls:
    """Requests for 32 MRs of a device that the host lacks, and a reply to each."""
    for first in itertools.count(0, 32):
        requests = [struct.pack("IHHIIHHIHHI", 32, 0x140D, 1, at, 0, 8, 1, 99, 8, 60, first + at)
                    for at in range(32)]
        yield [b'{"ask":"netlink","about":"%s"}\n' % b"".join(requests).hex().encode(),
               *(b'{"data":"%s"}\n' % request.hex().encode() for request in requests)]


def noise() -> Calls:
    """Files of 1 MiB that hardly compress."""
    letters = bytes(set(range(32, 127)) - set(b'"\\'))
    table = (letters * 3)[:256]
    for number in itertools.count():
        yield [b'{"ask":"read","about":"proc/%d/noise"}\n' % number,
               b'{"data":"%s"}\n' % os.urandom(1 << 20).translate(table)]


def write_filled(path: Path, calls: Callable[[], Calls], max_records: int, max_bytes: int) -> int:
    """Writes the kept capture with more calls in its last pass. Gives its number of records."""
    lines = gzip.decompress(KEPT_CAPTURE.read_bytes()).splitlines(keepends=True)[:-1]
    records, size = len(lines), sum(map(len, lines)) + 32
    with gzip.open(path, "wb", compresslevel=1) as file:
        for call in calls():
            text = b"".join(call)
            size += len(text)
            if records + len(call) >= max_records or size > max_bytes:
                break
            records += len(call)
            lines.append(text)
            if len(lines) > 10000 or len(text) > 10000:
                file.write(b"".join(lines))
                lines.clear()
        file.write(b"".join(lines) + json.dumps({"end": records}).encode())
    return records + 1
