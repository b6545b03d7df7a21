"""What is in dist/, as far as it can be judged without booting a system."""

import hashlib
import json
import pathlib
import re
import shutil
import subprocess

import pytest

from dist import DIST, MACHINES, NAME, VERSION, archive, ask_release_scripts, deb, rpm, unpacked
from images import built_image
from roots import clean_root
from tools import KEPT_CAPTURE, REPOSITORY

each_architecture = pytest.mark.parametrize("architecture", MACHINES)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, cwd=REPOSITORY).stdout


def test_every_file_has_its_checksum():
    listed = dict(line.split()[::-1] for line in (DIST / "SHA256SUMS").read_text().splitlines())
    assert listed == {file.name: hashlib.sha256(file.read_bytes()).hexdigest()
                      for file in DIST.iterdir() if file.name != "SHA256SUMS"}


def test_the_sbom_and_the_notices_cover_what_is_linked():
    components = json.loads((DIST / f"{NAME}-{VERSION}.cdx.json").read_text())["components"]
    versions = {component["name"]: component["version"] for component in components}
    notices = (DIST / "THIRD-PARTY-NOTICES.txt").read_text()
    texts = dict(re.findall(r"^======== (\S+) .*?========\n(.*?)(?=^======== \S+ |\Z)", notices,
                            re.MULTILINE | re.DOTALL))
    assert set(texts) == set(versions) - {"gcc-runtime"}
    assert all(len(text) > 500 for text in texts.values())
    assert all("LESSER GENERAL PUBLIC LICENSE" in texts[name] for name in ("libmnl", "elfutils"))
    program = (REPOSITORY / "build-dist/amd64" / NAME).read_bytes()
    assert f"\0{versions['openssl']}\0".encode() in program


@each_architecture
def test_the_three_kinds_hold_the_same_files(architecture, tmp_path):
    def files_in(folder):
        return {str(file.relative_to(folder)): file.read_bytes()
                for file in folder.rglob("*") if file.is_file()}

    subprocess.run(["dpkg-deb", "-x", deb(architecture), tmp_path / "deb"], check=True)
    subprocess.run(f"rpm2cpio {rpm(architecture)} | cpio -idD {tmp_path}/rpm", shell=True,
                   check=True)
    files = files_in(tmp_path / "rpm/usr")
    assert files.items() <= files_in(tmp_path / "deb/usr").items()
    assert files.items() <= files_in(unpacked(archive(architecture), tmp_path)).items()
    assert set(files) > {
        f"bin/{NAME}", f"lib/systemd/system/{NAME}.service", f"share/man/man1/{NAME}.1.gz",
        f"share/bash-completion/completions/{NAME}", f"share/{NAME}/prometheus/leaks.rules.yml",
        f"share/{NAME}/grafana/rdma-fleet.json", f"share/doc/{NAME}/THIRD-PARTY-NOTICES.txt"}


@each_architecture
def test_the_linters_object_only_to_what_the_owner_must_choose(architecture):
    def errors(report):
        return set(re.findall(r"E: (?:\S+: )?(\S+)", report))

    assert errors(output_of("lintian", "--allow-root", deb(architecture))) == {
        "bogus-mail-host", "bogus-mail-host-in-debian-changelog", "root-in-contact"}
    assert errors(output_of("rpmlint", rpm(architecture))) == {"no-signature"}


def test_the_program_can_be_linked_with_another_libmnl(tmp_path):
    kit = unpacked(archive("amd64", "relink"), tmp_path)
    assert {file.name.split("_")[0] for file in (kit / "sources").glob("*.tar.*")} == {
        "elfutils", "libiberty", "libmnl", "libxcrypt"}
    subprocess.run("tar -xf sources/libmnl_* && cd libmnl-* && "
                   "sed -i 's/return NULL;/{ errno = EDOM; return NULL; }/; "
                   "s/socket(AF_NETLINK/socket(-1/' src/socket.c && "
                   "./configure -q --enable-static && make -s -C src && "
                   "cp src/.libs/libmnl.a ../lib && ../relink", shell=True, check=True, cwd=kit)
    assert "Numerical argument out of domain" in output_of(kit / NAME, "doctor")


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_it_installs_and_runs_in_a_clean_debian(suite):
    with clean_root(suite) as root:
        shutil.copy(deb("amd64"), root.path / "package.deb")
        shutil.copy(KEPT_CAPTURE, root.path / "capture")
        root.install("/package.deb")
        assert "rdma_process_resources{" in root.run(f"{NAME} print --replay /capture")
        assert f'version="{VERSION}"' in root.run(f"{NAME} print")


@each_architecture
def test_the_image(architecture, tmp_path):
    with built_image(tmp_path, "--build-arg=RELEASED=1", architecture=architecture) as images:
        container = images.buildah("from", "--pull-never", "ours")
        facts = images.buildah("run", "--isolation=chroot", container, "--", "sh", "-c",
                               f"uname -m; {NAME} --version; ls /etc/libibverbs.d")
    assert facts.startswith(f"{MACHINES[architecture]}\n{NAME} {VERSION}") and "mlx5" in facts


@each_architecture
def test_a_fresh_clone_in_a_clean_debian_gives_the_same_bytes(architecture):
    with clean_root("bookworm") as root:
        subprocess.run(["git", "clone", "-q", REPOSITORY, root.path / "source"], check=True)
        root.add_checkout()
        shutil.copy(shutil.which("micromamba"), root.path / "usr/local/bin")
        root.install("ca-certificates")
        # A site's own certificate authority may stand before conda-forge.
        shutil.copy("/etc/ssl/certs/ca-certificates.crt", root.path / "etc/ssl/certs")
        root.run(f"/source/scripts/release {architecture}")
        for file in (archive(architecture), deb(architecture), rpm(architecture)):
            assert (root.path / "source/dist" / file.name).read_bytes() == file.read_bytes(), file


def test_the_hosted_workflow():
    tools = ask_release_scripts('install_from_conda "$cache/tools/actionlint" actionlint=1.7; '
                                'echo "$cache/tools/actionlint/bin"')
    subprocess.run([pathlib.Path(tools) / "actionlint", REPOSITORY / ".github/workflows/ci.yml"],
                   check=True)
