"""The state directory, and where `show leaks` finds its history."""

import http.server
import json
import os
import threading
import time

import pytest

from exposition import fetch
from tools import REPOSITORY, eventually, free_ports

LEAKS = ["--replay", REPOSITORY / "tests/golden/leaks.capture", "--leak.window", "10s"]

FILE = "rdma-resource-exporter.state"


@pytest.fixture
def nobody_listens():
    return ["--web.listen-address", f"127.0.0.1:{free_ports(1)[0]}"]


def stop(server):
    server.terminate()
    return server.stderr.read()


def test_state_is_made_for_all_to_read_and_then_restored(serve, tmp_path):
    directory = tmp_path / "not/yet"
    umask = os.umask(0o077)
    first = serve("--state.directory", directory)
    os.umask(umask)
    eventually((directory / FILE).exists)
    assert "state" not in stop(first)
    assert {file.name: file.stat().st_mode & 0o777 for file in directory.iterdir()} == {
        FILE: 0o644, "rdma-resource-exporter.lock": 0o600}
    assert 'msg="state restored"' in serve("--state.directory", directory).stderr.readline()


def test_systemds_directory_is_the_default(run, tmp_path):
    environment = {"RUNTIME_DIRECTORY": f"{tmp_path}/first:{tmp_path}/second"}
    assert run("print", "--state.directory=", env=environment).returncode == 0
    assert run("print", *LEAKS, env=environment).returncode == 0
    assert not (tmp_path / "first").exists()
    assert run("print", env=environment).returncode == 0
    assert [file.parent.name for file in tmp_path.glob(f"*/{FILE}")] == ["first"]


@pytest.mark.parametrize("trouble", ["a pipe", "damaged", "below a file"])
def test_unusable_state_costs_one_line(serve, tmp_path, trouble):
    if trouble == "a pipe":
        os.mkfifo(tmp_path / FILE)
    else:
        (tmp_path / FILE).write_text("rdma-resource-exporter state 1\nnot gzip")
    directory = tmp_path / FILE / "below" if trouble == "below a file" else tmp_path
    server = serve("--state.directory", directory)
    assert fetch(server.port).status == 200
    (warning,) = [line for line in stop(server).splitlines() if "level=warn" in line]
    assert str(directory / FILE) in warning


def test_show_leaks_says_what_to_do_without_history(run, nobody_listens, tmp_path):
    result = run("show", "leaks", *nobody_listens, "--state.directory", tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    for words in ("no exporter listens at", f"{tmp_path}/{FILE}", "Start the exporter", "--watch"):
        assert words in result.stderr
    watched = run("show", "leaks", *nobody_listens, "--state.directory", tmp_path, "--watch",
                  "--count=2", "--interval=1ms", "--json")
    assert [json.loads(line)["leaks"] for line in watched.stdout.splitlines()] == [[], []]


def test_show_leaks_takes_the_window_of_the_exporter_or_its_state(
        serve, run, nobody_listens, tmp_path):
    server = serve("--state.directory", tmp_path, "--leak.window", "7m")
    eventually((tmp_path / FILE).exists)
    for flags in (["--web.listen-address", f":{server.port}", "--state.directory="],
                  [*nobody_listens, "--state.directory", tmp_path]):
        assert json.loads(run("show", "leaks", "--json", *flags).stdout)["window_seconds"] == 420
    served = fetch(server.port, "/leaks.json")
    assert served.headers["Content-Type"] == "application/json"
    assert json.loads(served.body)["leaks"] == []


def test_a_state_older_than_the_window_is_no_proof(run, nobody_listens, tmp_path):
    assert run("print", "--state.directory", tmp_path, "--leak.window", "1s").returncode == 0
    time.sleep(1.1)
    result = run("show", "leaks", *nobody_listens, "--state.directory", tmp_path)
    assert result.returncode == 1 and "a leak since then can be missing" in result.stderr


@pytest.mark.parametrize("status, cause", [(200, "not a list of leaks"), (401, "needs a password"),
                                           (404, "answers 404")])
def test_show_leaks_names_what_is_wrong_with_a_server(run, status, cause):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(b"<html>")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        result = run("show", "leaks", "--web.listen-address", f":{server.server_port}",
                     "--state.directory=")
    assert result.returncode == 1 and cause in result.stderr
