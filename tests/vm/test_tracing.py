"""Tracing on a real kernel. Attaching takes seconds under emulation, so one exporter serves all."""

import re
import subprocess
import types

import pytest

from exposition import check_with_promtool, fetch
from guest import PROGRAMS, USER, Lab
from privileges import FOR_CALL_SITES, attacher_of, capabilities
from tools import BUILD, eventually
from tracing import FEATURES, TRACER, attached, dies, failures, harms, line_of

LEAK = line_of("leaky_server.cpp", "the leak")
SERVER = "rdma-leaky-server rxe1 25 8000"


def start_leakers(lab):
    """One runs from files that only its own mount namespace has, and one is stripped."""
    lab.run(f"mkdir -p /run/tmp/image && strip -o /run/tmp/bare {PROGRAMS}/rdma-leaky-server")
    inside = (f"mount -t tmpfs -o mode=700,uid=1000 image /run/tmp/image && cd /run/tmp/image && "
              f"cp {PROGRAMS}/rdma-leaky-* . && exec {USER} ./{SERVER} ./rdma-leaky-plugin.so")
    in_job = lab.cgroup("/slurm/uid_1000/job_61/step_0")
    return (lab.start(f"{in_job}; exec unshare --mount sh -c '{inside}'").until_ready(),
            lab.start(f"exec {USER} /run/tmp/bare rxe1 10 20000").until_ready())


@pytest.fixture(scope="module")
def scene(guest):
    with Lab(guest) as lab:
        exporter = lab.exporter("--trace --device.include 'rxe.' --leak.window 5s", TRACER)
        server, bare = start_leakers(lab)
        yield types.SimpleNamespace(lab=lab, exporter=exporter, server=server, bare=bare,
                                    at=f"--web.listen-address :{exporter.port}")


def test_only_the_leaking_lines_are_named(scene):
    def sites():
        metrics = scene.exporter.scrape()
        found = metrics.sum_by("rdma_process_leak_site_resources", "pid", "resource", "site")
        return len(found) >= 3 and (metrics, found)

    metrics, found = eventually(sites, 120, pause=0.4)
    server, bare = str(scene.server.pid), str(scene.bare.pid)
    (offset,) = [site.removeprefix("bare+") for pid, _, site in found if pid == bare]
    window = "open_window " + line_of("leaky_plugin.cpp", "the leak")
    (region,) = [site for pid, kind, site in found if (pid, kind) == (server, "mr")]
    assert region.startswith("storage::Server::register_buffer leaky_server.cpp:")
    assert set(found) == {(server, "mr", region), (server, "mw", window),
                          (bare, "mr", f"bare+{offset}")}
    leaked = metrics.value("rdma_process_leaked_resources", pid=server, resource="mr")
    assert 0.7 * leaked <= found[server, "mr", region] <= leaked
    lines = subprocess.check_output(["addr2line", "-i", "-e", BUILD / "rdma-leaky-server", offset])
    assert LEAK in lines.decode()

    status, text = scene.lab.command(f"show leaks {scene.at}")
    assert status == 0 and "handle_request" not in text and "fill_pool" not in text
    caller = line_of("leaky_server.cpp", "the leak's caller")
    assert re.search(rf"Server::handle_timeout at \S*{LEAK}\n +main at \S*{caller}\n(?! )", text)
    notes = subprocess.check_output(["readelf", "-n", BUILD / "rdma-leaky-server"], text=True)
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    assert f" bare+{offset} (build id {build_id})" in text
    for path in ("/", "/leaks.json", "/metrics"):
        assert not re.search("/run/tmp|tests/tools", fetch(scene.exporter.port, path).body.decode())
    assert "job 61) leaks memory windows on rxe1" in text
    assert LEAK in fetch(scene.exporter.port, "/").body.decode()
    scene.server.kill()
    scene.bare.kill()
    assert scene.exporter.scrape().select("rdma_process_untracked_resources") == []


def test_it_attaches_and_then_drops_what_only_that_needs(scene):
    assert attached(scene.exporter.scrape()) == FEATURES
    guest, pid = scene.lab.guest, scene.exporter.pid
    assert capabilities(guest, pid) == FOR_CALL_SITES
    assert capabilities(guest, attacher_of(guest, pid)) == {"sys_admin", "bpf"}


