"""What only Debian's newest kernel reports."""

import contextlib
import shutil
import subprocess

import pytest

from guest import Guest, Lab
from roots import clean_root, helper
from tools import REPOSITORY


@pytest.fixture(scope="module")
def guest():
    with contextlib.closing(Guest("newest", with_module=False)) as booted:
        yield booted


@pytest.fixture
def lab(guest):
    with Lab(guest) as made:
        yield made


def build_frmr_module(release, folder):
    """The kernel's build tools need a newer C library than Debian 12 has."""
    series = release.removesuffix("-amd64")
    with clean_root("trixie") as root:
        root.install("gcc make libelf1t64 libdw1t64")
        subprocess.run(helper("eval", "use_debian_suite unstable && unpack_packages "
                              f"{root.path}/headers linux-headers-{release} "
                              f"linux-headers-{series}-common linux-kbuild-{series}"), check=True)
        shutil.copytree(REPOSITORY / "tests/world/frmr_module", root.path / "module")
        root.run(f"cp -a /headers/usr / && make -s -C /usr/src/linux-headers-{release} M=/module "
                 "CC=gcc CONFIG_DEBUG_INFO_BTF_MODULES= modules >&2")
        return shutil.copy(root.path / "module/rdma_test_frmr.ko", folder)


def test_a_cgroups_peak_and_refusals(lab):
    in_step = lab.cgroup("/job/step")
    lab.run("echo rxe0 hca_object=10 >/sys/fs/cgroup/job/rdma.max")
    lab.workload("rxe0", "pd=1 mr=4 fill free-mr=4", before=in_step)
    metrics = lab.exporter().scrape()
    objects = {"device": "rxe0", "resource": "hca_object"}
    assert metrics.value("rdma_cgroup_resource_current", cgroup="/job", **objects) == 6
    assert metrics.sum_by("rdma_cgroup_resource_peak", "cgroup", **objects) == {
        "/job": 10, "/job/step": 10}
    assert metrics.sum_by("rdma_cgroup_events_total", "cgroup", "event", **objects) == {
        ("/job", "max"): 1, ("/job", "alloc_fail"): 1,
        ("/job/step", "max"): 0, ("/job/step", "alloc_fail"): 1}


def test_frmr_pools(lab, tmp_path):
    module = build_frmr_module(lab.run("uname -r").strip(), tmp_path)
    exporter = lab.exporter()
    assert exporter.scrape().select("rdma_collector_success", collector="frmr_pools") == []
    lab.run(f"insmod {module}")
    metrics = exporter.scrape()
    assert metrics.failed() == set()
    assert metrics.sum_by("rdma_frmr_handles", "device", "state") == {
        ("rxe1", "in_use"): 800, ("rxe1", "idle"): 400}
    assert metrics.sum_by("rdma_frmr_pinned_handles", "device") == {"rxe1": 0}
