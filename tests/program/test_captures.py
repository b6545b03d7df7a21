"""Writing captures, and reading good and bad ones."""

import gzip
import json
import resource
import signal
import subprocess

import pytest

from exposition import Metrics, scrape
from large_captures import noise, short_calls, write_filled
from tools import EXPORTER, KEPT_CAPTURE, REPOSITORY, eventually

PLAIN = gzip.decompress(KEPT_CAPTURE.read_bytes())
PACKED = KEPT_CAPTURE.read_bytes()
LINES = PLAIN.splitlines(keepends=True)


def records(file):
    return [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]


def test_every_format_version_is_kept_and_opens(run, replay, tmp_path):
    assert run("capture", tmp_path / "new").returncode == 0
    kept = list((REPOSITORY / "tests/data").glob("*.capture"))
    newest = records(tmp_path / "new")[0]["version"]
    assert {records(file)[0]["version"] for file in kept} == set(range(1, newest + 1))
    for file in kept:
        metrics = Metrics(replay("print", capture=file).stdout)
        assert metrics.failed() == set()
        assert metrics.held(comm="leaker")["mr"] == 750


@pytest.mark.parametrize("command, status", [
    ("show", 0), ("show mr", 0), ("check", 0), ("doctor", 0),
    ("check --job 3385", 1), ("check --job 1", 3)])
def test_replay_is_marked(replay, command, status):
    result = replay(*command.split())
    assert result.returncode == status and "Replay of a capture made at 20" in result.stderr
    assert json.loads(replay(*command.split(), "--json").stdout)["source"] == "replay"


@pytest.mark.parametrize("content", [PLAIN, PLAIN.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + PLAIN,
                                     PLAIN.rstrip(), PLAIN + b"\n\n"], ids=range(5))
def test_unpacked_capture_opens_as_an_editor_saves_it(replay, tmp_path, content):
    (tmp_path / "plain").write_bytes(content)
    assert replay("print", capture=tmp_path / "plain").stdout == replay("print").stdout != ""


def test_capture_of_several_gzip_members_opens(replay, tmp_path):
    pieces = [PLAIN[:7], b"", PLAIN[7:50000], PLAIN[50000:]]
    (tmp_path / "members").write_bytes(b"".join(map(gzip.compress, pieces)))
    assert replay("print", capture=tmp_path / "members").stdout == replay("print").stdout != ""


def test_capture_of_a_replay_keeps_its_passes_and_its_choice_of_devices(replay, tmp_path):
    assert replay("capture", tmp_path / "copy", "--device.exclude", "rxe0").returncode == 0
    assert (replay("print", capture=tmp_path / "copy").stdout ==
            replay("print", "--device.exclude", "rxe0").stdout != "")


def test_server_plays_the_passes_in_time(serve, tmp_path):
    _, second = (line for line in LINES if line.startswith(b'{"pass"'))
    (tmp_path / "quick").write_bytes(PLAIN.replace(second, b'{"pass":300}\n'))
    slow, quick = serve("--replay", KEPT_CAPTURE), serve("--replay", tmp_path / "quick")
    eventually(lambda: scrape(quick.port).held(comm="leaker").get("mr") == 750)
    for server, mrs in [(slow, 700), (quick, 750)] * 2:
        metrics = scrape(server.port)
        assert metrics.held(comm="leaker")["mr"] == mrs and metrics.failed() == set()
        assert metrics.labels("rdma_exporter_info")["source"] == "replay"


