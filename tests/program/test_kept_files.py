"""Files that stay open between scrapes never give a stale value."""

import os
import pathlib
import shutil

import pytest

from exposition import scrape


def device(errors, board):
    return {"board_id": board, "ports/1/state": "4: ACTIVE",
            "ports/1/counters/symbol_error": errors}


def seen(server):
    metrics = scrape(server.port)
    boards = metrics.sum_by("rdma_device_info", "device", "board_id")
    errors = metrics.sum_by("rdma_port_stat_total", "device")
    return {name: (errors.get(name), board) for name, board in boards}


def open_files(server):
    targets = []
    for link in pathlib.Path(f"/proc/{server.pid}/fd").iterdir():
        try:
            targets.append(os.readlink(link))
        except FileNotFoundError:
            continue  # the connection of the last scrape
    return [target for target in targets if "/class/infiniband/" in target]


@pytest.fixture
def devices(tmp_path):
    return tmp_path / "sys/class/infiniband"


@pytest.fixture
def server(add_device, serve):
    add_device("sample_a", device(1, "A"))
    add_device("sample_b", device(2, "B"))
    started = serve()
    for _ in range(3):
        assert seen(started) == {"sample_a": (1, "A"), "sample_b": (2, "B")}
    assert len(open_files(started)) == 4
    return started


def test_file_that_changes_is_replaced_or_goes(server, devices):
    file = devices / "sample_a/ports/1/counters/symbol_error"
    file.write_text("3\n")
    assert seen(server)["sample_a"] == (3, "A")
    file.unlink()
    file.write_text("4\n")
    assert seen(server)["sample_a"] == (4, "A")
    file.unlink()
    assert seen(server)["sample_a"] == (None, "A")


def test_devices_that_swap_their_names(server, devices):
    for old, new in [("a", "c"), ("b", "a"), ("c", "b")]:
        (devices / f"sample_{old}").rename(devices / f"sample_{new}")
    assert seen(server) == {"sample_a": (2, "B"), "sample_b": (1, "A")}
    assert len(open_files(server)) == 4


def test_device_that_is_made_anew_or_removed(server, devices, add_device, tmp_path):
    (devices / "sample_a").rename(tmp_path / "old")
    add_device("sample_a", device(5, "C"))
    shutil.rmtree(devices / "sample_b")
    assert seen(server) == {"sample_a": (5, "C")}
    assert all("/sample_a/" in target for target in open_files(server))
