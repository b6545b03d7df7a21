"""Benchmarks of very large hosts, and a soak test."""

import concurrent.futures
import statistics
import time

from exposition import fetch
from guest import Lab
from measure import real_scrape, row, timed_scrape
from tools import eventually


def settled(lab, work, devices):
    """Scrapes with the default timeout until every collector has a result."""
    exporter = lab.exporter()
    began, slowest = time.monotonic(), 0
    for _ in range(120):
        _, seconds, metrics = timed_scrape(lab, exporter)
        slowest = max(slowest, seconds)
        assert len(metrics.select("rdma_resource_current", resource="qp")) == devices
        if not metrics.failed():
            break
        time.sleep(5)
    totals = metrics.sum_by("rdma_resource_current", "device", "resource")
    assert metrics.sum_by("rdma_process_resources", "device", "resource") == {
        key: count for key, count in totals.items() if count}
    row(work, f"slowest scrape {slowest:.1f} s, all owners after {time.monotonic() - began:.0f} s, "
        f"{len(metrics.samples):,} series")
    return exporter, metrics


def qps(lab):
    lab.run("sysctl -q vm.max_map_count=1000000")
    lab.workload("rxe0", "qp=30000", seconds=1200)
    top = lab.workload("rxe0", "qp=100000", seconds=2400)
    exporter, metrics = settled(lab, "130,000 QPs", 2)
    assert metrics.held(pid=top.pid)["qp"] == 100_000
    grower = lab.workload("rxe0", "on-signal:qp=20")
    times = []
    for step in range(1, 7):
        grower.resume()
        time.sleep(15)
        _, seconds, metrics = real_scrape(lab, exporter)
        assert metrics.held(pid=grower.pid)["qp"] == 20 * step
        times.append(seconds)
    row("The same, with 20 births between scrapes", f"{statistics.median(times):.2f} s")


def owners(lab):
    lab.start("exec rdma-workload rxe0 clone=4000 mr=1")
    eventually(lambda: lab.guest.summary("rxe0")["mr"] == 4000, 1200, pause=5)
    settled(lab, "4,000 owners", 2)


def devices(lab):
    lab.run("for n in $(seq 2 255); do ip link add net$n type dummy && ip link set net$n up && "
            "rdma link add rxe$n type rxe netdev net$n || exit; done; chmod 666 /dev/infiniband/*",
            seconds=1200)
    settled(lab, "256 devices", 256)


def soak(lab):
    lab.workload("rxe0", "mr=200 churn=5")
    exporter = lab.exporter()

    def fifty_scrapes(clients, number):
        """Adds a device and two processes during 25 scrapes, and removes them during 25 more."""
        with Lab(lab.guest) as brief:
            coming = clients.map(fetch, [exporter.port] * 25)
            brief.device(f"brief{number}")
            brief.workload(f"brief{number}", "mr=20 qp=5")
            brief.workload("rxe1", "open gone:mr=20 qp=5")
            going = clients.map(fetch, [exporter.port] * 25)
        assert all(b'rdma_resource_current{device="rxe0"' in reply.body
                   for reply in (*coming, *going))

    marks = []
    with concurrent.futures.ThreadPoolExecutor(16) as clients:
        for number in range(1, 201):
            fifty_scrapes(clients, number)
            if number % 20 == 0:
                time.sleep(11)  # until the exporter next returns free memory to the kernel
                marks.append((exporter.status("RssAnon") / 1024, exporter.status("Threads"),
                              len(lab.run(f"ls /proc/{exporter.pid}/fd").split())))
    memory, threads, descriptors = zip(*marks)
    row("10,000 scrapes from 16 clients, while 200 devices and 400 processes come and go; "
        "after each 1,000",
        f"private MiB {' '.join(f'{mib:.1f}' for mib in memory)}; "
        f"threads {' '.join(map(str, threads))}; descriptors {' '.join(map(str, descriptors))}")
