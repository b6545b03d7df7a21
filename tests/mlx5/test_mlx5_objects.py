"""Counts, limits and owners, as the real mlx5 driver reports them."""

import time

import rdma_tool
from exposition import fetch
from tools import assert_settles, eventually


def holdings(metrics, device):
    found = metrics.sum_by("rdma_process_resources", "pid", "comm", "resource", device=device)
    return {(int(pid) or comm, kind): count for (pid, comm, kind), count in found.items()}


def test_counts_limits_and_owners(guest, lab):
    plain = lab.workload("mlx5_0", "pd=2 cq=3 mr=4,8192 srq=2 qp=2,reset qp=3,err qp=1,init,ud")
    special = lab.mlx5_workload("mlx5_0", "rts=2 dci=3 dct=1 odp=2 implicit=1")
    lab.workload("mlx5_1", "mr=7")
    metrics = lab.patient_exporter().scrape()
    assert metrics.failed() == set()

    for device, dcis in (("mlx5_0", 3), ("mlx5_1", 0)):
        assert metrics.sum_by("rdma_resource_max", "resource",
                              device=device) == guest.limits(device)
        expected = rdma_tool.holdings(rdma_tool.objects_by_owner(guest, device))
        summary = guest.summary(device)
        # This rdma does not ask for driver QPs: the DCIs, and the one with which mlx5_ib registers
        # memory. Linux 6.1 does not track the latter, and neither kernel tracks the DCT.
        if dcis:
            expected[special.pid, "qp"] += dcis
        if guest.kernel != "6.1":
            expected["[mlx5_ib]", "qp"] = 1
        summary["qp"] = sum(count for (_, kind), count in expected.items() if kind == "qp")
        assert metrics.sum_by("rdma_resource_current", "resource", device=device) == summary
        assert holdings(metrics, device) == expected
        assert {("[ib_core]", "qp"), ("[mlx5_ib]", "pd"), ("[mlx5_ib]", "srq")} < set(expected)

    def qps(process):
        return metrics.sum_by("rdma_process_qps", "qp_type", "state", pid=process.pid)

    assert metrics.held(pid=plain.pid) == {"ctx": 1, "pd": 2, "cq": 3, "mr": 4, "srq": 2, "qp": 6}
    assert qps(plain) == {("RC", "RESET"): 2, ("RC", "ERR"): 3, ("UD", "INIT"): 1}
    assert metrics.value("rdma_process_mr_bytes", pid=plain.pid) == 4 * 8192
    assert qps(special) == {("RC", "RTS"): 2, ("DRIVER", "RESET"): 3}
    assert metrics.value("rdma_process_implicit_odp_mrs", pid=special.pid) == 1
    assert metrics.value("rdma_process_mr_bytes", pid=special.pid) == 2 << 20


def test_state_of_a_qp_comes_from_the_firmware(guest, lab):
    process = lab.mlx5_workload("mlx5_0", "rts=2")
    exporter = lab.patient_exporter("--device.include mlx5_0")

    def states():
        return exporter.scrape().sum_by("rdma_process_qps", "state", pid=process.pid)

    assert states() == {"RTS": 2}
    qp, _ = (qp for qp in guest.rdma("resource show qp") if qp.get("pid") == process.pid)
    lab.firmware(f"set qp:{qp['lqpn']} state=6")  # the firmware's number for ERR
    assert_settles(states, {"RTS": 1, "ERR": 1})


