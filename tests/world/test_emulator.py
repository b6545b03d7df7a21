"""QEMU must cope with a kernel that patches its own code. See tests/vm/emulator.sh."""

import contextlib

import pytest

from guest import Guest, Lab


@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_kernel_may_patch_code_that_the_other_cpu_runs(kernel):
    switch = "/proc/sys/kernel/sched_schedstats"  # each write patches the scheduler
    with contextlib.closing(Guest(kernel, with_module=False)) as guest, Lab(guest) as lab:
        for _ in range(2):
            lab.start("for _ in {1..20000}; do /bin/true; done")
        guest.run(f"for _ in {{1..300}}; do echo 1 >{switch} && echo 0 >{switch} || exit; done")
        assert "int3" not in guest.run("dmesg")
