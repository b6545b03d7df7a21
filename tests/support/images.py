"""Builds the Dockerfile with buildah, on a base that is bootstrapped here."""

import contextlib
import json
import pathlib
import re
import subprocess
import tempfile

from roots import clean_root
from tools import REPOSITORY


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


@contextlib.contextmanager
def built_image(folder, *options, architecture="amd64"):
    store = Images(folder)
    try:
        with clean_root("bookworm", architecture) as root:
            base = store.buildah("from", "scratch")
            store.buildah("add", base, root.path, "/")
            store.buildah("config", f"--arch={architecture}", base)
            store.buildah("commit", "--rm", base, "debian:12-slim")
        store.buildah("bud", "--pull-never", "--isolation=chroot", "--format=docker", "--tag=ours",
                      f"--platform=linux/{architecture}", *options, REPOSITORY)
        yield store
    finally:
        store.buildah("rm", "--all")
        store.buildah("rmi", "--all")
