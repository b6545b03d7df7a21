"""Real programs that leak are named beside healthy ones, by every route to a verdict."""

import re
import types

import pytest

from exposition import check_with_promtool, fetch
from guest import USER, Lab
from tools import eventually

STATE = "/run/tmp/leak-state"
FLAGS = f"--device.include rxe0 --leak.window 12s --state.directory {STATE}"
JOB = "/slurm/uid_1000/job_4242"
LEAKS = {("mr_leaker", "mr"), ("qp_leaker", "qp"), ("cm_leaker", "cm_id")}
KINDS = {kind for _, kind in LEAKS}


def accused(metrics):
    return set(metrics.sum_by("rdma_process_leaked_resources", "comm", "resource"))


def named_in(document):
    return {(leak["comm"], leak["resource"]) for leak in document["leaks"]}


def start_healthy_programs(lab):
    lab.workload("rxe0", "qp=8 mr=200", name="pool")
    lab.workload("rxe0", "mr=20 churn=200", name="cache")
    lab.workload("rxe0", "qp=5 every:400+qp=1+free-qp=1", name="endpoints")
    benchmark = (f"exec nice -n 19 {USER} ib_write_bw -d rxe0 -x 1 -F -s 64 -t 4 -q 2 "
                 "--run_infinitely")
    lab.start(benchmark)
    eventually(lambda: ":18515 " in lab.run("ss -ltn"))
    client = lab.start(f"{benchmark} 127.0.0.1")
    eventually(lambda: lab.run("rdma resource show qp").count("state RTS") >= 4)
    # At full speed it would leave the emulator no time for anything else.
    lab.start(f"while kill -STOP {client.pid} && sleep 3 && kill -CONT {client.pid}; "
              "do sleep 0.1; done")


@pytest.fixture(scope="module")
def scene(guest):
    with Lab(guest) as lab:
        lab.run(f"install -d -o 65534 {STATE}")
        start_healthy_programs(lab)
        in_job = lab.cgroup(f"{JOB}/step_0")
        leaker = lab.workload("rxe0", "mr=100 leak=250,65536", name="mr_leaker",
                              before=f"{in_job}; ulimit -l 262144")
        lab.workload("rxe0", "qp=2 every:500+qp=1", name="qp_leaker")
        lab.workload("rxe0", "every:500+cm=1,192.0.2.1", name="cm_leaker")
        exporter = lab.exporter(f"{FLAGS} --owners.max 1")
        ever = set()

        def all_are_named():
            now = accused(exporter.scrape())
            ever.update(now)
            return now >= LEAKS

        eventually(all_are_named, 120, pause=0.5)
        yield types.SimpleNamespace(lab=lab, exporter=exporter, leaker=leaker, ever=ever)


def test_only_the_leakers_are_named(scene):
    assert scene.ever == LEAKS
    metrics = scene.exporter.scrape()
    labels = {"device": "rxe0", "pid": scene.leaker.pid, "workload": "job/4242"}
    rate = metrics.value("rdma_process_leak_objects_per_second", **labels)
    assert 2 < rate < 4.5, "it sleeps 250 ms after each MR"
    assert metrics.value("rdma_process_leak_bytes_per_second", **labels) == pytest.approx(
        rate * 65536)
    held = metrics.held(pid=scene.leaker.pid)["mr"]
    assert 20 < metrics.value("rdma_process_leaked_resources", **labels) < held - 80
    room = 2**28 - metrics.value("rdma_process_pinned_bytes", pid=scene.leaker.pid)
    left = metrics.value("rdma_process_leak_exhaustion_seconds", limit="memlock", **labels)
    assert 2 < room / left / 65536 < 4.5
    assert metrics.value("rdma_workload_processes", workload="ib_write_bw") == 2
    check_with_promtool(fetch(scene.exporter.port).body.decode())


def leaks_among(reasons):
    return set(re.findall(r"\((\w+)_leak\)$", "\n".join(reasons), re.MULTILINE))


