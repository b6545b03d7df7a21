"""One adapter as the driver sees it: BAR 0 and the ring of commands."""

from __future__ import annotations

import collections
import sched
import time
import traceback
from dataclasses import dataclass

from . import pci
from .capabilities import Kind
from .firmware import Firmware
from .interface import Interface, View
from .objects import Refusal
from .vfio_user import Bus

PAGE = 4096
LOG_COMMANDS, LOG_COMMAND_SIZE = 5, 6
# Two words that mlx5_ifc.h leaves out: cmd_exec_to and cmd_q_init_to of device.h, in milliseconds.
TIMEOUTS = 0xFF8


@dataclass
class Fault:
    """Applies to the next `times` commands of a name, after `skip` of them."""

    refusal: Refusal | None = None
    seconds: float = 0
    times: float = float("inf")
    skip: int = 0


@dataclass
class Command:
    slot: int
    address: int
    entry: View
    name: str
    data: bytes
    refusal: Refusal | None
    started: float


class Adapter:
    region_sizes = {0: pci.BAR_SIZE, pci.CONFIGURATION_REGION: PAGE}
    vectors = pci.VECTORS

    def __init__(
        self, interface: Interface, index: int, kind: Kind, clock: sched.scheduler
    ) -> None:
        self.interface, self.clock, self.command_timeout = interface, clock, kind.command_timeout
        self.bus = Bus()
        self.configuration = pci.Configuration(kind.roce)
        self.firmware = Firmware(interface, self.bus, index, kind)
        self.segment = interface.new(
            "initial_seg",
            fw_rev_major=20,
            fw_rev_minor=99,
            fw_rev_subminor=1,
            cmd_interface_rev=5,
            log_cmdq_size=LOG_COMMANDS,
            log_cmdq_stride=LOG_COMMAND_SIZE,
        )
        self.segment.buffer[TIMEOUTS:TIMEOUTS + 8] = (
            int(kind.command_timeout * 1000).to_bytes(4, "big") * 2
        )
        self.doorbell = self.segment.part("command_doorbell_vector").offset
        self.counts: collections.Counter[str] = collections.Counter()
        self.faults: dict[str, Fault] = {}
        self.healthy = True

    def read(self, region: int, offset: int, size: int) -> bytes:
        if region == pci.CONFIGURATION_REGION:
            return bytes(self.configuration.space[offset:offset + size])
        if self.healthy:
            self.segment["health_counter"] = int(time.monotonic() * 1000)
        return bytes(self.segment.buffer[offset:offset + size]).ljust(size, b"\0")

    def write(self, region: int, offset: int, data: bytes) -> None:
        if region == pci.CONFIGURATION_REGION:
            self.configuration.write(offset, data)
        elif offset == self.doorbell:
            for slot in range(1 << LOG_COMMANDS):
                if int.from_bytes(data, "big") >> slot & 1:
                    self._start(slot)
        elif offset < self.doorbell:
            self.segment.buffer[offset:offset + len(data)] = data
            self.segment.update(log_cmdq_size=LOG_COMMANDS, log_cmdq_stride=LOG_COMMAND_SIZE)
        elif offset >= PAGE and offset % PAGE >= self.interface["BF_OFFSET"] and len(data) == 8:
            self.firmware.ring_send_doorbell(int.from_bytes(data[4:7], "big"))

    def heal(self) -> None:
        """Forgets the faults, and finishes the commands that wait."""
        self.faults.clear()
        self.healthy = True
        for event in self.waiting():
            self.clock.cancel(event)
            self._finish(*event.argument)

    def waiting(self) -> list[sched.Event]:
        """The commands that hang or are delayed. Each holds one of the driver's slots."""
        return [event for event in self.clock.queue if event.action == self._finish]

    def _start(self, slot: int) -> None:
        ring = self.segment["cmdq_phy_addr_63_32"] << 32 | self.segment["cmdq_phy_addr_31_12"] << 12
        address = ring + (slot << LOG_COMMAND_SIZE)
        entry = self.interface.view(
            "cmd_queue_entry", self.bus.read(address, 1 << LOG_COMMAND_SIZE)
        )
        data = entry.part("command_input_inline_data").read()
        data += b"".join(
            self.bus.read(block, size) for block, size in self._mailboxes(entry, "input")
        )
        name = self.firmware.name_of(data)
        self.counts[name] += 1
        fault = self._take_fault(name)
        command = Command(slot, address, entry, name, data, fault.refusal, time.monotonic())
        if fault.seconds:
            self.clock.enter(fault.seconds, 0, self._finish, (command,))
        else:
            self._finish(command)

    def _take_fault(self, name: str) -> Fault:
        fault = (
            self.faults.get(name) or self.faults.get(name.split("/")[0]) or self.faults.get("ALL")
        )
        if not fault or not fault.times:
            return Fault()
        if fault.skip:
            fault.skip -= 1
            return Fault()
        fault.times -= 1
        return fault

    def _finish(self, command: Command) -> None:
        entry, blocks = command.entry, []
        if time.monotonic() - command.started < self.command_timeout:
            blocks = self._mailboxes(entry, "output")
        else:  # the driver frees the mailboxes of a command that it gives up on
            command.refusal = Refusal("INT_ERR")
        output = self._output(command).ljust(max(16, entry["output_length"]), b"\0")
        entry.part("command_output_inline_data").write(output[:16])
        done = 16
        for block, size in blocks:
            self.bus.write(block, output[done:done + size])
            done += size
        entry.update(status=0, ownership=0)
        self.bus.hand_over(command.address, entry.read())
        # The driver polls for the command that makes the queue of these events.
        if not (command.name == "CREATE_EQ" and len(self.firmware.tables["EQ"].objects) == 1):
            self.firmware.raise_event(
                "CMD", "cmd_inter_comp_event", command_completion_vector=1 << command.slot
            )

    def _output(self, command: Command) -> bytes:
        refusal = command.refusal
        if not refusal:
            try:
                return self.firmware.execute(command.name, command.data)
            except Refusal as raised:
                refusal = raised
            except LookupError:  # a gap in the model should not stop the guest
                traceback.print_exc()
                refusal = Refusal("INT_ERR")
        status = self.interface["CMD_STAT_" + refusal.status]
        return self.interface.new("cmd_out", status=status, syndrome=refusal.syndrome).read()

    def _mailboxes(self, entry: View, side: str) -> list[tuple[int, int]]:
        """The address and used size of each block. They hold all but the first 16 bytes."""
        left, blocks = entry[side + "_length"] - 16, []
        address = (
            entry[side + "_mailbox_pointer_63_32"] << 32
            | entry[side + "_mailbox_pointer_31_9"] << 9
        )
        while left > 0:
            box = self.interface.view("cmd_if_box", self.bus.read(address, 576))
            blocks.append((address, min(left, 512)))
            address, left = (
                box["next_pointer_63_32"] << 32 | box["next_pointer_31_10"] << 10,
                left - 512,
            )
        return blocks
