"""Filters give no all-clear where they are blind, also through a running exporter."""

import subprocess

import pytest

from tools import EXPORTER, REPOSITORY

CAPTURE = REPOSITORY / "tests/golden/storage.capture"


@pytest.fixture(params=["own reading", "exporter"])
def ask(request, serve):
    source = f"--replay={CAPTURE}"
    if request.param == "exporter":
        source = f"--web.listen-address=127.0.0.1:{serve('--replay', CAPTURE).port}"
    return lambda *arguments: subprocess.run([EXPORTER, source, *arguments], capture_output=True,
                                             text=True, timeout=60)


@pytest.mark.parametrize("command", ["explain", "show connections", "show findings"])
def test_a_mistyped_device_is_refused(ask, command):
    result = ask(*command.split(), "--device", "rxeO")
    assert result.returncode == 2 and not result.stdout
    assert "--device 'rxeO': the devices are" in result.stderr and "rxe0" in result.stderr


@pytest.mark.parametrize("command", ["explain", "show connections"])
def test_another_devices_fault_does_not_matter_and_a_replay_is_named(ask, command):
    result = ask(*command.split(), "--device", "rxe0")
    assert result.returncode == 0 and "not the present state" in result.stderr


def test_connections_of_an_unknown_owner_may_be_the_jobs(ask):
    result = ask("show", "connections", "--device", "rxe0", "--job", "99")
    assert result.returncode == 1 and not result.stdout
    assert "[unknown] may be one of the chosen processes" in result.stderr


@pytest.mark.parametrize("command", ["explain", "show connections", "show findings"])
def test_an_excluded_device_gets_no_all_clear(ask, command):
    result = ask(*command.split(), "--device", "rxe0", "--device.exclude", "rxe0")
    assert result.returncode == 2 and not result.stdout
