"""Real programs die in several ways. The journal tells them apart after a restart."""

import contextlib
import re
import time
import types

import pytest

from guest import Guest, Lab
from healthy_programs import mpirun_over_ucx, ucx_settings
from no_alarms import JOBS, Job
from tools import REPOSITORY, eventually
from tracing import TRACER

WIRE = REPOSITORY / "tests/vm/wire"
FLAGS = "--leak.window 10s --state.directory /run/tmp/"
HEALTHY, DROPPED, CUT, UNREACHABLE, REJECTED, KILLED, CLEAN, HUNG = range(101, 109)


class Scene:
    def __init__(self, lab):
        self.lab = lab
        lab.run(f"mkdir -p /dev/shm {JOBS} && mount -t tmpfs shm /dev/shm && {WIRE} up && "
                f"echo +memory | tee {JOBS}/{{..,.}}/cgroup.subtree_control && "
                "install -d -o 65534 /run/tmp/{plain,traced} && "
                f"install -m 644 {REPOSITORY}/tests/world/{{mpi_ring,python_leak}}.py /run/tmp")
        self.start_exporters()

    def start_exporters(self):
        self.exporters = {"plain": self.lab.exporter(f"{FLAGS}plain"),
                          "traced": self.lab.exporter(f"{FLAGS}traced --trace", TRACER)}

    def scrape(self):
        return {name: one.scrape(timeout=60) for name, one in self.exporters.items()}

    def until(self, probe):
        return eventually(lambda: self.scrape() and probe(), 300, pause=2)

    def explain(self, selection, name="traced"):
        return self.lab.command(
            f"explain {selection} --web.listen-address :{self.exporters[name].port} 2>&1")[1]

    def stream_until(self, number, fault):
        """Soft-RoCE takes the usual 7 retries as "for ever"."""
        def ucx(device):
            return (f"{ucx_settings(device)} UCX_RC_RETRY_COUNT=3 UCX_RC_TIMEOUT=500ms "
                    f"UCX_HANDLE_ERRORS=none nice ucx_perftest -p {13000 + number}")

        server = Job(self.lab, number + 100, ucx("rxe3")).until_listening(13000 + number)
        client = Job(self.lab, number, f"{ucx('rxe2')} 127.0.0.1 -t tag_bw -s 4096 -O 2 -w 10 "
                                       "-n 100000000 -E sleep")
        at = f"--job {number} --web.listen-address :{self.exporters['traced'].port}"
        self.until(lambda: " ago" in self.lab.command(f"show connections {at}")[1])
        self.lab.run(fault)
        self.until(lambda: client.status() is not None)
        self.lab.run(f"echo 1 >{server.cgroup}/cgroup.kill")
        return self.scrape()

    def run_to_its_end(self, number, command, **options):
        job = Job(self.lab, number, command, **options)
        self.until(lambda: job.status() is not None)

    def hang_a_rank(self):
        job = Job(self.lab, HUNG, f"{mpirun_over_ucx('rxe0')} --oversubscribe -n 2 nice "
                                  "/usr/bin/python3 /run/tmp/mpi_ring.py").until_ready(2)
        self.rank = re.search(r"ready (\d+)", job.log())[1]
        self.scrape()
        self.lab.run(f"kill -STOP {self.rank}")
        self.until(lambda: "is stopped" in self.explain(f"--job {HUNG}", "plain"))
        self.while_hung = self.explain(f"--job {HUNG}", "plain")
        self.lab.run(f"echo 1 >{job.cgroup}/cgroup.kill")


