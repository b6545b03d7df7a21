"""The released program passes the usual tests on an old glibc, in the guest, and on arm64."""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest

from dist import NAME, archive, ask_release_scripts, unpacked
from exposition import Metrics
from guest import NOBODY, WITHOUT_LIBIBVERBS, Guest, Lab
from roots import clean_root
from tools import BUILD, REPOSITORY

TOOLS = REPOSITORY / "tests/tools"
# Those that differ from one run of the program to the next.
RESTLESS = ("process_", "rdma_collector_duration", "rdma_collector_age",
            "rdma_finding_history_start", "rdma_memory_used_bytes")


def run_tests(build, *arguments, **environment):
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short",
                    *arguments], cwd=REPOSITORY, check=True,
                   env={**os.environ, "RDMA_TEST_BUILD": str(build), **environment})


@pytest.fixture
def build(tmp_path):
    """Like the usual build, with the released program in place of the plain one."""
    folder = tmp_path / "build"
    folder.mkdir()
    for tool in BUILD.glob("rdma-*"):
        if tool.name != NAME:
            (folder / tool.name).symlink_to(tool)
    shutil.copy(unpacked(archive("amd64"), tmp_path) / "bin" / NAME, folder)
    return folder


def test_on_glibc_2_28(build):
    libraries = ask_release_scripts("use_toolchain amd64; $CC -print-sysroot") + "/lib64"
    loader = f"{libraries}/ld-linux-x86-64.so.2 --inhibit-cache --library-path {libraries}"
    program = (build / NAME).rename(build / "program")
    listed = subprocess.check_output(f"{loader} --list {program}", shell=True, text=True)
    assert all(libraries in line for line in listed.splitlines() if "=>" in line)
    assert "version 2.28" in subprocess.check_output(f"{loader} {libraries}/libc.so.6", shell=True,
                                                     text=True)
    (build / NAME).write_text(f'#!/bin/sh\nexec {loader} {program} "$@"\n')
    (build / NAME).chmod(0o755)
    run_tests(build, *(f"tests/program/test_{topic}.py"
                       for topic in ("golden", "web_config", "clients", "top")),
              GCONV_PATH=f"{libraries}/../usr/lib64/gconv")


def test_the_same_series_as_the_plain_build(build):
    def series(program, launcher=NOBODY):
        metrics = Metrics(lab.run(f"{launcher} {program} print 2>/dev/null"))
        return {(sample.name, frozenset(sample.labels.items()), sample.value)
                for sample in metrics.samples if not sample.name.startswith(RESTLESS)}

    with contextlib.closing(Guest("6.12")) as guest, Lab(guest) as lab:
        lab.run(f"cp {build / NAME} /run/tmp/released")
        lab.device("hw0", "veth")
        lab.run("rdma statistic qp set link hw0/1 auto pid on")
        lab.workload("hw0", "qp=3 mr=2")
        lab.workload("rxe0", "pd=2 cq=3 mr=4,8192 srq=2 qp=2 cm=2,192.0.2.1", "größe",
                     before=lab.cgroup("/slurm/uid_1000/job_7/step_0"))
        whole = series("/run/tmp/released")
        assert whole == series(NAME) and len(whole) > 200

        bare = series("/run/tmp/released", WITHOUT_LIBIBVERBS)
        assert bare == series(NAME, WITHOUT_LIBIBVERBS)
        assert {dict(labels).get("finding") for _, labels, _ in bare - whole} == {"limits_unknown"}
        assert {name for name, labels, _ in whole - bare
                if ("collector", "limits") not in labels} == {"rdma_resource_max"}


def test_tracing_on_amd64(build):
    run_tests(build, "tests/vm/test_tracing.py", RDMA_TEST_KERNELS="6.12")


def build_tools_for_arm64(root, folder):
    def compile_as(name, *arguments):
        subprocess.run(["aarch64-linux-gnu-g++", "-std=c++20", "-O2", f"-I{REPOSITORY}",
                        f"--sysroot={root}", f"-ffile-prefix-map={REPOSITORY}/=", "-o",
                        folder / name, *arguments, "-libverbs"], check=True)

    compile_as("rdma-workload", TOOLS / "workload.cpp", REPOSITORY / "base/strings.cpp", "-lrdmacm")
    compile_as("rdma-leaky-server", "-g", "-fomit-frame-pointer", TOOLS / "leaky_server.cpp")
    compile_as("rdma-leaky-plugin.so", "-g", "-fomit-frame-pointer", "-shared", "-fPIC",
               TOOLS / "leaky_plugin.cpp")


def test_owners_and_tracing_on_arm64(tmp_path):
    programs = unpacked(archive("arm64"), tmp_path) / "bin"
    with clean_root("bookworm", "arm64") as root:
        root.install("busybox-static iproute2 kmod mount binutils ibverbs-utils ibverbs-providers "
                     "rdmacm-utils librdmacm-dev libc6-dev procps")
        build_tools_for_arm64(root.path, programs)
        # That one test needs the test module, which is built only for amd64.
        run_tests(programs, "tests/vm/test_owners.py", "tests/vm/test_tracing.py",
                  "--deselect=tests/vm/test_owners.py::test_driver_qps_and_implicit_odp",
                  RDMA_TEST_KERNELS="arm64", GUEST_ARM64_ROOT=str(root.path))
