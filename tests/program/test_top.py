"""`top` in a pseudo-terminal, and the one frame that it prints elsewhere."""

import contextlib
import fcntl
import json
import os
import re
import shlex
import signal
import socket

import pytest

from pseudo_terminal import PseudoTerminal
from tools import EXPORTER, KEPT_CAPTURE, REPOSITORY
from top_frame import tables

REPLAY = [EXPORTER, "--replay", KEPT_CAPTURE, "top", "--interval=1ms"]
UP, DOWN, RIGHT, LEFT, HOME, END, PAGE_DOWN = (
    "\x1b[" + code for code in ("A", "B", "C", "D", "1~", "4~", "6~"))


@pytest.fixture
def terminal():
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            contextlib.closing(PseudoTerminal(*arguments, **options)))


@pytest.fixture
def replayed(terminal):
    """Waits for the capture's last pass, after which only keys change the screen."""
    def start(*flags, **options):
        top = terminal([*REPLAY, *flags], **options)
        top.until_shown("REPLAY ENDED")
        # That frame has arrived whole once the title of a later one is seen.
        top.press("p")
        top.until_shown("PAUSED")
        top.press("p")
        top.until(lambda: "PAUSED" not in top.text())
        return top
    return start


@pytest.fixture
def no_exporter():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield [f"--web.listen-address=127.0.0.1:{unused.getsockname()[1]}", "--state.directory="]


@pytest.fixture
def adapter(add_device, tmp_path):
    """Gives a function that sets a file of its port in one step."""
    add_device("sample_0", {
        "ports/1/state": "4: ACTIVE", "ports/1/rate": "400 Gb/sec (4X NDR)",
        "ports/1/counters/port_rcv_data": 0, "ports/1/counters/port_xmit_data": 0,
        "ports/1/counters/symbol_error": 0})

    def set_file(name, value):
        (tmp_path / "next").write_text(f"{value}\n")
        (tmp_path / "next").replace(tmp_path / "sys/class/infiniband/sample_0/ports/1" / name)
    return set_file


def workloads(top):
    """The names on the screen, from the top down."""
    found = re.search(r"^WORKLOAD.*\n((?:(?!q quit).+\n)*)", top.text(), re.MULTILINE)
    return [line.split("  ")[0] for line in found[1].splitlines()] if found else []


def test_keys_sort_and_reverse_the_table_that_has_the_focus(replayed):
    top = replayed()
    top.until(lambda: "OBJECTS▼" in top.text() and workloads(top)[:2] == ["leaker", "job/3385"])
    top.press("r")
    top.until(lambda: "OBJECTS▲" in top.text() and workloads(top)[-2:] == ["job/3385", "leaker"])
    top.press(RIGHT)
    top.until_shown("QP▼")
    top.press(LEFT * 3)
    top.until(lambda: "WORKLOAD▲" in top.text() and workloads(top) == sorted(workloads(top)))
    top.press("\tr")
    top.until(lambda: re.search(r"PORT▼.*\nrxe1/1.*\nrxe0/1", top.text()))
    assert "WORKLOAD▲" in top.text()


def test_a_low_window_scrolls_to_either_end(replayed, replay):
    names = list(tables(replay("top").stdout)[1])
    top = replayed(lines=7)
    for keys, first in [("", 0), (DOWN, 1), (PAGE_DOWN, 4), (END + DOWN * 5 + UP, len(names) - 4),
                        (HOME + UP, 0)]:
        top.press(keys)
        top.until(lambda: workloads(top) == names[first:first + 3]
                  and f"rows {first + 1}-{first + 3}" in top.text())


