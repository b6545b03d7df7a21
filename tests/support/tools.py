"""Where the programs under test are, and small helpers for driving them."""

import functools
import os
import pathlib
import socket
import subprocess
import time

REPOSITORY = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("RDMA_TEST_BUILD", REPOSITORY / "build"))
EXPORTER = BUILD / "rdma-resource-exporter"
CHART = REPOSITORY / "deploy/helm/rdma-resource-exporter"
KEPT_CAPTURE = REPOSITORY / "tests/data/v1-linux-6.12.capture"


@functools.cache
def debian_program(package, name, suite=""):
    """A program from a Debian package that is unpacked on first use."""
    script = f'source "{REPOSITORY}/scripts/lib/common.sh" && tool_directory {package} {suite}'
    return pathlib.Path(subprocess.check_output(["bash", "-ec", script], text=True).strip()) / name


def find_promtool():
    """Debian 13 has it in a package of its own."""
    bundled = debian_program("prometheus", "promtool")
    return bundled if bundled.exists() else debian_program("promtool", "promtool")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


def eventually(probe, seconds=60, pause=0.1):
    """Calls `probe` until it gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = probe()
        except OSError as error:
            result, last = None, error
        else:
            last = result
        if result:
            return result
        assert time.monotonic() < deadline, f"gave up after {seconds} s with {last!r}"
        time.sleep(pause)


def assert_settles(probe, expected, seconds=60):
    """For an exporter's values: on a busy machine it serves a costly collector's last result."""
    deadline = time.monotonic() + seconds
    while (found := probe()) != expected and time.monotonic() < deadline:
        time.sleep(0.1)
    assert found == expected


def write_tree(root, files):
    """Makes files from a dictionary of paths. A value of the form '-> target' makes a link."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if str(content).startswith("-> "):
            path.symlink_to(content[3:])
        else:
            path.write_text(f"{content}\n")
