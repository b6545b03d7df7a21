import os
import time
import types

import pytest

from guest import Guest, Lab


@pytest.fixture(scope="session", params=os.environ.get("RDMA_TEST_KERNELS", "6.1 6.12").split())
def guest(request):
    # The test module is built only for Debian 12's own kernels.
    booted = Guest(request.param, with_module=request.param in ("6.1", "6.12"))
    yield booted
    booted.close()


@pytest.fixture
def lab(guest):
    with Lab(guest) as made:
        yield made


@pytest.fixture(scope="session", autouse=True)
def ageing(guest):
    """MRs take a real minute to grow old, so they do it while the other tests run."""
    with Lab(guest) as made:
        link = made.device("ageing")
        programs = [made.workload("ageing", "mr=20,8192", name="pool"),
                    made.workload("ageing", "mr=5 leak=500", name="leaker"),
                    made.workload("ageing", "mr=20 churn=200", name="cache")]
        made.run("install -d -o 65534 /run/tmp/ageing")
        flags = "--device.include ageing --state.directory /run/tmp/ageing"
        exporter = made.exporter(flags)
        scraper = made.start("for _ in $(seq 400); do "
                             f"exec 3<>/dev/tcp/127.0.0.1/{exporter.port}; "
                             "printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3 >/dev/null; "
                             "sleep 3; done")
        yield types.SimpleNamespace(exporter=exporter, first=exporter.scrape(),
                                    began=time.monotonic(), flags=flags, link=link,
                                    programs=programs, scraper=scraper)
