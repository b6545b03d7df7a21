"""Each kind of package is installed, upgraded and removed in a guest with systemd and Soft-RoCE."""

import shutil
import subprocess

import pytest

from dist import NAME, VERSION, archive, deb, last_release, rpm, unpacked
from exposition import scrape
from guest import SYSTEM, Lab, booted_system
from roots import clean_root
from tools import REPOSITORY, eventually

SETTINGS = f"/etc/default/{NAME}"


def build_earlier_rpm(folder):
    """The same files under a lower version, since no RPM came before this one."""
    subprocess.run(
        f"mkdir staged && rpm2cpio {rpm('amd64')} | cpio -idD staged && rpmbuild --quiet -bb "
        f"-D '_topdir {folder}/rpm' -D 'staged {folder}/staged' -D 'exporter_version 0.1.9' "
        f"-D 'changed Sun Dec 27 2026' {REPOSITORY}/deploy/rpm/{NAME}.spec",
        shell=True, check=True, cwd=folder)
    (package,) = folder.glob("rpm/RPMS/*/*.rpm")
    return package


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    with clean_root("bookworm") as root:
        for name, file in {"old.deb": last_release(), "new.deb": deb("amd64"),
                           "old.rpm": build_earlier_rpm(folder), "new.rpm": rpm("amd64")}.items():
            shutil.copy(file, root.path / name)
        unpacked(archive("amd64"), root.path).rename(root.path / "archive")
        # This leaves the libraries of the last release behind.
        root.install("systemd rpm ibverbs-providers /old.deb")
        root.run(f"dpkg --purge {NAME} && rm /usr/sbin/policy-rc.d")
        with booted_system(root.path, "systemd-journald") as guest:
            yield guest


class Operator:
    def __init__(self, lab):
        self.lab = lab
        self.port = lab.guest.spare_ports[0]
        self.holder = lab.workload("rxe0", "mr=3")

    def run(self, script):
        return self.lab.run(f"{SYSTEM} sh -ec '{script}'", seconds=300)

    def configure(self):
        self.run(f'echo ARGS=\\"--web.listen-address=:{self.port} --ceiling mr=77\\" >{SETTINGS}; '
                 f"systemctl enable {NAME}; systemctl restart {NAME}")
        return self.served_version()

    def served_version(self):
        metrics = eventually(lambda: scrape(self.port))
        assert metrics.failed() == set() and metrics.held(pid=self.holder.pid)["mr"] == 3
        assert metrics.value("rdma_resource_ceiling", device="rxe0", resource="mr") == 77
        assert metrics.value("rdma_resource_max", device="rxe0", resource="mr") > 77
        return metrics.labels("rdma_exporter_info")["version"]

    def old_mrs(self):
        return scrape(self.port).value("rdma_process_aged_mrs", pid=self.holder.pid,
                                       older_than="1m")

    def upgrade_with(self, command):
        before = self.run(f"systemctl show -P InvocationID {NAME}")
        self.run(command)
        run = self.run(f"systemctl show -P InvocationID {NAME}")
        assert run != before and self.served_version() == VERSION
        assert self.run(f"systemctl is-enabled {NAME}") == "enabled\n"
        return run.strip()

    def check_that_it_remembers_after(self, command):
        log = f"journalctl -o cat _SYSTEMD_INVOCATION_ID={self.upgrade_with(command)}"
        eventually(lambda: 'msg="state restored"' in self.run(log), pause=1)

    def check_that_nothing_is_left_after(self, command):
        self.run(f"systemctl enable rdma-process-counters; {command}")
        assert "rdma-resource-e" not in self.lab.run("cat /proc/[0-9]*/comm 2>/dev/null || true")
        assert self.run("find /etc/systemd /usr/bin /usr/lib/systemd /usr/share /run/systemd/units "
                        f'-name "*{NAME}*" -o -name "*rdma-process-counters*"') == ""
        self.run(f"test ! -e /run/{NAME}")


@pytest.fixture
def operator(booted):
    with Lab(booted) as lab:
        lab.undo_with(f"{SYSTEM} rm -f {SETTINGS}")
        yield Operator(lab)


def test_the_deb_upgrades_from_the_last_release_with_its_state(operator):
    operator.run("dpkg -i /old.deb")
    assert operator.configure() == "0.2.0" != VERSION
    eventually(lambda: operator.old_mrs() == 3, 180, pause=5)
    operator.check_that_it_remembers_after("dpkg -i /new.deb")
    assert operator.old_mrs() == 3
    operator.check_that_nothing_is_left_after(f"dpkg --purge {NAME}")


def test_the_rpm(operator):
    # On Debian, rpm's database knows none of the system's packages.
    operator.run("rpm -i --nodeps /old.rpm")
    operator.configure()
    operator.check_that_it_remembers_after("rpm -U --nodeps /new.rpm")
    assert operator.run(f"rpm -q {NAME}") == f"{NAME}-{VERSION}-1.x86_64\n"
    operator.check_that_nothing_is_left_after(f"rpm -e {NAME}")
    assert "--ceiling" in operator.run(f"cat {SETTINGS}.rpmsave")


def test_the_archive_on_a_host(operator):
    operator.run(f"/archive/install; systemctl is-active {NAME}")
    operator.configure()
    operator.check_that_it_remembers_after("/archive/install")


def test_the_archive_in_an_image(tmp_path):
    with clean_root("bookworm") as root:
        root.install("systemd")
        subprocess.run([unpacked(archive("amd64"), tmp_path) / "install", root.path], check=True)
        with booted_system(root.path, NAME) as guest:
            eventually(lambda: 'device="rxe0"' in guest.attempt(
                "curl -s --noproxy '*' 127.0.0.1:10879/metrics")[1])
