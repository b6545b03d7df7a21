"""The RDMA modules come after the exporter, go, and come again."""

import contextlib

from guest import Guest, Lab
from privileges import FOR_CALL_SITES, attacher_of, capabilities
from tools import eventually
from tracing import MLX5_FEATURES, attached, dies, failures

MODULES = "mlx5_ib mlx5_core rdma_ucm rdma_cm iw_cm ib_cm ib_uverbs"


def loaded(lab):
    return set(lab.run("cut -d ' ' -f 1 /proc/modules").split())


def unload(lab):
    for module in MODULES.split():
        eventually(lambda: lab.guest.attempt(f"rmmod {module} 2>&1")[0] == 0 or
                   module not in loaded(lab), pause=0.5)


def load(lab, exporter):
    lab.run("modprobe -a mlx5_ib rdma_ucm && chmod 666 /dev/infiniband/*")
    eventually(lambda: attached(exporter.scrape(timeout=60)) == MLX5_FEATURES, 120, pause=1)


def test_tracing_follows_the_driver():
    guest = Guest("6.12", adapter="ib")
    with contextlib.closing(guest):
        lab = Lab(guest)
        lab.run("rmmod rdma_rxe 2>&1 || true")
        unload(lab)
        exporter = lab.exporter("--trace", launcher="")
        at = f"--web.listen-address :{exporter.port}"
        attacher = attacher_of(guest, exporter.pid)
        assert capabilities(guest, exporter.pid) == FOR_CALL_SITES
        assert capabilities(guest, attacher) == {"sys_admin", "bpf", "perfmon"}
        assert int(lab.run(f"grep CapBnd /proc/{exporter.pid}/status").split()[1], 16) == 0
        metrics = exporter.scrape(timeout=60)
        assert attached(metrics) == set()
        assert metrics.select("rdma_collector_success", collector="trace") == []

        load(lab, exporter)
        dies(lab, "mlx5_0", "mr=1", "before", "ulimit -l 0")
        # No scrape sees the failure while its device is there.
        unload(lab)
        status, text = lab.command(f"show failures {at} --device mlx5_0")
        assert status == 0 and "before (pid " in text and "on mlx5_0" in text

        load(lab, exporter)
        dies(lab, "mlx5_0", "mr=1", "after", "ulimit -l 0")
        holder = lab.mlx5_workload("mlx5_0", "qp=2")
        metrics = exporter.scrape(timeout=60)
        assert {comm for comm, *_ in failures(metrics, device="mlx5_0", cause="memlock")} == {
            "before", "after"}
        assert metrics.value("rdma_process_untracked_resources", pid=holder.pid,
                             resource="devx_qp") == 2
        assert metrics.failed() == set()

        lab.run(f"kill -KILL {attacher}")
        eventually(lambda: exporter.scrape(timeout=60).failed() == {("trace", "")})
        assert "the process that attaches the programs has ended" in exporter.log()
