"""Clean Debian systems in folders; see scripts/lib/roots.sh."""

import contextlib
import os
import pathlib
import subprocess
import tempfile

from tools import REPOSITORY


def helper(*words):
    return ["bash", "-euo", "pipefail", "-c", 'source "$0" && "$@"',
            REPOSITORY / "scripts/lib/roots.sh", *words]


class Root:
    def __init__(self, path):
        self.path = path

    def command(self, script):
        return helper("in_root", self.path, "bash", "-euo", "pipefail", "-c", script)

    def run(self, script):
        return subprocess.check_output(self.command(script), text=True, stdin=subprocess.DEVNULL)

    def install(self, packages):
        self.run(f"apt-get update -qq && apt-get install -y --no-install-recommends {packages}")

    def add_checkout(self):
        subprocess.run(helper("copy_checkout", self.path / "source"), check=True)


@contextlib.contextmanager
def clean_root(suite, architecture="amd64"):
    assert os.geteuid() == 0, "these tests need root"
    with tempfile.TemporaryDirectory() as folder:
        root = Root(pathlib.Path(folder) / "root")
        foreign = "" if architecture == "amd64" else architecture
        subprocess.run(helper("copy_clean_root", suite, root.path, foreign), check=True)
        yield root
