"""Builds Linux 6.1's RDMA modules with other structures than the kernel's own, as OFED's have."""

import gzip
import hashlib
import lzma
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

from tools import REPOSITORY

SERIES = "6.1"
# In the order of loading.
MODULES = {"ib_core": "core", "ib_uverbs": "core", "ib_cm": "core", "iw_cm": "core",
           "rdma_cm": "core", "rdma_ucm": "core", "rdma_rxe": "sw/rxe"}
# Each gets another amount, so that one wrong offset cannot make up for another.
PADDED = ["ib_ucontext", "ib_uobject", "rdma_restrack_entry", "ib_pd", "ib_mr", "ib_qp", "ib_cq",
          "ib_ah"]
PEER_SWITCH = "/sys/module/rdma_rxe/parameters/pin_as_peer"

PINNING = "struct ib_device *device, unsigned long addr, size_t size, int access"
PEER = f"struct ib_umem *ib_umem_get_peer({PINNING}, unsigned long peer_mem_flags)"


def in_shell(script):
    return subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", f'source "$0"; {script}',
         REPOSITORY / "tests/vm/kernel.sh"], text=True).strip()


def edit(file, pattern, replacement):
    text, count = re.subn(pattern, replacement, file.read_text(), flags=re.MULTILINE)
    assert count == 1, f"{file} has {pattern} {count} times"
    file.write_text(text)


def change_structures(tree):
    verbs = tree / "include/rdma/ib_verbs.h"
    edit(verbs, r"^\tint \(\*post_send\)", r"\tvoid (*added_operations[9])(void);\n\g<0>")
    for words, name in enumerate(PADDED, 1):
        header = verbs.with_name("restrack.h") if "restrack" in name else verbs
        edit(header, rf"^struct {name} \{{$", rf"\g<0>\n\tu64 added_padding[{words}];")


def add_peer_memory(tree):
    """As in Ubuntu's kernels, ib_umem_get_peer pins without passing through ib_umem_get."""
    umem = tree / "drivers/infiniband/core/umem.c"
    body = "{ return pin_for_either(device, addr, size, access); }"
    edit(umem, r"^struct ib_umem \*ib_umem_get\(",
         "static noinline struct ib_umem *pin_for_either(")
    edit(umem, r"^EXPORT_SYMBOL\(ib_umem_get\);",
         rf"struct ib_umem *ib_umem_get({PINNING}) {body}\n\g<0>\n"
         rf"{PEER} {body}\nEXPORT_SYMBOL(ib_umem_get_peer);")
    caller = tree / "drivers/infiniband/sw/rxe/rxe_mr.c"
    edit(caller, r"\bib_umem_get\((.*)\);", r"pin_as_peer ? ib_umem_get_peer(\1, 0) : \g<0>")
    edit(caller, r'^#include "rxe_loc.h"',
         rf"\g<0>\n{PEER};\nstatic bool pin_as_peer;\nmodule_param(pin_as_peer, bool, 0644);")


def unpack_source(kernel, tree):
    (changelog,) = kernel.glob("image/usr/share/doc/*/changelog.Debian.gz")
    version = re.match(rb"linux \((.*?)\)", gzip.decompress(changelog.read_bytes()))[1].decode()
    in_shell(f'unpack_packages "$cache/kernels/{SERIES}/source" linux-source-{SERIES}={version}')
    parts = ["include/rdma", "drivers/infiniband/core", "drivers/infiniband/sw/rxe"]
    subprocess.run(["tar", "-C", tree, "--strip-components=1", "-xf",
                    kernel / f"source/usr/src/linux-source-{SERIES}.tar.xz",
                    *(f"linux-source-{SERIES}/{part}" for part in parts)], check=True)


def build(kernel, release, tree):
    in_shell(f'build_test_module {SERIES} "{tree}/test-module"')  # for the headers that it unpacks
    unpack_source(kernel, tree)
    change_structures(tree)
    add_peer_memory(tree)
    drivers = tree / "drivers/infiniband"
    (drivers / "Kbuild").write_text("obj-m := core/ sw/rxe/\n")
    # The changed headers must come before the kernel's. cm_trace.h names itself from two folders
    # below the top.
    compiler = f"gcc-12 -I{tree}/include -iquote {tree}/include/rdma"
    subprocess.run(["nice", "make", "-s", f"-j{os.cpu_count()}", "-C",
                    kernel / f"headers/usr/src/linux-headers-{release}", f"M={drivers}",
                    f"CC={compiler}", "CONFIG_INFINIBAND_USER_MAD=",
                    "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules"], check=True)
    packed = (kernel / f"image/boot/vmlinuz-{release}").read_bytes()
    vmlinux = tree / "vmlinux"
    vmlinux.write_bytes(lzma.LZMADecompressor().decompress(packed[packed.index(b"\xfd7zXZ\0"):]))
    for name, folder in MODULES.items():
        module = drivers / folder / f"{name}.ko"
        subprocess.run(["pahole", "-J", "--btf_gen_floats", "--btf_base", vmlinux, module],
                       check=True)
        subprocess.run(["strip", "--strip-debug", module], check=True)
        yield module


def changed_modules():
    """Gives their folder. The build takes minutes, so it is kept until this file changes."""
    cache, release = in_shell(
        f'prepare_image {SERIES}; echo "$cache"; kernel_release {SERIES}').splitlines()
    kernel = pathlib.Path(cache) / "kernels" / SERIES
    recipe = hashlib.sha256(pathlib.Path(__file__).read_bytes()).hexdigest()[:12]
    folder = kernel / f"changed-modules-{release}-{recipe}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=kernel) as tree:
            made = pathlib.Path(tree) / "made"
            made.mkdir()
            for module in build(kernel, release, pathlib.Path(tree)):
                shutil.copy(module, made)
            made.rename(folder)
    return folder