def test_peers_and_rejected_connections_are_seen(scene, lab):
    process = lab.workload("rxe0", "qp=1 rtr=1,192.0.2.1")
    (row,) = lab.json(f"show connections --pid {process.pid} {scene.at}")["connections"]
    assert (row["peer"], row["gid_index"]) == ("192.0.2.1", 1)
    assert row["qps"] == [{"state": "RTR", "count": 1}]
    with Lab(lab.guest) as job:
        in_job = job.cgroup("/slurm/uid_1000/job_60/step_0")
        lab.guest.attempt(f"{in_job}; exec {USER} rping -c -a 192.0.2.1 -p 7999 -C 1 2>&1")
    assert scene.exporter.scrape().sum_by("rdma_connection_failures_total", "workload", "peer",
                                          "reason") == {("job/60", "192.0.2.1", "rejected"): 1}
    assert "since nothing listens on that port" in lab.command(f"explain --job 60 {scene.at}")[1]


def test_processes_that_die_at_once_are_counted_with_their_cause(scene, lab):
    assert failures(scene.exporter.scrape()) == {}
    with Lab(lab.guest) as job:
        in_job = job.cgroup("/slurm/uid_1000/job_62/step_0")
        job.run("echo rxe0 hca_object=3 >/sys/fs/cgroup/slurm/uid_1000/job_62/rdma.max")
        dies(lab, "rxe0", "mr=5", "crowded", in_job)
        job.run("echo rxe0 hca_handle=0 >/sys/fs/cgroup/slurm/uid_1000/job_62/rdma.max")
        dies(lab, "rxe0", "open", "barred", in_job)
    dies(lab, "rxe0", "mr=1,8192 mr=1,65536", "greedy", "ulimit -l 64")
    dies(lab, "rxe0", "mr=1", "\x1b[2J<b>", "ulimit -l 0")
    dies(lab, "rxe0", "unmap mr=1", "stray")
    dies(lab, "rxe0", "huge-cq", "vast")
    dies(lab, "rxe0", "cm=1,192.0.2.99", "lost")
    for _ in range(2):
        metrics = scene.exporter.scrape()
        assert failures(metrics) == {
            ("job/62", "reg_mr", "EAGAIN", "cgroup"): 1,
            ("job/62", "open_device", "EAGAIN", "cgroup"): 1,
            ("greedy", "reg_mr", "ENOMEM", "memlock"): 1,
            ("\\x1b[2J<b>", "reg_mr", "EPERM", "memlock"): 1,
            ("stray", "reg_mr", "EFAULT", "address"): 1,
            ("vast", "create_cq", "EINVAL", "other"): 1,
            ("lost", "rdma_bind_addr", "EADDRNOTAVAIL", "other"): 1}
    assert harms(metrics) == set(failures(metrics))
    assert metrics.labels("rdma_verbs_failures_total", comm="greedy")["device"] == "rxe0"
    when = metrics.value("rdma_verbs_last_failure_timestamp_seconds", comm="stray")
    assert 0 < float(lab.run("date +%s.%N")) - when < 120

    status, text = lab.command(f"show failures {scene.at}")
    assert status == 0 and text.startswith("lost (pid ") and "\x1b" not in text
    assert "could not register 64.0 KiB on rxe0" in text
    assert "Its memlock limit is 64.0 KiB, of which it had pinned 8.0 KiB." in text
    assert "cqe=1073741824 comp_vector=0" in text and "addr=192.0.2.99 port=0" in text
    assert "The reason is not known" in text and "full" not in text
    assert "The cgroup /slurm/uid_1000/job_62 was at its limit of 3 objects." in text
    chosen = lab.json(f"show failures {scene.at} --job 62")["failures"]
    assert [(one["comm"], one["uid"], one["limit"]) for one in chosen] == [
        ("barred", "1000", 0), ("crowded", "1000", 3)]
    page = fetch(scene.exporter.port, "/").body.decode()
    assert "at its limit of 3 objects" in page and "<b>" not in page
    check_with_promtool(fetch(scene.exporter.port).body.decode())