def test_commands_and_the_page_ask_the_exporter(scene):
    at = f"--web.listen-address :{scene.exporter.port}"
    assert named_in(scene.lab.json(f"show leaks {at}")) == LEAKS
    status, text = scene.lab.command(f"show leaks {at} --job 4242")
    assert status == 0 and "until its memlock limit of 256.0 MiB" in text
    assert re.findall(r"(?m)^\S.*", text) == [
        f"mr_leaker (pid {scene.leaker.pid}, job 4242) leaks MRs on rxe0"]
    check = f"check {at} --device rxe0"
    assert leaks_among(scene.lab.json(check, status=1)["failures"]) == KINDS
    assert leaks_among(scene.lab.json(f"{check} --job 1")["warnings"]) == KINDS
    assert scene.lab.json(f"check {at} --device.include rxe1")["failures"] == []
    status, text = scene.lab.command(f"show leaks {at} '--device.include=rxe*' 2>&1")
    assert "regular expression" in text and "leaks MRs" not in text
    page = fetch(scene.exporter.port, "/").body.decode()
    section = re.search('<section id="leaks">.*?</section>', page).group()
    assert set(re.findall(r"<bdi>(\w+)", section)) == {comm for comm, _ in LEAKS}


def test_verdicts_outlive_the_exporter_but_not_the_leaker(scene):
    lab = scene.lab
    lab.run(f"kill -TERM {scene.exporter.pid}")
    eventually(lambda: not scene.exporter.is_running())
    scene.exporter.kill()
    restarted = lab.exporter(FLAGS)
    assert accused(restarted.scrape()) == LEAKS
    restarted.until_logged('msg="state restored"')
    from_state = f"--state.directory {STATE} --device.include rxe0"
    assert named_in(lab.json(f"show leaks {from_state}", USER)) == LEAKS
    restarted.scrape()
    in_pod = (f"env RDMA_EXPORTER_STATE_DIRECTORY={STATE} "
              f"RDMA_EXPORTER_WEB_LISTEN_ADDRESS=:{restarted.port} {USER}")
    assert lab.json("show leaks", in_pod)["devices"] == ["rxe0"], "as the exporter's flags say"
    assert leaks_among(lab.json(f"check {from_state}", USER, status=1)["failures"]) == KINDS
    assert leaks_among(lab.json(f"check {from_state} --job 1", USER)["warnings"]) == KINDS
    scene.leaker.kill()
    assert accused(restarted.scrape()) == LEAKS - {("mr_leaker", "mr")}


def test_a_job_of_127_ranks_costs_few_series_and_hides_no_leaker(lab):
    in_job = lab.cgroup("/slurm/uid_1001/job_9/step_0")
    lab.callback(eventually, lambda: lab.guest.summary("rxe1")["ctx"] == 0)
    ranks = lab.start(f"{in_job}; exec {USER} rdma-workload rxe1 clone=127 qp=2 mr=10,8192")
    leaker = lab.workload("rxe1", "every:1000+mr=1,64", name="small")
    eventually(lambda: ranks.log().count("ready") == 127, 120, pause=0.5)
    exporter = lab.exporter("--device.include rxe1 --owners.max 4 --leak.window 5s")
    eventually(lambda: accused(exporter.scrape()) == {("small", "mr")}, 120, pause=0.3)
    metrics = exporter.scrape()
    assert metrics.held(pid=leaker.pid, comm="small")
    assert metrics.sum_by("rdma_workload_resources", "resource", workload="job/9") == {
        "ctx": 127, "pd": 127, "cq": 127, "qp": 254, "mr": 1270}
    assert metrics.value("rdma_workload_mr_bytes", workload="job/9") == 1270 * 8192
    assert metrics.value("rdma_workload_processes", workload="job/9") == 127
    # On a busy machine the leaker has had the time to become one of the four largest.
    assert len(metrics.select("rdma_process_info", comm="rdma-workload")) in (3, 4)
    assert metrics.select("rdma_process_info", comm="small")
    assert len(metrics.samples) <= 300
