"""The server's side of vfio-user (QEMU's docs/interop/vfio-user.rst), for one PCI function."""

from __future__ import annotations

import errno
import json
import mmap
import os
import socket
import struct
from typing import Protocol

HEADER = struct.Struct("<HHIII")
VERSION, DMA_MAP, DMA_UNMAP, GET_INFO, GET_REGION_INFO = 1, 2, 3, 4, 5
GET_IRQ_INFO, SET_IRQS, REGION_READ, REGION_WRITE, RESET = 7, 8, 9, 10, 13
REPLY, NO_REPLY, ERROR = 0x1, 0x10, 0x20
REGIONS, INTERRUPT_KINDS, MSIX, ERROR_INTERRUPT = 9, 5, 2, 3
MOST_DESCRIPTORS = 16


class Function(Protocol):
    """What the server needs of a device."""

    region_sizes: dict[int, int]
    vectors: int

    def read(self, region: int, offset: int, size: int) -> bytes:
        ...

    def write(self, region: int, offset: int, data: bytes) -> None:
        ...


class Bus:
    """The guest's memory and interrupts, as a device sees them."""

    def __init__(self) -> None:
        self.windows: dict[int, mmap.mmap] = {}
        self.interrupts: dict[int, int] = {}

    def read(self, address: int, size: int) -> bytes:
        window, offset = self._find(address)
        return window[offset:offset + size]

    def write(self, address: int, data: bytes) -> None:
        window, offset = self._find(address)
        window[offset:offset + len(data)] = data

    def hand_over(self, address: int, entry: bytes) -> None:
        """Writes a queue's entry. Its last byte, which holds the owner bit, goes last."""
        self.write(address, entry[:-1])
        self.write(address + len(entry) - 1, entry[-1:])

    def interrupt(self, vector: int) -> None:
        if vector in self.interrupts:
            os.write(self.interrupts[vector], struct.pack("Q", 1))

    def _find(self, address: int) -> tuple[mmap.mmap, int]:
        for start, window in self.windows.items():
            if start <= address < start + len(window):
                return window, address - start
        raise LookupError(f"no guest memory at {address:#x}")


class Server:
    def __init__(self, connection: socket.socket, bus: Bus, function: Function) -> None:
        self.connection, self.bus, self.function = connection, bus, function

    def serve_one(self) -> None:
        """Answers one message. Raises EOFError when QEMU has gone."""
        header, descriptors, _, _ = socket.recv_fds(self.connection, HEADER.size, MOST_DESCRIPTORS)
        number, command, size, flags, _ = HEADER.unpack(
            header + self._receive(HEADER.size - len(header))
        )
        answer = self._answer(command, self._receive(size - HEADER.size), descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        if flags & NO_REPLY:
            return
        if answer is None:
            self.connection.sendall(
                HEADER.pack(number, command, HEADER.size, REPLY | ERROR, errno.ENOTSUP)
            )
        else:
            self.connection.sendall(
                HEADER.pack(number, command, HEADER.size + len(answer), REPLY, 0) + answer
            )

    def _receive(self, size: int) -> bytes:
        data = self.connection.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise EOFError
        return data

    def _answer(self, command: int, body: bytes, descriptors: list[int]) -> bytes | None:
        if command in (REGION_READ, REGION_WRITE):
            offset, region, size = struct.unpack_from("<QII", body)
            if command == REGION_READ:
                return body[:16] + self.function.read(region, offset, size)
            self.function.write(region, offset, body[16:])
            return body[:16]
        if command == VERSION:
            return (
                bytes(4)
                + json.dumps({"capabilities": {"max_msg_fds": MOST_DESCRIPTORS}}).encode()
                + b"\0"
            )
        if command == DMA_MAP:
            offset, address, size = struct.unpack_from("<QQQ", body, 8)
            if descriptors:  # ROMs and other devices' memory come without one
                self.bus.windows[address] = mmap.mmap(descriptors[0], size, offset=offset)
            return b""
        if command == DMA_UNMAP:
            address, size = struct.unpack_from("<QQ", body, 8)
            self.bus.windows = {
                at: w for at, w in self.bus.windows.items() if not address <= at < address + size
            }
            return body[:24]
        if command == GET_INFO:
            return struct.pack("<4I", 16, 0b11, REGIONS, INTERRUPT_KINDS)  # PCI, and can be reset
        if command == GET_REGION_INFO:
            (index,) = struct.unpack_from("<I", body, 8)
            size = self.function.region_sizes.get(index, 0)
            return struct.pack(
                "<4IQQ", 32, 0b11 if size else 0, index, 0, size, 0
            )  # read and write; no mmap
        if command == GET_IRQ_INFO:
            (index,) = struct.unpack_from("<I", body, 8)
            counts = {
                MSIX: self.function.vectors,
                ERROR_INTERRUPT: 1,
            }  # QEMU warns without the second
            return struct.pack("<4I", 16, 0b1, index, counts.get(index, 0))  # by eventfd
        if command == SET_IRQS:
            index, first, count = struct.unpack_from("<3I", body, 8)
            if index == MSIX:
                self._set_vectors(first, count, descriptors)
            return b""
        return b"" if command == RESET else None

    def _set_vectors(self, first: int, count: int, descriptors: list[int]) -> None:
        for vector in range(
            first, first + (count or self.function.vectors)
        ):  # a count of 0 turns all off
            if vector in self.bus.interrupts:
                os.close(self.bus.interrupts.pop(vector))
        self.bus.interrupts |= {
            vector: os.dup(one) for vector, one in enumerate(descriptors, first)
        }
