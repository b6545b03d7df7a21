"""Flags, exit statuses and `print`."""

import os
import re
import resource
import signal
import socket
import subprocess

import pytest

from exposition import Metrics
from rules import RULE_FILES
from tools import BUILD, REPOSITORY

COMPLETION = "deploy/completion/rdma-resource-exporter.bash"


@pytest.mark.parametrize("arguments, named", [
    (["--nonsense"], "--nonsense"),
    (["prnit"], "prnit"),
    (["--device.exclude", "mlx5_(\n"], "not a regular expression"),
    (["--owners.max", "0"], "--owners.max"),
    (["--owners.max"], "--owners.max"),
    (["--ceiling", "qp=lots"], "--ceiling"),
    (["--ceiling", "rxe*:mr=5"], "'rxe*' is not the name of one device"),
    (["--scrape.max-age", "1M"], "minutes or months"),
    (["--scrape.timeout", "10 parsecs"], "10s"),
    (["--log.level", "loud"], "debug|info"),
    (["--web.listen-address", "10879"], ":10879"),
    (["--web.listen-address", ":99999"], "PORT"),
    (["--web.telemetry-path", '/"><'], "/metrics"),
    (["--path.procfs", "/missing"], "no such directory"),
    (["--output", "file"], "only for: print"),
    (["show", "qps"], "qp, cq, pd, mr, srq, cm_id, ctx, counters"),
    (["show", "qp", "--user", "x"], "--device, --port, --pid"),
    (["show", "pd", "--state", "RTS"], "its filters are --device, --pid"),
    (["show", "qp", "--state", "LISTEN"], "RESET, INIT, RTR, RTS, SQD, SQE, ERR"),
    (["show", "mr", "--rkey", "0x100000000"], "0x1267"),
    (["show", "mr", "--pid", "1,x"], "--pid"),
    (["show", "--interval", "1s"], "--watch"),
    (["show", "mr", "--top", "1"], "--top"),
    (["show", "--device", "sample_9"], "there is no device"),
    (["check", "--job", ""], "--job"),
    (["check", "--job=", "--expect-active"], "--job"),
    (["check", "--job", "--expect-active"], "--job needs a value"),
    (["--job.pattern", "job_[0-9]+"], "no group"),
    (["check", "--job", "3385.0"], "SLURM_JOB_ID"),
    (["check", "--job", "3385_1"], "SLURM_JOB_ID"),
    (["check", "--threshold", "0.9"], "90%"),
    (["check", "--threshold", "101%"], "90%"),
    (["check", "--expect-active", "most"], "--expect-active"),
    (["capture"], "FILE"),
])
def test_wrong_usage_is_one_line(run, arguments, named):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert named in line


@pytest.mark.parametrize("separator", ",; ")
def test_each_ceiling_of_a_list_applies(replay, separator):
    ceilings = f"rxe0:mr=5{separator}rxe1:mr=6"
    metrics = Metrics(replay("print", "--ceiling", ceilings).stdout)
    assert [metrics.value("rdma_resource_ceiling", device=device, resource="mr")
            for device in ("rxe0", "rxe1")] == [5, 6]
    assert replay("check", "--ceiling", ceilings).returncode == 1


def test_service_link_has_no_effect(replay):
    result = replay("show", env={**os.environ, "RDMA_EXPORTER_PORT": "tcp://10.0.0.1:10879"})
    assert (result.returncode, result.stdout) == (0, replay("show").stdout)


def test_busy_port_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = run("--web.listen-address", address)
    assert result.returncode == 1
    assert result.stderr == (
        f"rdma-resource-exporter: cannot listen on {address}: Address already in use\n")


def test_version(run):
    assert re.match(r"rdma-resource-exporter \d+\.\d+\.\d+", run("--version").stdout)


def test_print_replaces_a_file_whole_or_not_at_all(run, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    file = tmp_path / "out" / "rdma.prom"
    file.parent.mkdir()
    file.write_text("old")
    result = run("print", "--output", file, preexec_fn=limit_file_size)
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert file.read_text() == "old"

    assert run("print", "--output", file, umask=0o022).returncode == 0
    assert Metrics(file.read_text()).value("rdma_exporter_devices") == 0
    assert "process_open_fds" not in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o644
    assert list(file.parent.iterdir()) == [file]


def test_print_ends_quietly_on_a_closed_pipe_but_not_on_a_full_disk(run):
    reader, writer = os.pipe()
    os.close(reader)
    result = run("print", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")
    with open("/dev/full", "w") as full:
        assert run("print", stdout=full).returncode == 1


@pytest.mark.parametrize("page, file", [
    ("metrics", "docs/metrics.md"), ("man", "deploy/man/rdma-resource-exporter.1"),
    ("vendors", "docs/vendors.md"), ("bash", COMPLETION),
    *((str(file), file) for file in [REPOSITORY / "docs/alerts.md", *RULE_FILES])])
def test_generated_file_is_current(page, file):
    generated = subprocess.check_output([BUILD / "rdma-reference", page], text=True)
    assert (REPOSITORY / file).read_text() == generated, "run scripts/generate"


@pytest.mark.parametrize("typed, offered", [
    ("c", "check capture"), ("show c", "cq cm_id ctx counters connections"),
    ("show --r", "--replay --rkey"),
    ("check --r", "--replay"), ("--log.format ", "logfmt json"), ("--replay READ", "README.md"),
    ("--path.sysfs = do", "docs"), ("show --pid ", "")])
def test_completion(typed, offered):
    script = (f"source {COMPLETION}; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); "
              '_rdma_resource_exporter "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    words = subprocess.check_output(["bash", "-c", script, "bash", "exporter", *typed.split(" ")],
                                    cwd=REPOSITORY, text=True).split()
    assert set(words) == set(offered.split())


def test_every_flag_is_documented(run):
    manual = "".join((REPOSITORY / f"docs/{page}.md").read_text()
                     for page in ("command-line", "terminal"))
    helps = [run(*command.split(), "--help").stdout
             for command in ("", "print", "show", "top", "check", "doctor", "capture")]
    flags = set(re.findall(r"--[a-z][\w.-]*\w", "".join(helps)))
    flags = {re.sub(r"collector\.\w+$", "collector.NAME", flag) for flag in flags}
    assert len(flags) > 35
    assert {flag for flag in flags if f"`{flag}" not in manual} == set()


@pytest.mark.parametrize("command", ["print", "show", "check"])
def test_a_shell_pattern_that_matches_no_device_is_pointed_out(replay, command):
    warning = replay(command, "--device.include=rxe*").stderr
    assert "regular expression" in warning and "rxe0, rxe1" in warning
