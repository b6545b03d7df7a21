"""The whole output of each command on recorded captures. `scripts/test --update-golden` rewrites
the expected files; review their diff before committing it."""

import gzip
import os
import re
import subprocess

import pytest

from exposition import OPENMETRICS, fetch
from tools import EXPORTER, REPOSITORY

GOLDEN = REPOSITORY / "tests/golden"
CAPTURES = {"linux-6.12": REPOSITORY / "tests/data/v1-linux-6.12.capture",
            "storage": GOLDEN / "storage.capture"}
CEILINGS = "--ceiling mr=800 --ceiling rxe1:mr_bytes=4MiB"


def as_text_and_json(*commands):
    return [command + json for command in commands for json in ("", " --json")]


GROUPS = {
    "print": ["print"],
    "print-capped": [f"print --owners.max 1 {CEILINGS}"],
    "print-one-table": ["print --collector.disable-defaults --collector.mr"],
    "show": as_text_and_json("show", f"show --top 2 {CEILINGS}", "show --job 3385",
                             "show --pod ml/train-0", "show --watch --interval 1ms"),
    "show-objects": as_text_and_json(*(f"show {kind}" for kind in "pd cq qp cm_id srq ctx".split()),
                                     "show mr --comm threads,unknown,nvme_rdma"),
    "show-counters": as_text_and_json("show counters"),
    "check": as_text_and_json("check", f"check {CEILINGS}", "check --job 3385", "check --job 1",
                              "check --pod train-0", "check --expect-devices 4 --expect-active"),
    "show-findings": as_text_and_json(f"show findings {CEILINGS}", "show findings --job 3385"),
    "doctor": as_text_and_json("doctor"),
}


def compare(name, actual):
    actual = re.sub(r'(version|revision)="[^"]*",', "", actual)
    actual = re.sub(r"exporter \d+\.\d+\.\d+", "exporter VERSION", actual)
    file = GOLDEN / "expected" / name
    if os.environ.get("RDMA_UPDATE_GOLDEN"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(actual)
    assert actual == file.read_text()


def transcript(capture, command):
    result = subprocess.run([EXPORTER, "--replay", capture, *command.split()],
                            capture_output=True, text=True, timeout=60)
    # Log lines have times, and their order depends on the workers.
    errors = [line for line in result.stderr.splitlines(True) if not line.startswith("time=")]
    # One JSON object on a line keeps a diff readable.
    output = result.stdout.replace('},{"', '},\n{"') if "--json" in command else result.stdout
    output += "".join("! " + line for line in errors)
    return f"$ {command}\n{output}exit {result.returncode}\n\n"


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("capture", CAPTURES)
def test_commands(capture, group):
    compare(f"{capture}/{group}.txt",
            "".join(transcript(CAPTURES[capture], command) for command in GROUPS[group]))


@pytest.mark.parametrize("capture", CAPTURES)
def test_page_and_openmetrics(serve, capture):
    """The server is still in the capture's first pass."""
    port = serve("--replay", CAPTURES[capture], *CEILINGS.split()).port
    page = fetch(port, "/").body.decode()
    compare(f"{capture}/page.html", re.sub("(<(tr|section|div)[ >])", r"\n\1", page))
    compare(f"{capture}/openmetrics.txt", fetch(port, "/metrics", OPENMETRICS).body.decode())


def test_leaks():
    commands = as_text_and_json("show leaks", "show leaks --job 4242", "show leaks --top 1",
                                "show findings", "check", "check --job 1",
                                "check --expect-devices 1")
    commands = [f"{command} --leak.window 10s" for command in commands + ["print"]]
    compare("leaks.txt", "".join(transcript(GOLDEN / "leaks.capture", command)
                                 for command in commands + ["show leaks"]))


@pytest.mark.parametrize("capture", ["trace", "trace-symbols"])
def test_tracing(capture):
    commands = as_text_and_json("show leaks", "show failures", "show failures --job 4243")
    compare(f"{capture}.txt",
            "".join(transcript(GOLDEN / f"{capture}.capture", f"{command} --leak.window 5s")
                    for command in commands + ["doctor", "print"]))


def test_a_capture_keeps_symbols_and_paths_only_when_asked(tmp_path):
    def content(*flags):
        subprocess.run([EXPORTER, "capture", "--replay", GOLDEN / "trace-symbols.capture",
                        tmp_path / "copy", *flags], check=True)
        return gzip.decompress((tmp_path / "copy").read_bytes())

    names = [b"handle_timeout", b"leaky_server.cpp", b"rdma-leaky-plugin.so"]
    for flags, kept in [((), []), (("--symbols",), names)]:
        text = content(*flags)
        assert [name for name in names if name in text] == kept
