"""Orders that a test gives to the model. In the guest: firmware [-a ADAPTER] ORDER...

counts                                  commands since the last time, by name
objects [users]                         live objects, by kind: all, or only those of programs
waiting                                 the number of commands that hang or are delayed now
refuse COMMAND STATUS SYNDROME [TIMES [SKIP]]   such as: refuse CREATE_QP LIM_ERR 0x1234
delay COMMAND SECONDS [TIMES [SKIP]]    COMMAND may be ALL, or ACCESS_REG/PPCNT
hang COMMAND [TIMES [SKIP]]
stall                                   stop the health counter
heal                                    end all of the above
port up|down
qp-error QPN                            raise the event of a fatal error
link GENERATION LANES                   of PCIe
page-fault RKEY PAGES                   in an ODP region that starts at the address 0
set traffic|congestion|flow|port|q:SET|qp:QPN|ppcnt:GROUP:LAYOUT FIELD=VALUE...
"""

from __future__ import annotations

from .adapter import Adapter, Fault
from .interface import View
from .objects import Refusal

FOR_EVER = 1e6


def obey(adapters: list[Adapter], line: str) -> str:
    """Returns the order's output, and "ok" or "failed" as the last line."""
    words = line.split()
    try:
        index, words = (int(words[1]), words[2:]) if words[:1] == ["-a"] else (0, words)
        return "".join(row + "\n" for row in [*_obey(adapters[index], words), "ok"])
    except (LookupError, ValueError, Refusal) as error:
        return f"{error!r}\n{__doc__}failed\n"


def _obey(adapter: Adapter, words: list[str]) -> list[str]:
    match words:
        case ["counts"]:
            counts = adapter.counts.most_common()
            adapter.counts.clear()
            return [f"{name} {count}" for name, count in counts]
        case ["objects"]:
            return [
                f"{kind} {len(table.objects)}" for kind, table in adapter.firmware.tables.items()
            ]
        case ["objects", "users"]:
            return [f"{kind} {count}" for kind, count in adapter.firmware.users_objects().items()]
        case ["waiting"]:
            return [str(len(adapter.waiting()))]
        case ["refuse", command, status, syndrome, *when]:
            if "CMD_STAT_" + status not in adapter.interface.constants:
                raise ValueError("no such status")
            adapter.faults[command] = Fault(Refusal(status, int(syndrome, 0)), 0, *map(int, when))
        case ["delay", command, seconds, *when]:
            adapter.faults[command] = Fault(None, float(seconds), *map(int, when))
        case ["hang", command, *when]:
            adapter.faults[command] = Fault(None, FOR_EVER, *map(int, when))
        case ["stall"]:
            adapter.healthy = False
        case ["heal"]:
            adapter.heal()
        case ["port", "up" | "down" as state]:
            adapter.firmware.set_port(state == "up")
        case ["link", generation, lanes]:
            adapter.configuration.train(int(generation), int(lanes))
        case ["qp-error", number]:
            adapter.firmware.raise_event("WQ_CATAS_ERROR", "qp_events", qpn_rqn_sqn=int(number))
        case ["page-fault", key, pages]:
            adapter.firmware.fault_pages(int(key, 16), int(pages))
        case ["set", target, *settings]:
            for name, value in (setting.split("=") for setting in settings):
                _fields(adapter, target)[name] = int(value, 0)
        case _:
            raise ValueError("no such order")
    return []


def _fields(adapter: Adapter, target: str) -> View:
    firmware = adapter.firmware
    match target.split(":"):
        case ["q", number]:
            return firmware.queue_counters[int(number, 0)]
        case ["qp", number] if context := firmware.tables["QP"].get(int(number, 0)).context:
            return context
        case ["ppcnt", group, layout]:
            return View(
                adapter.interface.layouts[layout], firmware.registers.port_counters[int(group, 0)]
            )
        case ["traffic" | "congestion" | "flow" | "port"]:
            return getattr(firmware, target)
    raise ValueError("no such fields")
