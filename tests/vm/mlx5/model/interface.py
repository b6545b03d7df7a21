"""The firmware's interface, read at run time from the kernel's include/linux/mlx5."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Layout:
    """A structure or a plain field. Sizes and offsets are in bits."""

    bits: int
    members: dict[str, tuple[int, Layout]] = field(default_factory=dict)


class View:
    """Big-endian fields of a buffer, by dotted name."""

    def __init__(self, layout: Layout, buffer: bytearray, start: int = 0) -> None:
        self.layout, self.buffer, self.start = layout, buffer, start

    def part(self, path: str) -> View:
        layout, start = self.layout, self.start
        for name in path.split("."):
            offset, layout = layout.members[name]
            start += offset
        return View(layout, self.buffer, start)

    def __contains__(self, name: str) -> bool:
        return name in self.layout.members

    def __getitem__(self, path: str) -> int:
        span, shift, mask = self.part(path)._place()
        return int.from_bytes(self.buffer[span], "big") >> shift & mask

    def __setitem__(self, path: str, value: int) -> None:
        span, shift, mask = self.part(path)._place()
        rest = int.from_bytes(self.buffer[span], "big") & ~(mask << shift)
        self._put(
            span.start, (rest | (value & mask) << shift).to_bytes(span.stop - span.start, "big")
        )

    def update(self, **values: int) -> None:
        for name, value in values.items():
            self[name] = value

    @property
    def offset(self) -> int:
        return self.start // 8

    def read(self) -> bytes:
        return bytes(self.buffer[self.offset:self.offset + self.layout.bits // 8])

    def rest(self) -> bytes:
        """From here to the end of the buffer, for an array of open length."""
        return bytes(self.buffer[self.offset:])

    def write(self, data: bytes) -> None:
        self._put(self.offset, data)

    def copy(self) -> View:
        return View(self.layout, bytearray(self.read()))

    def _place(self) -> tuple[slice, int, int]:
        end = self.start + self.layout.bits
        return slice(self.offset, (end + 7) // 8), -end % 8, (1 << self.layout.bits) - 1

    def _put(self, offset: int, data: bytes) -> None:
        self.buffer.extend(bytes(max(0, offset + len(data) - len(self.buffer))))
        self.buffer[offset:offset + len(data)] = data


class Interface:
    """Layouts by their name without mlx5_ifc_ and _bits; constants by their name without MLX5_."""

    def __init__(self, headers: Path) -> None:
        self.layouts: dict[str, Layout] = {}
        self.constants: dict[str, int] = {}
        for name in ("mlx5_ifc_fpga.h", "mlx5_ifc.h", "device.h", "driver.h", "qp.h", "doorbell.h"):
            text = re.sub(r"/\*.*?\*/|//[^\n]*", "", (headers / name).read_text(), flags=re.S)
            self._read_constants(text)
            if name.startswith("mlx5_ifc"):
                self._read_layouts(text)

    def __getitem__(self, name: str) -> int:
        return self.constants[name]

    def names(self, prefix: str) -> dict[int, str]:
        """The constants with this prefix, by value. The first name of a value wins."""
        pairs = reversed(self.constants.items())
        return {
            value: name.removeprefix(prefix) for name, value in pairs if name.startswith(prefix)
        }

    def new(self, layout: str, **values: int) -> View:
        view = View(self.layouts[layout], bytearray(self.layouts[layout].bits // 8))
        view.update(**values)
        return view

    def view(self, layout: str, data: bytes) -> View:
        return View(self.layouts[layout], bytearray(data))

    def _read_constants(self, text: str) -> None:
        for name, written in re.findall(r"#define\s+MLX5_(\w+)[ \t]+(\w+)\n", text):
            if (value := _number(written)) is not None:
                self.constants[name] = value
        for body in re.findall(r"\benum\s*\w*\s*\{(.*?)\}", text, flags=re.S):
            value = -1
            for name, written in re.findall(r"(\w+)\s*(?:=([^,]*))?(?:,|$)", body):
                value = _number(written) if written else None if value is None else value + 1
                if value is not None:
                    self.constants[name.removeprefix("MLX5_")] = value

    def _read_layouts(self, text: str) -> None:
        text = re.sub(r"DECLARE_FLEX_ARRAY\(([^,]*),([^)]*)\)", r"\1 \2[]", text)
        for kind, name, body in re.findall(
            r"^(struct|union) mlx5_ifc_(\w+?)(?:_bits)?\s*\{(.*?^\});", text, re.S | re.M
        ):
            self.layouts[name] = self._read_body(kind, iter(re.findall(r"[^{};]*[{};]", body)))

    def _read_body(self, kind: str, statements: Iterator[str]) -> Layout:
        layout = Layout(0)
        for statement in statements:
            if statement.endswith("}"):
                break
            if statement.endswith("{"):
                member = self._read_body(statement.split()[0], statements)
                name = next(statements).strip("; \t\n")
            else:
                name, member = self._read_member(statement)
            offset = layout.bits if kind == "struct" else 0
            inner = {name: (0, member)} if name else member.members
            layout.members |= {key: (offset + at, value) for key, (at, value) in inner.items()}
            layout.bits = max(layout.bits, offset + member.bits)
        return layout

    def _read_member(self, statement: str) -> tuple[str, Layout]:
        *_, kind, name = statement.split("[")[0].rstrip(";").split()
        # An array of open or computed length counts as empty. The model needs no field after one.
        count = math.prod(_number(size) or 0 for size in re.findall(r"\[(\w*)\]", statement))
        element = (
            Layout(1)
            if kind == "u8"
            else self.layouts[kind.removeprefix("mlx5_ifc_").removesuffix("_bits")]
        )
        return name, Layout(element.bits * count, element.members)


def _number(text: str) -> int | None:
    """A literal or a shifted literal; None for any other expression."""
    match = re.fullmatch(r"\s*(0x[0-9a-fA-F]+|[1-9]\d*|0)[UL]*\s*(?:<<\s*(\d+))?\s*", text)
    return int(match[1], 0) << int(match[2] or 0) if match else None
