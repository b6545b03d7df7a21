"""Serves models of mlx5 adapters to one QEMU, until it exits."""

from __future__ import annotations

import argparse
import contextlib
import sched
import selectors
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import control
from .adapter import Adapter
from .capabilities import Kind
from .interface import Interface
from .vfio_user import Server

Reader = Callable[[], None]


def listen(
    selector: selectors.BaseSelector, path: Path, reader_of: Callable[[socket.socket], Reader]
) -> None:
    def accept() -> None:
        connection, _ = listener.accept()
        selector.register(connection, selectors.EVENT_READ, reader_of(connection))

    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path.with_suffix(".new")))
    listener.listen()
    path.with_suffix(".new").rename(path)  # so that it answers as soon as it exists
    selector.register(listener, selectors.EVENT_READ, accept)


def device_reader(adapter: Adapter, connection: socket.socket) -> Reader:
    return Server(connection, adapter.bus, adapter).serve_one


def order_reader(adapters: list[Adapter], connection: socket.socket) -> Reader:
    pending = b""

    def read() -> None:
        nonlocal pending
        if not (data := connection.recv(4096)):
            raise EOFError
        *lines, pending = (pending + data).split(b"\n")
        for line in lines:
            connection.sendall(control.obey(adapters, line.decode()).encode())

    return read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", type=Path, help="the kernel's include/linux/mlx5")
    parser.add_argument(
        "sockets", type=Path, help="a directory for adapter0, adapter1... and, last, control"
    )
    parser.add_argument("--adapters", type=int, default=1)
    parser.add_argument(
        "--command-timeout", type=float, default=60, help="the seconds that the driver waits"
    )
    parser.add_argument("--link-layer", choices=["ib", "roce"], default="ib")
    parser.add_argument("--capability", action="append", default=[], metavar="FIELD=VALUE")
    options = parser.parse_args()
    changes = {
        name: int(value, 0) for name, value in (one.split("=") for one in options.capability)
    }
    kind = Kind(options.link_layer == "roce", options.command_timeout, changes)

    interface, clock, selector = (
        Interface(options.headers),
        sched.scheduler(),
        selectors.DefaultSelector(),
    )
    adapters = [Adapter(interface, index, kind, clock) for index in range(options.adapters)]
    for index, adapter in enumerate(adapters):
        listen(selector, options.sockets / f"adapter{index}", partial(device_reader, adapter))
    listen(selector, options.sockets / "control", partial(order_reader, adapters))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            for key, _ in selector.select(clock.run(blocking=False)):
                key.data()


main()