def test_a_failure_that_the_program_gets_past_is_no_harm(scene, lab):
    small = "ulimit -l 64"
    lab.workload("rxe0", "try:huge-cq try:huge-qp qp=1 try:cm=1,192.0.2.99", name="prober")
    lab.workload("rxe0", "pd=1 try:mr=1,0", name="empty")
    lab.workload("rxe0", "try:mr=1,1048576 mr=1", name="modest", before=small)
    lab.workload("rxe0", "try:mr=1,1048576 cq=1", name="stuck", before=small)
    dies(lab, "rxe0", "try:huge-qp exit=0", "content", status=0)
    dies(lab, "rxe0", "try:huge-qp qp=1 exit=1", "unrelated")
    dies(lab, "rxe0", "try:mr=1,1048576 exit=0", "resigned", small, status=0)
    dies(lab, "rxe0", "try:mr=1,1048576 mr=1 exit=1", "doomed", small)
    names = {"prober", "empty", "modest", "stuck", "content", "unrelated", "resigned", "doomed"}
    # It failed after the others that still run, so their ten seconds have passed too.
    eventually(lambda: harms(scene.exporter.scrape(), comm="stuck"), pause=1)
    metrics = scene.exporter.scrape()
    assert names <= {name for name, *_ in failures(metrics)}
    assert names & {name for name, *_ in harms(metrics)} == {"stuck", "resigned", "doomed"}
    (failure,) = lab.json(f"show failures {scene.at} --comm content")["failures"]
    assert "qp_type=RC max_send_wr=1073741824" in failure["arguments"]
    assert "No harm" in failure["outcome"] and "last_harmful_time_seconds" not in failure


def test_a_peer_that_does_not_answer_is_the_networks_fault(scene, lab):
    link = lab.device("rxe7", "veth")
    lab.run(f"ip address add 198.51.100.1/24 dev {link}")
    eventually(lambda: "ffff:c633:6401" in lab.run("cat /sys/class/infiniband/rxe7/ports/1/gids/1"))
    dies(lab, "rxe7", "qp=1 try:rtr=1,198.51.100.9 qp=1 exit=1", "lonely")
    (failure,) = lab.json(f"show failures {scene.at} --comm lonely")["failures"]
    assert (failure["verb"], failure["errno"], failure["cause"], failure["peer"],
            failure["gid_index"]) == ("modify_qp", "ETIMEDOUT", "network", "198.51.100.9", 1)
    assert "the peer 198.51.100.9, from the local GID index 1" in failure["explanation"]
    assert failure["exit_status"] == 1


def test_memlock_is_not_blamed_where_it_does_not_apply(scene, lab):
    """A process that may not be killed gets ENOMEM from its cgroup, while its pages are pinned."""
    cgroup = "/sys/fs/cgroup/tight"
    lab.run("echo +memory >/sys/fs/cgroup/cgroup.subtree_control")
    lab.undo_with("echo -memory >/sys/fs/cgroup/cgroup.subtree_control")
    process = lab.workload(
        "rxe0", "pd=1 wait try:mr=1,268435456", name="exempt", launcher="",
        before=f"{lab.cgroup('/tight')}; ulimit -l 64; echo -1000 >/proc/self/oom_score_adj")
    lab.undo_with(f"echo max >{cgroup}/memory.max")
    lab.run(f"echo 8M >{cgroup}/memory.max; kill -USR1 {process.pid}")
    found = eventually(lambda: failures(scene.exporter.scrape(), comm="exempt"), pause=0.5)
    assert found == {("exempt", "reg_mr", "ENOMEM", "other"): 1}


def test_a_context_keeps_its_owner_when_its_thread_ends(scene, lab):
    process = lab.workload("rxe1", "gone:open+pd=1")
    assert scene.exporter.scrape().held(pid=process.pid) == {"ctx": 1, "pd": 1}