def test_quiet_qps_cost_few_commands_and_changes_show_at_once(guest, lab):
    holder = lab.workload("mlx5_0", "qp=200 wait free-qp=1 wait free-qp=1")
    other = lab.workload("mlx5_0", "cq=1 wait qp=1 wait qp=1")
    exporter = lab.patient_exporter("--device.include mlx5_0")

    def scraped():
        """A collector that was slow on a busy machine rests, and then this asks again."""
        lab.firmware_counts()
        began = time.monotonic()
        metrics = exporter.scrape()
        age = max(age.value for age in metrics.select("rdma_collector_age_seconds"))
        return age <= time.monotonic() - began and (metrics, lab.firmware_counts())

    def next_qps(label, **where):
        metrics, _ = eventually(scraped, 120)
        return metrics.sum_by("rdma_process_qps", label, comm="rdma-workload", **where)

    eventually(lambda: eventually(scraped, 120)[1]["QUERY_QP"] <= 64, 120)
    holder.resume()
    other.resume()  # and takes the number that has just been freed
    assert next_qps("pid") == {str(holder.pid): 199, str(other.pid): 1}
    holder.resume()
    assert next_qps("pid")[str(holder.pid)] == 198
    other.resume()
    assert next_qps("pid")[str(other.pid)] == 2
    *_, qp = (qp for qp in guest.rdma("resource show qp") if qp.get("pid") == holder.pid)
    lab.firmware(f"set qp:{qp['lqpn']} state=6")
    for number in 1, 2, 3:  # On RoCE, two of the kernel's sets are the netdev's.
        lab.undo_with(f"firmware set q:{number} req_cqe_error=0")
        lab.firmware(f"set q:{number} req_cqe_error=1")
    assert next_qps("state") == {"INIT": 199, "ERR": 1}


def test_top_reads_quiet_qps_whole_only_once(lab):
    lab.workload("mlx5_0", "qp=200")

    def qps_read_for_two_samples():
        lab.firmware_counts()
        status, frame = lab.command("top --device mlx5_0 --interval 200ms")
        assert status == 0 and "200" in frame, frame
        return lab.firmware_counts()["QUERY_QP"]

    eventually(lambda: 200 < qps_read_for_two_samples() < 300, 120)


def test_asking_for_findings_reuses_the_costly_counters(lab):
    exporter = lab.patient_exporter("--device.include mlx5_0")

    def commands_for(path):
        exporter.scrape()
        lab.firmware_counts()
        assert fetch(exporter.port, path).status == 200
        return sum(lab.firmware_counts().values())

    # The driver has work of its own.
    for path in "/findings.json", "/leaks.json":
        eventually(lambda: commands_for(path) <= 12)
    assert commands_for("/metrics") >= 29


def test_odp_faults_by_owner_outlast_their_mrs(guest, lab):
    pager = lab.mlx5_workload("mlx5_0", "odp=40 gone-odp=2 wait evict wait free-odp=41")
    lab.workload("mlx5_0", "mr=3")
    keys = [mr["rkey"] for mr in guest.rdma("-dd resource show mr") if "drv_odp" in mr]
    exporter = lab.patient_exporter("--device.include mlx5_0")

    def listed(counter):
        return sum(mr.get(counter, 0) for mr in guest.rdma("statistic show mr"))

    def assert_counted(faults, invalidations):
        pid = str(pager.pid)
        assert_settles(
            lambda: exporter.scrape().sum_by("rdma_process_odp_stat_total", "pid", "counter"),
            {(pid, "page_faults"): faults, (pid, "page_invalidations"): invalidations,
             (pid, "page_prefetch"): 0})

    # The first, which is freed, one of a thread that has exited, and the last, which stays.
    for key, pages in ((keys[0], 20), (keys[40], 10), (keys[41], 5)):
        lab.firmware(f"page-fault {key} {pages}")
    assert_settles(lambda: listed("page_faults"), 35)
    pager.resume()
    evicted = listed("page_invalidations")
    assert evicted >= 35, "the driver may count more pages than were mapped"
    assert_counted(35, evicted)
    lab.undo_with("rm /run/tmp/odp")
    assert lab.command("capture /run/tmp/odp --device.include mlx5_0")[0] == 0
    assert 'counter="page_faults"} 35\n' in lab.command("--replay /run/tmp/odp print")[1]

    pager.resume()
    lab.firmware(f"page-fault {keys[41]} 3")
    assert_settles(lambda: listed("page_faults"), 5 + 3)
    assert_counted(35 + 3, evicted)
    pager.kill()
    assert_settles(lambda: exporter.scrape().select("rdma_process_odp_stat_total"), [])