BAD = {
    "empty": (b"", "not a capture"),
    "metrics": (b"# HELP up\nup 1\n", "not a capture"),
    "other JSON": (b'{"format": 5}\n', "not a capture"),
    "cut": (PACKED[:-100], "cut short"),
    "cut unpacked": (PLAIN[:-100], "cut short"),
    "flipped": (PACKED[:999] + bytes([PACKED[999] ^ 1]) + PACKED[1000:], "damaged"),
    "twice": (PACKED + PACKED, "damaged"),
    "line lost": (b"".join(LINES[:4] + LINES[5:]), "lines are missing"),
    "newer": (PLAIN.replace(b'"version":1', b'"version":99'), "version 99"),
    "byte order": (PLAIN.replace(b'"little"', b'"big"'), "byte order"),
    "bad hex": (PLAIN.replace(b'"about":"10', b'"about":"zz', 1), "line 3"),
    "wrong type": (PLAIN.replace(b'{"pass":0}', b'{"pass":"\\u001b"}'), "line 2"),
    "deep": (LINES[0] + b"[" * 1000000 + b"\n" + LINES[-1], "line 2"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_capture_is_one_line(replay, tmp_path, name):
    content, named = BAD[name]
    (tmp_path / "bad").write_bytes(content)
    for command in ([], ["check"]):
        result = replay(*command, "--web.listen-address=127.0.0.1:0", capture=tmp_path / "bad")
        assert (result.returncode, result.stdout) == (1, "")
        (line,) = result.stderr.splitlines()
        assert named in line


def test_oversized_capture_is_refused_in_bounded_memory(replay, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    with gzip.open(tmp_path / "bomb", "wb", compresslevel=1) as bomb:
        bomb.writelines([LINES[0]] + [b" " * (1 << 20)] * 257)
    for file, named in [(tmp_path / "bomb", "at most 256 MiB"), ("/dev/zero", "larger than"),
                        (tmp_path, "Is a directory"), (tmp_path / "none", "No such file")]:
        result = replay("show", capture=file, preexec_fn=limit_memory)
        assert result.returncode == 1 and named in result.stderr, result.stderr


def limited(**mebibytes):
    def set_limits():
        for name, limit in mebibytes.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit << 20, limit << 20))
    return set_limits


def test_replay_needs_less_memory_than_its_capture_has_text(replay, tmp_path):
    write_filled(tmp_path / "large", short_calls, 4_000_000, 24 << 20)
    result = replay("print", capture=tmp_path / "large", preexec_fn=limited(DATA=20, STACK=1))
    assert result.stdout == replay("print").stdout != "", result.stderr


def test_replay_without_enough_memory_says_so(replay, tmp_path):
    write_filled(tmp_path / "large", noise, 4_000_000, 8 << 20)
    result = replay("print", capture=tmp_path / "large", preexec_fn=limited(DATA=6))
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert "out of memory; raise the limit" in line


def test_replay_that_can_start_no_thread_does_not_hang(replay, tmp_path):
    no_room_for_a_stack = limited(AS=512, STACK=1024)
    assert replay("print", preexec_fn=no_room_for_a_stack).stdout == replay("print").stdout != ""
    result = replay("capture", tmp_path / "copy", preexec_fn=no_room_for_a_stack)
    assert result.returncode == 1 and "cannot start a thread" in result.stderr


def test_capture_is_private_and_replaces_a_file_whole_or_not_at_all(run, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    file = tmp_path / "out" / "host.capture"
    assert run("capture", file, "--count", "1000").returncode == 1, "refused before any pass"
    file.parent.mkdir()
    file.write_text("old")
    assert run("capture", file, preexec_fn=limit_file_size).returncode == 1
    assert file.read_text() == "old"
    assert run("capture", file, "--count", "3", "--interval", "5ms", umask=0).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    assert sum("pass" in record for record in records(file)) == 3
    assert list(file.parent.iterdir()) == [file]


def test_interrupted_capture_keeps_its_passes(own_devices, replay, tmp_path):
    process = subprocess.Popen([EXPORTER, *own_devices, "capture", tmp_path / "c", "--count", "9"])
    eventually(lambda: "Threads:\t1\n" not in open(f"/proc/{process.pid}/status").read())
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert replay("print", capture=tmp_path / "c").returncode == 0