def test_short_lived_and_untracked_objects(scene, lab):
    def registrations(metrics):
        return metrics.value("rdma_mr_registration_duration_seconds_count", device="rxe0") or 0

    before = registrations(scene.exporter.scrape())
    process = lab.workload("rxe0", "burn=500 qp=2 free-qp=2 cm=1,192.0.2.1 ah=200 mw=3 wait "
                           "free-ah=150", name="brief", before=lab.cgroup("/unlisted"))
    metrics = scene.exporter.scrape()
    # librdmacm has a context and a PD of its own.
    assert metrics.sum_by("rdma_workload_created_resources_total", "resource", workload="brief",
                          device="rxe0") == {
        "ctx": 2, "pd": 2, "cq": 1, "mr": 500, "qp": 2, "cm_id": 1, "ah": 200, "mw": 3}
    assert registrations(metrics) - before == 500
    assert 0 < metrics.value("rdma_mr_registration_duration_seconds_sum", device="rxe0") < 60
    assert metrics.held(pid=process.pid) == {"ctx": 2, "pd": 2, "cq": 1, "cm_id": 1}
    assert metrics.sum_by("rdma_process_untracked_resources", "resource", pid=process.pid) == {
        "ah": 200, "mw": 3}

    def findings(flags):
        return {one["subject"]: one["seen"] for one in lab.json(f"doctor {flags}")["findings"]}

    assert findings("")["unlisted objects"] == (
        "/unlisted is charged for 206 objects on rxe0, of which the kernel lists 3")
    assert "the running exporter traces" in findings(scene.at)["tracing"]
    process.resume()
    assert scene.exporter.scrape().value("rdma_process_untracked_resources", resource="ah") == 50


def test_a_crash_would_not_save_the_stacks(scene):
    limits = scene.lab.run(f"cat /proc/{scene.exporter.pid}/limits")
    assert re.search(r"core file size +1 +1 ", limits)


def test_sigkill_leaves_nothing_attached(scene):
    def hooked():
        return scene.lab.run("cat /run/tmp/tracefs/enabled_functions")

    scene.lab.run("mkdir -p /run/tmp/tracefs && mount -t tracefs none /run/tmp/tracefs")
    assert "ib_uverbs_ioctl" in hooked() and "ucma_write" in hooked()
    scene.exporter.kill()
    eventually(lambda: not re.search("uverbs|ib_umem|rdma|ucma", hooked()))


def test_without_call_sites_no_stack_is_copied_and_the_state_admits_its_gap(lab):
    lab.run("install -d -o 65534 /run/tmp/traced")
    state = "--state.directory /run/tmp/traced"
    exporter = lab.exporter(f"--trace {state}", TRACER.replace(",+sys_ptrace", ""))
    # Their samples would overflow the ring, from which nothing takes them.
    for _ in range(12):
        lab.workload("rxe0", "pd=20 cq=20 qp=20 mr=20")
    metrics = exporter.scrape()
    assert attached(metrics) == FEATURES - {"call_sites"}
    assert metrics.value("rdma_trace_dropped_samples_total") == 0
    lab.run(f"kill {exporter.pid}; while [ -e /proc/{exporter.pid}/fd/0 ]; do sleep 0.1; done")
    assert "its saved state lacks what tracing has found" in lab.command(f"check {state}")[1]


def test_root_keeps_only_what_it_needs(lab):
    assert capabilities(lab.guest, lab.exporter(launcher="").pid) == FOR_CALL_SITES


def test_root_leaves_a_users_state_directory_usable(lab):
    lab.run("install -d -o 65534 /run/tmp/theirs")
    lab.exporter("--state.directory /run/tmp/theirs", launcher="").kill()
    assert lab.command("print --state.directory /run/tmp/theirs 2>&1 >/dev/null") == (0, "")


def test_without_privilege_it_serves_and_says_why(lab):
    exporter = lab.exporter("--trace")
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_trace_attached", "feature") == dict.fromkeys(FEATURES, 0)
    assert metrics.failed() == {("trace", "")} and metrics.select("rdma_resource_current")
    at = f"--web.listen-address :{exporter.port}"
    status, text = lab.command(f"doctor {at}")
    assert status == 1 and "the exporter lacks CAP_SYS_ADMIN" in text
    status, text = lab.command(f"show failures {at} 2>&1")
    assert status == 1 and "cannot be seen" in text and "CAP_SYS_ADMIN" in text
