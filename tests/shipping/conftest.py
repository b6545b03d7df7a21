import json
import pathlib
import re
import shutil
import subprocess
import tempfile

import pytest
import yaml

from guest import SYSTEM, Lab, booted_system
from roots import clean_root
from tools import CHART, REPOSITORY, debian_program

VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]


class Images:
    """A private buildah store. The image `ours` is built from the Dockerfile."""

    def __init__(self, folder):
        self.command = ["buildah", "--storage-driver=vfs", f"--root={folder}/store",
                        f"--runroot={folder}/run"]

    def buildah(self, *words):
        return subprocess.check_output([*self.command, *words], text=True).strip()

    def wrap(self, name, program, *arguments, user="0", data=None):
        """Builds a minimal image from a local program and its shared libraries."""
        container = self.buildah("from", "scratch")
        entry = f"/bin/{program.name}"
        self.buildah("add", container, program, entry)
        linked = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
        for library in re.findall(r"/\S+", linked):
            self.buildah("add", container, pathlib.Path(library).resolve(), library)
        if data:
            with tempfile.TemporaryDirectory() as empty:
                self.buildah("add", f"--chown={user}", container, empty, data)
        self.buildah("config", f"--user={user}", f"--entrypoint={json.dumps([entry, *arguments])}",
                     container)
        self.buildah("commit", "--rm", container, name)

    def export(self, image, file, name):
        self.buildah("push", image, f"docker-archive:{file}:docker.io/library/{name}")


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """Builds the exporter's image on a base made with debootstrap."""
    store = Images(tmp_path_factory.mktemp("images"))
    try:
        with clean_root("bookworm") as root:
            base = store.buildah("from", "scratch")
            store.buildah("add", base, root.path, "/")
            store.buildah("commit", "--rm", base, "debian:12-slim")
        store.buildah("bud", "--pull-never", "--isolation=chroot", "--format=docker", "--tag=ours",
                      REPOSITORY)
        yield store
    finally:
        store.buildah("rm", "--all")
        store.buildah("rmi", "--all")


@pytest.fixture(scope="session")
def node_root(images):
    """Debian 13 with container runtimes, and with the images as /NAME.tar."""
    images.wrap("pause", pathlib.Path(shutil.which("busybox")), "sleep", "inf")
    # The same user and data directory as in the official Prometheus image.
    images.wrap("prometheus", debian_program("prometheus", "prometheus", "unstable"),
                user="65534:65534", data="/prometheus")
    with clean_root("trixie") as root:
        root.install("systemd dbus iproute2 openssl containerd docker.io docker-cli docker-compose "
                     "etcd-server apparmor")
        root.run("systemctl disable docker.service docker.socket etcd")
        images.export("ours", root.path / "exporter.tar", f"rdma-resource-exporter:{VERSION}")
        images.export("pause", root.path / "pause.tar", "pause:latest")
        images.export("prometheus", root.path / "prometheus.tar", "prometheus:latest")
        yield root


@pytest.fixture(scope="module")
def node(node_root):
    """A guest booted from `node_root`."""
    with booted_system(node_root.path, "containerd", seconds=2400) as guest:
        # The root is on overlayfs, which cannot back the containers' own overlay mounts.
        guest.run(f"{SYSTEM} sh -ec 'systemctl stop containerd; for name in containerd docker "
                  "kubelet; do mount -m -t tmpfs none /var/lib/$name; done'")
        yield guest


@pytest.fixture
def node_lab(node):
    with Lab(node) as made:
        yield made
