"""What /proc/PID/status says of a process's privileges."""

import re

NUMBERS = {"dac_override": 1, "dac_read_search": 2, "net_bind_service": 10, "sys_ptrace": 19,
           "sys_admin": 21, "perfmon": 38, "bpf": 39}
FOR_CALL_SITES = {"sys_ptrace", "dac_read_search"}


def capabilities(guest, pid):
    """Those of all its threads. It must also have no way to gain others by running a program."""
    text = guest.run(f"grep -hE '^(Cap(Prm|Eff|Amb)|NoNewPrivs)' /proc/{pid}/task/*/status")
    fields = {(name, int(value, 16)) for name, value in map(str.split, text.splitlines())}
    (held,) = [value for name, value in fields if name == "CapPrm:"]
    assert fields == {("CapPrm:", held), ("CapEff:", held), ("CapAmb:", 0), ("NoNewPrivs:", 1)}
    names = {number: name for name, number in NUMBERS.items()}
    return {names.get(bit, bit) for bit in range(64) if held >> bit & 1}


def attacher_of(guest, pid):
    return int(guest.run(f"pgrep -P {pid} -x rdma-attacher"))


def exporter_in(guest):
    """The pid of the one that listens and was started last."""
    return max(map(int, re.findall(r'"rdma-resource-e",pid=(\d+)', guest.run("ss -Hltnp"))))
