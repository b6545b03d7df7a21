"""Counts and owners on a real kernel, read by an unprivileged exporter."""

import collections

from exposition import Metrics, check_with_promtool, fetch
from guest import NOBODY, USER
from tools import REPOSITORY, eventually


def assert_agrees_with_rdma(guest, metrics, device="rxe0"):
    summary = guest.summary(device)
    assert set(summary) == {"pd", "cq", "qp", "cm_id", "mr", "ctx", "srq"}
    assert metrics.sum_by("rdma_resource_current", "resource", device=device) == summary
    assert metrics.held(device=device) == {kind: count for kind, count in summary.items() if count}
    assert metrics.failed() == set()


def test_every_kind_of_object(guest, lab):
    process = lab.workload(
        "rxe0", "pd=2 cq=3 mr=4,8192 srq=2 qp=2,reset qp=3,err qp=1,init,ud cm=2,192.0.2.1", "app")
    lab.workload("rxe1", "mr=7", "elsewhere")
    metrics = lab.exporter().scrape()
    assert_agrees_with_rdma(guest, metrics)
    assert_agrees_with_rdma(guest, metrics, "rxe1")

    mine = {"device": "rxe0", "pid": process.pid, "comm": "app"}
    # librdmacm opens a context and a PD of its own.
    assert metrics.held(**mine) == {
        "pd": 3, "cq": 3, "mr": 4, "srq": 2, "qp": 6, "cm_id": 2, "ctx": 2}
    assert metrics.sum_by("rdma_process_qps", "port", "qp_type", "state", **mine) == {
        ("", "RC", "RESET"): 2, ("1", "RC", "ERR"): 3, ("1", "UD", "INIT"): 1}
    assert metrics.sum_by("rdma_process_unused_resources", "resource", **mine) == {"pd": 2, "cq": 2}
    assert metrics.value("rdma_process_mr_bytes", **mine) == 4 * 8192
    assert metrics.value("rdma_process_cq_entries", poll_context="", **mine) == sum(
        cq["cqe"] for cq in guest.rdma("resource show cq dev rxe0") if cq.get("pid") == process.pid)


def test_limits_equal_ibv_devinfo(guest, lab):
    metrics = lab.exporter().scrape()
    for device in ("rxe0", "rxe1"):
        assert metrics.sum_by("rdma_resource_max", "resource",
                              device=device) == guest.limits(device)
        assert guest.summary(device)["ctx"] == 0, "the exporter keeps no context"


def test_kernel_owners(guest, lab):
    metrics = lab.exporter().scrape()
    kernel = {"device": "rxe0", "pid": 0, "comm": "[ib_core]"}
    assert metrics.held(**kernel) == {"pd": 1, "cq": 1, "qp": 1}
    assert metrics.value("rdma_process_qps", port=1, qp_type="GSI", state="RTS", **kernel) == 1
    assert metrics.value("rdma_process_cq_entries", poll_context="UNBOUND_WORKQUEUE", **kernel) > 0
    assert_agrees_with_rdma(guest, metrics)


def test_rping_pair_is_one_pid_each(guest, lab):
    server = lab.rping_server(7001)
    client = lab.start(f"exec {USER} rping -c -a 192.0.2.1 -p 7001 -C 1000000")
    eventually(lambda: lab.run("rdma resource show qp link rxe0/1").count("RTS") == 3 and
               lab.run("rdma resource show cm_id").count("CONNECT") == 2)
    lab.run(f"kill -STOP {client.pid}")
    metrics = lab.exporter().scrape()
    assert_agrees_with_rdma(guest, metrics)
    assert set(metrics.sum_by("rdma_process_resources", "pid", "comm", device="rxe0")) == {
        ("0", "[ib_core]"), (str(server.pid), "rping"), (str(client.pid), "rping")}
    assert metrics.sum_by("rdma_process_cm_ids", "pid", "port_space", "state", device="rxe0") == {
        (str(server.pid), "TCP", "LISTEN"): 1, (str(server.pid), "TCP", "CONNECT"): 1,
        (str(client.pid), "TCP", "CONNECT"): 1}