def test_resize_drops_columns_and_brings_them_back(replayed):
    top = replayed("--sort=cq", COLUMNS="20", LINES="5")
    top.until(lambda: top.lines()[-1].endswith("p pause"))
    wide = top.lines()[1:]
    assert "BYTES_GROWTH" in top.text() and "hidden" not in top.text()
    top.resize(40, 16)
    top.until(lambda: top.lines()[-1].startswith("q quit") and "BYTES_GROWTH" not in top.text()
              and re.search(r"^WORKLOAD +OBJECTS +CQ▼", top.text(), re.MULTILINE))
    top.resize(1, 1)
    top.until(lambda: top.lines() == ["…"])
    top.resize(150, 30)
    top.until(lambda: top.lines()[1:] == wide)


def test_a_narrow_window_keeps_the_name_and_the_sorted_number_whole(replayed):
    top = replayed("--sort=mr", columns=24)
    top.until(lambda: re.search(r"^leaker +750$", top.text(), re.MULTILINE))
    assert re.search(r"^WORKLOAD +MR▼$", top.text(), re.MULTILINE)


@pytest.mark.parametrize("locale, wide", [("en_US.UTF-8", "漢字テスト"), ("C", r"\xe6\xbc\xa2")])
def test_a_hostile_comm_stays_text(replayed, locale, wide):
    top = replayed(columns=250, LANG=locale)
    top.until_shown(r"<svg onload=a>\x1b", wide)
    assert top.output.isascii() == (locale == "C")
    heading = next(y for y, line in enumerate(top.lines()) if line.startswith("WORKLOAD"))
    edge = top.lines()[heading].index("OBJECTS") + len("OBJECTS")
    rows = [top.screen.buffer[heading + 1 + y] for y in range(len(workloads(top)))]
    assert len(rows) > 5
    assert all(row[edge].data.isdigit() and row[edge + 1].data == " " for row in rows)


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, signal.SIGHUP])
def test_every_ending_restores_the_terminal(terminal, ending):
    top = terminal(REPLAY, TERM="xterm")
    top.until_shown("quit")
    assert top.modes() != top.first_modes and top.screen.cursor.hidden
    (top.press if isinstance(ending, str) else top.process.send_signal)(ending)
    assert top.until_ended() == 0
    assert top.is_restored()
    assert re.findall(rb"\x1b\[\?1049([hl])", top.output) == [b"h", b"l"]


@pytest.mark.parametrize("is_controlling", [True, False])
def test_it_ends_with_its_terminal(replayed, is_controlling):
    top = replayed(is_controlling=is_controlling)
    top.hang_up()
    assert top.until_ended() == 0


def test_ctrl_z_gives_the_terminal_back_until_fg(terminal):
    # Unlike bash, dash leaves the modes as a stopped job has set them.
    shell = terminal(["dash", "-i"])
    shell.press(shlex.join(map(str, REPLAY)) + "\n")
    shell.until_shown("REPLAY ENDED", "q quit")
    for columns in (40, 150):
        shell.press("\x1a")
        shell.until_shown("Stopped")
        assert shell.is_restored()
        shell.resize(columns, 20)
        shell.press("fg\n")
        shell.until(lambda: shell.lines()[-1].startswith("q quit") and "Stopped" not in shell.text()
                    and ("BYTES_GROWTH" in shell.text()) == (columns == 150))
        assert not shell.is_restored()
    shell.press("r")
    shell.until_shown("OBJECTS▲")
    shell.press("q")
    shell.until(shell.is_restored)


@pytest.mark.parametrize("no_color, colours", [(None, {"default", "green", "brown"}),
                                               ("1", {"default"})])
def test_no_color(replayed, no_color, colours):
    top = replayed(NO_COLOR=no_color)
    assert {cell.fg for row in top.screen.buffer.values() for cell in row.values()} == colours


def test_live_rates_and_pause(terminal, own_devices, no_exporter, adapter):
    top = terminal([EXPORTER, *own_devices, *no_exporter, "top", "--interval=20ms"])
    top.until(lambda: re.search(r"sample_0/1 +ACTIVE +400 Gb/s +0 B +0 B +0.0% ", top.text()))
    ticks = iter(range(1, 60000))

    def is_busy():
        tick = next(ticks)
        adapter("counters/port_rcv_data", tick << 20)
        adapter("counters/symbol_error", tick)
        return re.search(r"Gb/s +[\d.]+ .iB +0 B .* link_error", top.text())

    top.until(is_busy)
    top.press("p")
    top.until_shown("PAUSED", "p resume")
    adapter("state", "1: DOWN")
    top.press("r")
    top.until_shown("PORT▼", "ACTIVE")
    top.press("p")
    top.until(lambda: "DOWN" in top.text() and "PAUSED" not in top.text())


