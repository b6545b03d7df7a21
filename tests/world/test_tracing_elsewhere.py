"""Tracing on the newest kernel, and on kernels that allow only a part of it or none."""

import contextlib
import os
import subprocess
import sys

from guest import USER, Guest, Lab
from tools import REPOSITORY, eventually
from tracing import FEATURES, TRACER, attached, failures


@contextlib.contextmanager
def lab_on(kernel):
    with contextlib.closing(Guest(kernel, with_module=False)) as guest, Lab(guest) as lab:
        yield lab


def diagnosis(lab, exporter):
    return lab.command(f"doctor --web.listen-address :{exporter.port}")


def test_the_usual_tests_pass_on_the_newest_kernel():
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short",
                    REPOSITORY / "tests/vm/test_tracing.py"],
                   env={**os.environ, "RDMA_TEST_KERNELS": "newest"}, check=True)


def test_linux_5_10_is_declined():
    with lab_on("5.10") as lab:
        exporter = lab.exporter("--trace", launcher="")
        metrics = exporter.scrape()
        assert attached(metrics) == set() and metrics.failed() == {("trace", "")}
        assert metrics.select("rdma_resource_current") and "has no BTF" in exporter.log()
        status, text = diagnosis(lab, exporter)
        assert status == 1 and "has no BTF" in text and "Linux 5.15" in text


def test_a_module_that_loads_later_and_lockdown():
    with lab_on("6.12") as lab:
        lab.run("mount -t securityfs none /sys/kernel/security && rmmod rdma_ucm && "
                "echo integrity >/sys/kernel/security/lockdown")
        exporter = lab.exporter("--trace", TRACER)
        lab.guest.attempt(f"ulimit -l 0; {USER} rdma-workload rxe0 mr=1")
        metrics = exporter.scrape()
        assert attached(metrics) == FEATURES - {"cm_failures"} and metrics.failed() == set()
        assert failures(metrics) == {("rdma-workload", "reg_mr", "EPERM", "memlock"): 1}
        status, text = diagnosis(lab, exporter)
        assert status == 0 and "rdma_ucm is not loaded" in text
        lab.run("modprobe rdma_ucm")
        eventually(lambda: attached(exporter.scrape()) == FEATURES)

        lab.run("echo confidentiality >/sys/kernel/security/lockdown")
        assert "locked down" in diagnosis(lab, lab.exporter("--trace", TRACER))[1]
        # A container does not see that file, so the kernel's refusal has to tell.
        lab.run("umount /sys/kernel/security")
        exporter = lab.exporter("--trace", TRACER)
        assert "objects" not in attached(exporter.scrape())
        assert "lockdown" in diagnosis(lab, exporter)[1]