def test_live_thread_is_folded_into_its_process(guest, lab):
    process = lab.workload("rxe0", "mr=1 live:mr=3+qp=1", "app")
    assert len({mr["pid"] for mr in guest.rdma("resource show mr dev rxe0")}) == 2
    metrics = lab.exporter().scrape()
    assert metrics.held(pid=process.pid, comm="app") == {
        "ctx": 1, "pd": 1, "mr": 4, "cq": 1, "qp": 1}
    assert_agrees_with_rdma(guest, metrics)


def test_exited_thread_is_traced_through_pd_and_context(guest, lab):
    process = lab.workload("rxe0", "open gone:mr=3+qp=2+srq=1", "app")
    assert not any(mr.get("pid") for mr in guest.rdma("resource show mr dev rxe0"))
    metrics = lab.exporter().scrape()
    assert metrics.held(pid=process.pid) == {"ctx": 1, "pd": 1, "mr": 3, "cq": 1, "qp": 2, "srq": 1}
    assert_agrees_with_rdma(guest, metrics)


def test_context_of_an_exited_thread_is_traced_through_its_other_objects(lab):
    process = lab.workload("rxe0", "gone:mr=3 pd=1 srq=1", "app")
    sibling = lab.workload("rxe0", "gone:cq=1+mr=2 mr=1", "sibling")
    metrics = lab.exporter().scrape()
    assert metrics.held(pid=process.pid) == {"ctx": 1, "pd": 2, "mr": 3, "srq": 1}
    assert metrics.held(pid=sibling.pid) == {"ctx": 1, "pd": 1, "mr": 3, "cq": 1}
    only_mrs = lab.exporter().scrape("?collect[]=mr")
    assert only_mrs.held(pid=process.pid) == {"mr": 3}


def test_cm_id_of_an_exited_thread_is_traced_through_its_qp(guest, lab):
    lab.rping_server(7002)
    process = lab.workload("rxe0", "cm=1,192.0.2.1 gone:connect=7002,192.0.2.1", "app")
    assert sum(not cm_id.get("pid") for cm_id in guest.rdma("resource show cm_id")) == 1
    metrics = lab.exporter().scrape()
    assert metrics.sum_by("rdma_process_cm_ids", "state", pid=process.pid) == {
        "ADDR_BOUND": 1, "CONNECT": 1}


def test_owner_is_remembered_when_no_link_leads_to_it(lab):
    process = lab.workload("rxe0", "gone:mr=3+wait", "app")
    exporter = lab.exporter()
    assert exporter.scrape().held(pid=process.pid) == {"ctx": 1, "pd": 1, "mr": 3}
    process.resume()
    assert exporter.scrape().held(pid=process.pid) == {"ctx": 1, "pd": 1, "mr": 3}
    assert lab.exporter().scrape().held(comm="[unknown]") == {"ctx": 1, "pd": 1, "mr": 3}


def test_what_a_thread_opened_and_nobody_uses_is_idle(lab):
    """NCCL opens every device so, and libfabric's EFA provider also makes a PD on each."""
    lab.workload("rxe0", "gone:open")
    waking = lab.workload("rxe0", "gone:pd=1 wait gone:mr=1")
    exporter = lab.exporter("--device.include rxe0")
    metrics = exporter.scrape()
    assert metrics.held(pid=0, comm="[idle]") == {"ctx": 2, "pd": 1}
    assert metrics.held(comm="[unknown]") == {}
    assert lab.command("check --device rxe0 --job 1")[0] == 0
    waking.resume()
    metrics = exporter.scrape()
    assert metrics.held(comm="[idle]") == {"ctx": 1}
    assert metrics.held(comm="[unknown]") == {"ctx": 1, "pd": 1, "mr": 1}


def test_forked_orphan_is_unknown(guest, lab):
    process = lab.workload("rxe0", "mr=2 wait orphan", "app")
    exporter = lab.exporter()
    assert exporter.scrape().held(pid=process.pid)["mr"] == 2
    parent = process.pid
    process.resume()
    eventually(lambda: guest.attempt(f"test -e /proc/{parent}")[0])
    metrics = exporter.scrape()
    assert metrics.held(pid=0, comm="[unknown]") == {"ctx": 1, "pd": 1, "mr": 2}
    assert_agrees_with_rdma(guest, metrics)