def test_keys_and_resize_work_while_a_scrape_is_stuck(terminal, own_devices, no_exporter, adapter):
    # Each collector that logs then blocks, as it would in a driver.
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    top = terminal([EXPORTER, *own_devices, *no_exporter, "top", "--log.level=debug",
                    "--scrape.timeout=1h"], stderr=writer)
    top.until_shown("for a scrape")
    top.press("p")
    top.until_shown("PAUSED")
    top.resize(60, 10)
    top.until(lambda: top.lines()[-1].startswith("q quit") and "Reading the host" in top.text())
    top.press("\x03")
    assert top.until_ended() == 0 and top.is_restored()
    os.close(reader)
    os.close(writer)


def test_an_unknown_device_is_reported_on_a_restored_terminal(terminal):
    top = terminal([*REPLAY, "--device=rxe9"], TERM="xterm")
    assert top.until_ended() == 2 and top.is_restored()
    assert b"--device 'rxe9': the devices are" in top.output.split(b"\x1b[?1049l")[1]


@pytest.mark.parametrize("term", ["dumb", None, "no-such-terminal"])
def test_a_terminal_without_a_cursor_gets_one_frame(terminal, term):
    top = terminal(REPLAY, TERM=term)
    assert top.until_ended() == 0
    assert b"\x1b" not in top.output and top.output.count(b"WORKLOAD") == 1


def test_one_frame_has_rates_and_no_zero_for_the_unknown(run, no_exporter, adapter):
    result = run(*no_exporter, "top", "--interval=1ms")
    row = tables(result.stdout)[0]["sample_0/1"]
    assert [row[name] for name in ("RATE", "RX/s", "ERROR/s", "RX_PKT/s", "RETX/s")] == [
        "50000000000", "0", "0", "-", "-"]
    assert result.returncode == 1 and "its objects cannot be seen" in result.stderr


def test_one_frame_agrees_with_show(replay):
    holders = json.loads(replay("show", "--json", "--job=3385").stdout)["holders"]
    rows = tables(replay("top").stdout)[1]
    assert int(rows["job/3385"]["PROCS"]) == len({holder["pid"] for holder in holders})
    for kind in holders[0]["resources"]:
        assert int(rows["job/3385"][kind.upper()]) == sum(one["resources"][kind] for one in holders)
    assert (rows["leaker"]["MR"], rows["leaker"]["GROWTH"]) == ("750", "+50")
    ports, chosen = tables(replay("top", "--device=rxe0", "--job=3385").stdout)
    assert (list(ports), list(chosen)) == (["rxe0/1"], ["job/3385"])


def test_a_leak_verdict_marks_its_workload(replay):
    result = replay("top", "--leak.window=10s", "--sort=leak",
                    capture=REPOSITORY / "tests/golden/leaks.capture")
    assert [(name, row["LEAK"]) for name, row in tables(result.stdout)[1].items()] == [
        ("job/4242", "mr"), ("broker", "qp"), ("[ib_core]", "-"), ("cache", "-"), ("pool", "-")]


@pytest.mark.parametrize("flag, words", [
    ("--sort=speed", "rx, tx, util"), ("--sort=", "expected a column"),
    ("--sort=mr:up", "asc or desc"), ("--sort=mr,qp", "one column of each table"),
    ("--interval=0", "from 1ms"), ("--json", "only for: show")])
def test_wrong_usage(replay, flag, words):
    result = replay("top", flag)
    assert (result.returncode, result.stdout) == (2, "") and words in result.stderr
