"""Debian's perftest and UCX benchmarks, Open MPI and NVMe-oF, which run until their lab is closed.

`launcher` chooses the user, and a system that has PACKAGES. It must not fork.
"""

import collections

from guest import USER
from rdma_tool import is_connected
from tools import REPOSITORY, eventually

PACKAGES = "perftest ucx-utils ibverbs-providers"
IPV4_GID = 1

Pair = collections.namedtuple("Pair", "server client")


def ucx_settings(device):
    """Leaves UCX neither TCP nor shared memory."""
    return (f"UCX_TLS=rc_verbs,ud_verbs,self UCX_NET_DEVICES={device}:1 "
            f"UCX_IB_GID_INDEX={IPV4_GID} "
            # With this check UCX drops the UD packets that Soft-RoCE loops back, and times out.
            "UCX_UD_VERBS_ETH_DGID_CHECK=n UCX_UD_VERBS_TIMEOUT=10m")


def mpirun_over_ucx(device):
    """Open MPI uses UCX only on NVIDIA's adapters unless it is told otherwise."""
    return (f"{ucx_settings(device)} mpirun --bind-to none --mca pml ucx --mca btl self "
            "--mca pml_ucx_tls any --mca pml_ucx_devices any")


def start_nvme(lab):
    """Gives the disk that the kernel's NVMe-oF host gets from its own target, /run/tmp/disk."""
    script = REPOSITORY / "tests/vm/nvme-over-rdma"
    namespace = "/sys/kernel/config/nvmet/subsystems/disk/namespaces/1"
    lab.run(f"{script} up")
    lab.undo_with(f"rmdir {namespace}; {script} down")
    lab.run(f"truncate -s 1M /run/tmp/disk && mkdir {namespace} && cd {namespace} && "
            "printf /run/tmp/disk >device_path && echo 1 >buffered_io && echo 1 >enable")
    eventually(lambda: lab.guest.attempt("test -b /dev/nvme0n1")[0] == 0, pause=0.5)
    return "/dev/nvme0n1"


def start_perftest(lab, device, launcher=USER, port=18515):
    program = (f"{launcher} ib_write_bw -d {device} -x {IPV4_GID} -p {port} -F -s 4096 -t 4 -q 2 "
               "--run_infinitely")
    return start_pair(lab, program, port, "")


def start_ucx(lab, device, launcher=USER, port=13337):
    # Debian 13's build expects to be an MPI rank unless its input is a terminal.
    program = f"{launcher} env {ucx_settings(device)} ucx_perftest -p {port} </dev/console"
    return start_pair(lab, program, port, "-t tag_bw -s 65536 -O 4 -w 10 -n 100000000 -E sleep")


def start_pair(lab, program, port, client_flags):
    def until(probe, *processes):
        def has_happened():
            for process in processes:
                assert process.is_running(), process.log()
            return probe()

        eventually(has_happened, 180, pause=0.5)

    def has_peer(process):
        threads = set(map(int, lab.run(f"ls /proc/{process.pid}/task").split()))
        return any(qp.get("pid") in threads and is_connected(qp)
                   for qp in lab.guest.rdma("resource show qp"))

    server = lab.start(f"exec nice -n 19 {program}")
    until(lambda: f":{port} " in lab.run("ss -Hltn"), server)
    client = lab.start(f"exec nice -n 19 {program} 127.0.0.1 {client_flags}")
    until(lambda: has_peer(server) and has_peer(client), server, client)
    # At full speed a client would leave the emulator no time for anything else.
    lab.start(f"while kill -STOP {client.pid} && sleep 3 && kill -CONT {client.pid}; "
              "do sleep 0.2; done")
    return Pair(server, client)