@pytest.fixture(scope="module")
def after():
    with contextlib.closing(Guest("6.12", 1500, with_module=False)) as guest:
        lab = Lab(guest)
        scene = Scene(lab)
        scene.scrape()
        Job(lab, HEALTHY, "rdma-workload rxe1 qp=2 mr=4").until_ready()
        at_the_drop = scene.stream_until(DROPPED, f"{WIRE} drop")
        lab.run(f"{WIRE} mend")
        scene.run_to_its_end(UNREACHABLE, "rping -c -a 198.51.100.77 -C 1")
        scene.run_to_its_end(REJECTED, "rping -c -a 192.0.2.1 -p 7999 -C 1")
        lab.run("modprobe nvme-rdma")
        lab.guest.attempt("echo transport=rdma,traddr=192.0.2.1,trsvcid=4421,nqn=disk "
                          "2>/dev/null >/dev/nvme-fabrics")
        scene.run_to_its_end(CLEAN, "timeout --preserve-status 6 rdma-workload rxe0 qp=1 mr=2")
        scene.run_to_its_end(KILLED, "/usr/bin/python3 /run/tmp/python_leak.py",
                             before=f"echo 50M >{JOBS}/job_{KILLED}/memory.max")
        scene.hang_a_rank()
        scene.stream_until(CUT, "ip link set vb down")
        time.sleep(1)
        for exporter in scene.exporters.values():
            exporter.scrape()
            lab.run(f"kill -TERM {exporter.pid}")
            eventually(lambda: not exporter.is_running())
        log = scene.exporters["plain"].log()
        scene.start_exporters()
        yield types.SimpleNamespace(scene=scene, at_the_drop=at_the_drop, log=log)


def first_sentence(after, selection, name="traced"):
    text = after.scene.explain(selection, name)
    print(text)
    return text.partition("\n")[0]


@pytest.mark.parametrize("selection, words", [
    (f"--job {DROPPED}", r"had ended by .*(198\.51\.100\.2.*retries|retries.*198\.51\.100\.2)\D*$"),
    (f"--job {CUT}", "had ended by .*A port of rxe2 went down"),
    (f"--job {UNREACHABLE}", r"connection to 198\.51\.100\.77 failed .*could not be resolved"),
    (f"--job {REJECTED}", r"connection to 192\.0\.2\.1 failed .*rejected it, since nothing lis"),
    ("--comm nvme_rdma", r"connection to 192\.0\.2\.1 failed .*rejected it"),
    (f"--job {KILLED}", "killed a process of it for memory, after it had leaked"),
    (f"--job {CLEAN}", r"had ended by \S+ No trouble was seen\.$"),
    (f"--job {HEALTHY}", r"is running, .* No trouble was seen\.$"),
    ("--job 9", f"no such workload. It covers .* job/{HEALTHY}"),
], ids=lambda word: word[:12])
def test_each_end_is_told_apart(after, selection, words):
    assert re.search(words, first_sentence(after, selection))


def test_the_healthy_job_has_no_entry_of_the_others(after):
    text = after.scene.explain(f"--job {HEALTHY}")
    assert "began to use rxe1" in text
    assert not re.search(r"rxe[023]|job[ /]10[2-9]|connection|memory|ERR", text), text


def test_a_stopped_rank_is_shown_while_it_hangs(after):
    assert f"(pid {after.scene.rank}, job {HUNG}) is stopped" in after.scene.while_hung


def test_without_tracing_there_are_the_job_the_port_and_the_counter(after):
    assert "rxe2 ran out of retries" in first_sentence(after, f"--job {DROPPED}", "plain")
    text = after.scene.explain(f"--job {DROPPED}", "plain")
    assert "Port 1 of rxe2" in text and "retry_exceeded_err by 1" in text and "--trace" in text
    assert "Port 1 of rxe2 has run out of retries" in after.log


def test_the_scrape_after_the_failure_names_the_port_the_job_and_the_peer(after):
    subject = {"device": "rxe2", "workload": f"job/{DROPPED}"}
    for metrics in after.at_the_drop.values():
        assert metrics.value("rdma_finding", finding="retries_exceeded", port=1, **subject)
    assert after.at_the_drop["traced"].value("rdma_connection_failures_total", **subject,
                                             peer="198.51.100.2", reason="retries_exceeded")
