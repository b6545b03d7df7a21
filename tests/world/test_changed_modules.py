"""Tracing where the RDMA modules' structures differ from those in the kernel's BTF, as in OFED."""

import contextlib
import re

import pytest

from changed_modules import MODULES, PADDED, PEER_SWITCH, SERIES, changed_modules
from guest import USER, Guest, Lab
from tools import assert_settles, eventually
from tracing import FEATURES, LEAKING_FUNCTION, TRACER, attached, failures, leaking_sites

DEVICES = ["first", "second"]
CREATED = "rdma_workload_created_resources_total"


@pytest.fixture(scope="module")
def guest():
    folder = changed_modules()
    with contextlib.closing(Guest(SERIES, with_module=False)) as booted:
        booted.run("rdma link delete rxe0 && rdma link delete rxe1 && "
                   f"rmmod {' '.join(reversed(MODULES))}")
        for name in MODULES:
            booted.run(f"insmod {folder}/{name}.ko")
        for number, name in enumerate(DEVICES):
            booted.run(f"rdma link add {name} type rxe netdev net{number}")
        booted.run("chmod 666 /dev/infiniband/*")
        yield booted


@pytest.fixture(scope="module")
def exporter(guest):
    with Lab(guest) as lab:
        yield lab.exporter("--trace --leak.window 5s", TRACER)


@pytest.fixture
def lab(guest, exporter):
    with Lab(guest) as made:
        yield made


def dies(lab, device, steps, name, before):
    status, text = lab.guest.attempt(
        f"{before}; exec {USER} rdma-workload {device} name={name.encode().hex()} {steps} 2>&1")
    assert status == 1, text


@pytest.mark.parametrize("module", ["ib_core", "ib_uverbs"])
def test_the_modules_structures_differ_from_the_kernels(guest, module):
    """pahole lists the kernel's structures, and then those that the module adds."""
    names = ["ib_device", *PADDED]
    text = guest.run(f"cd /sys/kernel/btf && pahole --sizes --btf_base vmlinux {module} | "
                     f"grep -wE '{'|'.join(names)}'", seconds=600)
    for name in names:
        kernels, *modules = map(int, re.findall(rf"^{name}\t(\d+)", text, re.MULTILINE))
        assert modules and min(modules) > kernels, text


def test_every_feature_attaches(exporter):
    metrics = exporter.scrape(timeout=60)
    assert attached(metrics) == FEATURES and metrics.failed() == set()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("function", ["get", "get_peer"])
def test_a_failure_to_pin_has_its_device_and_cause(lab, exporter, function, device):
    lab.run(f"echo {int(function == 'get_peer')} >{PEER_SWITCH}")
    name = f"{function}-{device}"
    dies(lab, device, "mr=1,8192 mr=1,65536", name, "ulimit -l 64")
    dies(lab, device, "unmap mr=1", name, ":")
    assert_settles(lambda: failures(exporter.scrape(), device=device, workload=name), {
        (name, "reg_mr", "ENOMEM", "memlock"): 1, (name, "reg_mr", "EFAULT", "address"): 1})


def test_a_cgroups_refusals_have_their_device_and_cause(lab, exporter):
    in_job = lab.cgroup("/slurm/uid_1000/job_62/step_0")
    for limit in ("hca_object=3", "hca_handle=0"):
        lab.run(f"echo second {limit} >/sys/fs/cgroup/slurm/uid_1000/job_62/rdma.max")
        dies(lab, "second", "mr=5", "crowded", in_job)
    assert_settles(lambda: failures(exporter.scrape(), device="second", workload="job/62"), {
        ("job/62", "reg_mr", "EAGAIN", "cgroup"): 1,
        ("job/62", "open_device", "EAGAIN", "cgroup"): 1})
    chosen = lab.json(f"show failures --web.listen-address :{exporter.port} --job 62")["failures"]
    assert [(one["device"], one["limit"]) for one in chosen] == [("second", 0), ("second", 3)]


@pytest.mark.parametrize("device, count", [("first", 7), ("second", 20)])
def test_objects_are_counted_on_their_device(lab, exporter, device, count):
    name = f"on-{device}"
    process = lab.workload(device, f"burn={count} qp=2 ah={count} mw=3 wait free-ah=5", name=name)
    made = {"ctx": 1, "pd": 1, "cq": 1, "mr": count, "qp": 2, "ah": count, "mw": 3}
    assert_settles(lambda: exporter.scrape().sum_by(CREATED, "device", "resource", workload=name),
                   {(device, kind): n for kind, n in made.items()})
    process.resume()
    assert_settles(lambda: exporter.scrape().sum_by(
        "rdma_process_untracked_resources", "device", "resource", pid=process.pid),
        {(device, "ah"): count - 5, (device, "mw"): 3})


def test_a_connection_identifier_is_counted_on_its_device(lab, exporter):
    lab.workload("second", "cm=2,192.0.2.2", name="binder")
    assert_settles(lambda: exporter.scrape().sum_by(CREATED, "device", workload="binder",
                                                    resource="cm_id"), {"second": 2})


def test_a_context_keeps_its_owner_when_its_thread_ends(lab, exporter):
    """Only tracing knows this, by the number in the context's entry in the kernel's table."""
    process = lab.workload("second", "gone:open")
    assert_settles(lambda: exporter.scrape().held(device="second", pid=process.pid), {"ctx": 1})


def test_the_leaking_function_is_named(lab, exporter):
    lab.start(f"exec {USER} rdma-leaky-server second 25 8000").until_ready()
    eventually(lambda: LEAKING_FUNCTION in leaking_sites(exporter.scrape(timeout=60)), 120, 0.4)
