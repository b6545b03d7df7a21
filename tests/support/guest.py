"""Drives a root shell in the guest, which has Soft-RoCE devices or mlx5 adapters."""

import contextlib
import itertools
import json
import os
import re
import select
import shlex
import subprocess

import pytest

import exposition
from tools import BUILD, REPOSITORY, eventually, free_ports

PROGRAMS = "/run/tmp/bin"
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
USER = "setpriv --reuid 1000 --regid 1000 --clear-groups"
# Runs a command in the system that the guest has booted with systemd.
SYSTEM = "nsenter -t 1 -m env -u TMPDIR -u MODPROBE_OPTIONS"
END = b"\n@@status "


def after_mounting(mount):
    return f"unshare --mount sh -c 'mount {mount} && exec \"$@\"' - {NOBODY}"


WITHOUT_LIBIBVERBS = after_mounting("--bind /dev/null /usr/lib/*/libibverbs.so.1")


class Guest:
    def __init__(self, kernel, seconds=2400, with_module=None, system=None, adapter=None,
                 adapters=1, command_timeout=None, capabilities=(), with_gpu=False):
        """`adapter` is "ib" or "roce" for mlx5. A capability is FIELD=VALUE."""
        self.kernel = kernel
        self.adapter = adapter
        with_module = not adapter if with_module is None else with_module
        self.spare_ports = free_ports(6)
        self.numbers = itertools.count(10)
        self.last_command = None
        forwards = [word for port in self.spare_ports for word in ("-p", f"{port}:{port}")]
        mlx5 = ["-a", adapter, "-n", str(adapters)] if adapter else []
        mlx5 += ["-c", str(command_timeout)] * bool(command_timeout)
        mlx5 += ["-g"] * with_gpu
        mlx5 += [word for capability in capabilities for word in ("-f", capability)]
        self.shell = subprocess.Popen(
            [REPOSITORY / "tests/vm/boot", "-k", kernel, "-t", str(seconds), *forwards, *mlx5,
             *["-m"] * with_module, *["-s", system] * bool(system), "bash"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd="/")
        # Copied, since an unprivileged user may not be able to reach the checkout.
        self.run(f"mkdir {PROGRAMS} && cp {shlex.quote(str(BUILD))}/rdma-* {PROGRAMS}",
                 seconds=600)
        if with_module:
            self.run("insmod $TEST_MODULE")
        self.run(f"export PATH={PROGRAMS}:$PATH", isolated=False)

    def close(self):
        self.shell.terminate()
        self.shell.wait()

    def attempt(self, command, seconds=120, isolated=True):
        """Gives the command's exit status and output."""
        if self.shell.poll() is not None:
            pytest.fail(f"the guest stopped earlier, at {self.last_command!r}", pytrace=False)
        self.last_command = command
        script = f"eval {shlex.quote(command)}"
        script = f"({script})" if isolated else script
        self.shell.stdin.write(f"{script} </dev/null; printf '\\n@@status %s\\n' $?\n".encode())
        output = b""
        while END not in output or not output.endswith(b"\n") or output.endswith(END):
            ready, _, _ = select.select([self.shell.stdout], [], [], seconds)
            chunk = os.read(self.shell.stdout.fileno(), 1 << 16) if ready else b""
            if not chunk:
                self.close()
                raise RuntimeError(f"the guest did not finish {command!r}: {output!r}")
            output += chunk
        text, _, status = output.rpartition(END)
        return int(status), text.decode(errors="backslashreplace")

    def run(self, command, **options):
        status, text = self.attempt(command, **options)
        assert status == 0, f"{command}: {text}"
        return text

    def rdma(self, arguments):
        return json.loads(self.run(f"rdma -j {arguments}"))

    def summary(self, device):
        (entry,) = self.rdma(f"resource show {device}")
        return {key: value for key, value in entry.items() if key not in ("ifindex", "ifname")}

    def limits(self, device):
        listed = re.findall(r"max_(pd|cq|qp|mr|srq):\s+(\d+)",
                            self.run(f"ibv_devinfo -v -d {device}"))
        assert len(listed) == 5
        return {kind: int(limit) for kind, limit in listed}

    def write_in_system(self, path, text):
        self.run(f"echo {shlex.quote(text)} | {SYSTEM} install -D /dev/stdin {path}")


@contextlib.contextmanager
def booted_system(root, service, seconds=1200):
    """A guest that runs the system in `root`, once that service is up."""
    def is_up():
        # Early in the boot, systemctl can succeed without having asked systemd.
        return guest.attempt(f"{SYSTEM} systemctl is-active {service}") == (0, "active\n")

    with contextlib.closing(Guest("6.12", seconds, system=root)) as guest:
        eventually(is_up, 300, 2)
        yield guest


class Process:
    def __init__(self, guest, command):
        self.guest = guest
        self.log_file = f"/run/tmp/log{next(guest.numbers)}"
        # The outer subshell leaves the process to init, which reaps it.
        self.pid = int(guest.run(f"({command}) >{self.log_file} 2>&1 & echo $!"))
        self.stops = 0

    def log(self):
        return self.guest.run(f"cat {self.log_file}")

    def until_logged(self, text, seconds=60):
        eventually(lambda: text in self.log(), seconds)

    def is_running(self):
        return self.guest.attempt(f"test -e /proc/{self.pid}")[0] == 0

    def until_ready(self, seconds=120):
        self.stops += 1

        def announced():
            log = self.log()
            assert "rdma-workload:" not in log
            return [line for line in log.splitlines() if line.startswith("ready ")][self.stops - 1:]

        self.pid = int(eventually(announced, seconds)[0].split()[1])
        return self

    def resume(self, seconds=120):
        self.guest.run(f"kill -USR1 {self.pid}")
        return self.until_ready(seconds)

    def kill(self):
        self.guest.attempt(f"kill -KILL {self.pid}")
        eventually(lambda: not self.is_running(), 300, pause=0.02)


class Exporter(Process):
    def __init__(self, guest, flags, launcher):
        self.port = guest.spare_ports.pop()
        super().__init__(guest, f"exec {launcher} rdma-resource-exporter "
                                f"--web.listen-address :{self.port} {flags}")
        # Attaching the probes of --trace takes many seconds under emulation.
        self.until_logged("msg=listening", 180)

    def scrape(self, query="", timeout=None):
        return exposition.scrape(self.port, query, timeout)

    def status(self, field):
        return int(self.guest.run(f"grep ^{field}: /proc/{self.pid}/status").split()[1])

    def kill(self):
        super().kill()
        if self.port:
            self.guest.spare_ports.append(self.port)
        self.port = None


class Lab(contextlib.ExitStack):
    """Makes things in the guest, and takes them away again."""

    def __init__(self, guest):
        super().__init__()
        self.guest = guest
        self.run = guest.run
        self.ordered_adapters = set()

    def __exit__(self, *details):
        # Healing comes first, since a process that waits for the firmware cannot be killed.
        for adapter in self.ordered_adapters:
            self.undo_with(f"firmware -a {adapter} heal")
        return super().__exit__(*details)

    def undo_with(self, command):
        self.callback(self.guest.attempt, command)

    def start(self, command):
        process = Process(self.guest, command)
        self.callback(process.kill)
        return process

    def workload(self, device, steps, name=None, launcher=USER, before="", seconds=120):
        name = name.encode() if isinstance(name, str) else name
        naming = "" if name is None else f"name={name.hex()}"
        command = f"{before}\nexec {launcher} rdma-workload {device} {naming} {steps}"
        return self.start(command).until_ready(seconds)

    def mlx5_workload(self, device, steps, launcher=USER, seconds=120):
        command = f"exec {launcher} rdma-mlx5-workload {device} {steps}"
        return self.start(command).until_ready(seconds)

    def firmware(self, order, adapter=0):
        """Gives an order to the model of mlx5's firmware; see tests/vm/mlx5/model/control.py."""
        if chosen := re.fullmatch(r"-a (\d+) (.*)", order):
            adapter, order = int(chosen[1]), chosen[2]
        self.ordered_adapters.add(adapter)
        return self.run(f"firmware -a {adapter} {order}")

    def firmware_counts(self, adapter=0):
        """The commands since the last call, by name."""
        lines = self.firmware("counts", adapter).splitlines()
        return {name: int(count) for name, count in map(str.split, lines)}

    def exporter(self, flags="", launcher=NOBODY):
        exporter = Exporter(self.guest, flags, launcher)
        self.callback(exporter.kill)
        return exporter

    def patient_exporter(self, flags="", launcher=NOBODY):
        """Its first scrape is complete even on a busy machine."""
        return self.exporter(f"--scrape.timeout 100s {flags}", launcher)

    def command(self, arguments, launcher=NOBODY):
        """Runs one of the exporter's commands. Gives its exit status and output."""
        return self.guest.attempt(f"{launcher} rdma-resource-exporter {arguments}")

    def json(self, arguments, launcher=NOBODY, status=0):
        outcome = self.command(f"{arguments} --json 2>/dev/null", launcher)
        assert outcome[0] == status, outcome
        return json.loads(outcome[1])

    def device(self, name, link_type="dummy"):
        """One whose name starts with hw gets the test module's hardware features."""
        link = f"link{next(self.guest.numbers)}"
        self.undo_with(f"ip link delete {link}")
        self.run(f"ip link add {link} type {link_type} && ip link set {link} up && "
                 f"rdma link add {name} type rxe netdev {link} && chmod 666 /dev/infiniband/*")
        self.undo_with(f"rdma link delete {name}")
        return link

    def device_in_unnamed_namespace(self, name):
        """Only a user's process holds the namespace."""
        self.undo_with("rdma system set netns shared")
        self.run("rdma system set netns exclusive")
        self.device(name)
        holder = self.start(f"exec unshare --net {USER} sleep 900")
        eventually(lambda: "sleep" in self.run(f"cat /proc/{holder.pid}/comm"))
        self.run(f"ip netns attach pod {holder.pid} && rdma dev set {name} netns pod && "
                 "ip netns delete pod")

    def set_parameter(self, name, value):
        file = f"/sys/module/rdma_test_adapter/parameters/{name}"
        self.undo_with(f"echo 0 >{file}")
        self.run(f"echo {value} >{file}")

    def cgroup(self, path):
        """Gives the command that moves a process into it."""
        folder = "/sys/fs/cgroup"
        for name in path.strip("/").split("/"):
            parent, folder = folder, f"{folder}/{name}"
            self.run(f"echo +rdma >{shlex.quote(parent)}/cgroup.subtree_control && "
                     f"mkdir -p {shlex.quote(folder)}")
            self.undo_with(f"rmdir {shlex.quote(folder)}")
        return f"echo 0 >{shlex.quote(folder)}/cgroup.procs"

    def rping_server(self, port):
        server = self.start(f"exec {USER} rping -s -a 192.0.2.1 -p {port}")
        eventually(lambda: "LISTEN" in self.run("rdma resource show cm_id"))
        return server
