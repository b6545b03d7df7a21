"""The files that scripts/release has left in dist/."""

import os
import pathlib
import shutil
import subprocess
import tarfile
import tempfile

import yaml

from tools import CHART, REPOSITORY

NAME = "rdma-resource-exporter"
VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
DIST = REPOSITORY / "dist"
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


def deb(architecture):
    return DIST / f"{NAME}_{VERSION}_{architecture}.deb"


def rpm(architecture):
    return DIST / f"{NAME}-{VERSION}-1.{MACHINES[architecture]}.rpm"


def archive(architecture, kind="linux"):
    return DIST / f"{NAME}-{VERSION}-{kind}-{architecture}.tar.gz"


def unpacked(file, folder):
    with tarfile.open(file) as opened:
        opened.extractall(folder)
    return folder / file.name.removesuffix(".tar.gz")


def ask_release_scripts(script):
    """The output of a script that can use the functions of release/toolchain.sh."""
    return subprocess.check_output(
        ["bash", "-ec", f"source scripts/lib/common.sh; source release/toolchain.sh; {script}"],
        cwd=REPOSITORY, text=True).strip()


def last_release():
    """The Debian package of 0.2, which is built once from the clone's history."""
    revision = "1e93f8c"
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
    package = cache / NAME / f"{revision}.deb"
    if not package.exists():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(f"git -C {REPOSITORY} archive {revision} | tar -x && "
                           "scripts/package >&2", shell=True, check=True, cwd=folder)
            shutil.move(next(pathlib.Path(folder).glob("dist/*.deb")), package)
    return package