def test_foreign_pid_namespace_keeps_totals_and_guesses_no_owner(guest, lab):
    lab.workload("rxe0", "mr=2", "app")
    metrics = Metrics(lab.run(f"unshare --pid --fork --mount-proc {NOBODY} "
                              "rdma-resource-exporter print"))
    assert metrics.held(device="rxe0", comm="[unknown]") == {"ctx": 1, "pd": 1, "mr": 2}
    assert_agrees_with_rdma(guest, metrics)


def test_proc_of_another_pid_namespace_lends_no_names(lab):
    # Inside, the workload is pid 2. In the outer /proc, that is a kernel thread.
    metrics = Metrics(lab.run(
        "unshare --pid --fork bash -c 'rdma-workload rxe0 mr=2 >/run/tmp/inner & "
        "until test -s /run/tmp/inner; do sleep 0.1; done; rdma-resource-exporter print'"))
    assert metrics.held(device="rxe0", pid=2, comm="") == {"ctx": 1, "pd": 1, "mr": 2}


def test_awkward_comms(guest, lab):
    shown = {b'a"b\\c': 'a"b\\c', b"two\nlines": "two\nlines", b"cut\xe2\x82": "cut\\xe2\\x82",
             b"\x1b[31mred": "\\x1b[31mred", "größe".encode(): "größe", b") S 1 (": ") S 1 (",
             b"[unknown]": "[unknown]", b"": ""}
    pids = {name: lab.workload("rxe0", "mr=1", name).pid for name in shown}
    exporter = lab.exporter()
    text = fetch(exporter.port).body.decode()
    check_with_promtool(text)
    for metrics in (exporter.scrape(), Metrics(text)):
        for name, pid in pids.items():
            assert metrics.held(pid=pid, comm=shown[name])["mr"] == 1
        assert_agrees_with_rdma(guest, metrics)


def test_owner_cap_keeps_the_largest_and_the_sums(guest, lab):
    pids = [lab.workload("rxe0", f"mr={count}").pid for count in (10, 40, 20, 30)]
    exporter = lab.exporter("--owners.max 2 --device.include rxe0")
    for _ in range(3):
        metrics = exporter.scrape()
        assert metrics.sum_by("rdma_process_resources", "pid", resource="mr") == {
            str(pids[1]): 40, str(pids[3]): 30, "0": 30}
        assert metrics.value("rdma_exporter_folded_owners") == 3
        assert metrics.sum_by("rdma_process_info", "pid") == {str(pids[1]): 1, str(pids[3]): 1}
        assert_agrees_with_rdma(guest, metrics)


def test_driver_qps_and_implicit_odp(guest, lab):
    lab.device("hw0")
    process = lab.workload("hw0", "qp=2,reset,driver qp=1 mr=1,12345 mr=2,4096")
    # The test module changes a region's length when it is first read.
    lab.run("rdma resource show mr dev hw0")
    # This rdma does not ask for driver QPs. Early releases of 6.1 count them unasked.
    assert guest.summary("hw0")["qp"] in ((2, 4) if guest.kernel == "6.1" else (2,))
    metrics = lab.exporter().scrape()
    assert metrics.value("rdma_resource_current", device="hw0", resource="qp") == 4
    assert metrics.sum_by("rdma_process_qps", "qp_type", pid=process.pid) == {"DRIVER": 2, "RC": 1}
    assert metrics.value("rdma_process_implicit_odp_mrs", pid=process.pid) == 1
    assert metrics.value("rdma_process_mr_bytes", pid=process.pid) == 8192


def test_qps_of_nvme_over_fabrics_belong_to_the_modules_that_asked_rdma_cm(guest, lab):
    script = REPOSITORY / "tests/vm/nvme-over-rdma"
    lab.run(f"{script} up")
    lab.undo_with(f"{script} down")
    expected = collections.Counter(cm_id["comm"] for cm_id in guest.rdma("resource show cm_id")
                                   if "lqpn" in cm_id)
    assert set(expected) == {"nvme_rdma", "nvmet_rdma"}
    exporter = lab.exporter("--device.include rxe0")
    for query in ("", "?collect[]=qp"):
        assert exporter.scrape(query).sum_by("rdma_process_resources", "comm", resource="qp") == {
            "[ib_core]": 1, **{f"[{module}]": count for module, count in expected.items()}}
