import contextlib
import os
import types

import pytest

from guest import Guest, Lab
from tools import eventually
from tracing import TRACER

ADAPTERS = 2


def until_quiet(guest):
    """After loading, mlx5_ib fills its cache with thousands of memory keys in the background."""
    def made_keys():
        return ["CREATE_MKEY" in guest.run(f"firmware -a {n} counts") for n in range(ADAPTERS)]

    eventually(lambda: not any(made_keys()), 300, pause=1)


@pytest.fixture(scope="session", params=["ib", "roce"])
def guest(request):
    kernel = os.environ.get("RDMA_TEST_KERNELS", "6.12").split()[-1]
    booted = Guest(kernel, adapter=request.param, adapters=ADAPTERS, command_timeout=2)
    with contextlib.closing(booted):
        until_quiet(booted)
        yield booted


@pytest.fixture
def lab(guest):
    with Lab(guest) as made:
        yield made


@pytest.fixture(scope="session")
def traced(guest):
    """Attaching takes long under emulation, so one exporter serves all the tests of tracing."""
    with Lab(guest) as made:
        exporter = made.patient_exporter("--trace", TRACER)
        yield types.SimpleNamespace(exporter=exporter, at=f"--web.listen-address :{exporter.port}")
