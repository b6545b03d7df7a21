import contextlib
import os

import pytest

from guest import Guest, Lab


@pytest.fixture(scope="session", params=["ib", "roce"])
def guest(request):
    kernel = os.environ.get("RDMA_TEST_KERNELS", "6.12").split()[-1]
    booted = Guest(kernel, adapter=request.param, adapters=2, command_timeout=2)
    with contextlib.closing(booted):
        yield booted


@pytest.fixture
def lab(guest):
    with Lab(guest) as made:
        yield made
