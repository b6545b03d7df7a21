import pathlib
import shutil

import pytest

from dist import VERSION
from guest import SYSTEM, Lab, booted_system
from images import built_image
from roots import clean_root
from tools import debian_program


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    with built_image(tmp_path_factory.mktemp("images")) as store:
        yield store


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
