"""Findings as users meet them: their flags, their history, and what a command cannot judge."""

import json
import shutil

import pytest

from exposition import Metrics, fetch
from tools import KEPT_CAPTURE

NEARLY_FULL = ("--ceiling", "rxe0:mr=240")  # 85%


def found(result):
    return {one["finding"] for one in json.loads(result.stdout)["findings"]}


@pytest.mark.parametrize("flags, is_found", [
    ((), True), (("--finding.threshold", "device_near_limit=84%"), True),
    (("--finding.threshold", "device_near_limit=0.9"), False),
    (("--finding.threshold", "port_paused=5 Device-Near-Limit = 90%"), False),
    (("--finding.disable", "port_slow; RdmaDeviceNearLimit"), False)])
def test_flags_as_people_type_them(replay, flags, is_found):
    result = replay("show", "findings", "--json", *NEARLY_FULL, *flags)
    assert ("device_near_limit" in found(result)) == is_found


@pytest.mark.parametrize("flag, value, words", [
    ("disable", "port_dwon", "port_down, port_flapping"),
    ("threshold", "port_down=3", "with a threshold; those are"),
    ("threshold", "port_paused", "KIND=VALUE"), ("threshold", "port_paused=-1", "above 0"),
    ("threshold", "device_near_limit=120%", "120%"), ("threshold", "call_failed=soon", "soon")])
def test_bad_flags_are_refused(run, flag, value, words):
    result = run(f"--finding.{flag}", value, "print")
    assert result.returncode == 2 and words in result.stderr


def test_the_cap_says_what_it_drops(replay):
    assert found(replay("show", "findings", "--json", "--limit.findings=1", *NEARLY_FULL)) == {
        "device_near_limit", "findings_dropped"}


def test_the_route_and_the_metrics_agree(serve):
    port = serve("--replay", KEPT_CAPTURE, *NEARLY_FULL).port
    served = json.loads(fetch(port, "/findings.json").body)["findings"]
    series = Metrics(fetch(port).body.decode()).sum_by("rdma_finding", "finding")
    assert {one["finding"] for one in served} == set(series) > {"device_near_limit"}


def state_with_an_active_port(serve, add_device, tmp_path, *flags):
    """Gives the flags with which a command reads it."""
    state = ("--state.directory", tmp_path / "state")
    add_device("sample_0", {"ports/1/state": "4: ACTIVE"})
    server = serve(*state, *flags)
    fetch(server.port)
    server.terminate()
    server.wait(30)
    return (*state, f"--web.listen-address=127.0.0.1:{server.port}")


def test_a_port_that_fell_while_the_exporter_was_stopped(serve, run, add_device, tmp_path):
    *state, nowhere = state_with_an_active_port(serve, add_device, tmp_path)
    add_device("sample_0", {"ports/1/state": "1: DOWN"})
    failure = "FAILED: Port 1 of sample_0 is no longer active. (port_down)\n"
    assert failure in run("check", nowhere, *state).stdout
    without_history = run("check", nowhere).stdout
    assert failure not in without_history and "were not judged" in without_history
    result = run("check", f"--web.listen-address=127.0.0.1:{serve(*state).port}")
    assert result.returncode == 1 and failure in result.stdout


def test_a_check_from_the_state_follows_the_servers_flags(serve, run, add_device, tmp_path):
    state = state_with_an_active_port(serve, add_device, tmp_path, "--finding.disable=port_down")
    add_device("sample_0", {"ports/1/state": "1: DOWN"})
    assert "port_down" not in run("check", *state).stdout


def test_a_lost_device_can_be_excluded(serve, run, add_device, tmp_path):
    state = state_with_an_active_port(serve, add_device, tmp_path)
    shutil.rmtree(tmp_path / "sys/class/infiniband/sample_0")
    assert "device_missing" in run("check", *state).stdout
    assert "device_missing" not in run("check", *state, "--device.exclude=sample_0").stdout


def test_a_damaged_history_is_named(serve, run, add_device, tmp_path):
    state = state_with_an_active_port(serve, add_device, tmp_path)
    file = tmp_path / "state/rdma-resource-exporter.history"
    file.write_bytes(file.read_bytes()[:-3])
    assert "the saved state has no history of findings" in run("check", *state).stdout
    server = serve(*state[:2])
    assert "history of findings is damaged" in server.stderr.readline() + server.stderr.readline()


def test_a_check_that_lacks_the_password_says_that_leaks_were_not_judged(serve, run, tmp_path):
    hashed = "$2b$04$" + "a" * 53
    (tmp_path / "web.yml").write_text(f"basic_auth_users:\n  admin: {hashed}\n")
    server = serve("--web.config.file", tmp_path / "web.yml")
    text = run("check", f"--web.listen-address=127.0.0.1:{server.port}").stdout
    (line,) = [line for line in text.splitlines() if "were not judged" in line]
    assert line.startswith("NOTE: Leaks") and "password" in line


def test_help_begins_with_the_commands_and_examples(run):
    start = run("--help").stdout.splitlines()[:30]
    assert {"check", "doctor", "show"} <= {line.split()[0] for line in start if line.strip()}
    assert any("Example" in line for line in start)
    assert not any("--collector." in line for line in start)
