"""What only some drivers report: traffic in counter sets, and MRs without a length."""

from exposition import fetch

# The test module reports MRs of this length as having none.
UNSIZED = 34567


def test_traffic_by_job_outlasts_a_process(guest, lab):
    lab.set_parameter("set_traffic", 1)
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto pid on")
    in_job = lab.cgroup("/slurm/uid_1000/job_7/step_0")
    ranks = [lab.workload("hw0", "qp=1", before=in_job) for _ in range(2)]
    lab.workload("hw0", "qp=1", name="loner")
    exporter = lab.exporter("--device.include hw0 --owners.max 1")

    def sent():
        return exporter.scrape().sum_by("rdma_workload_transmit_bytes_total", "workload")

    assert sent() == {}, "sets that list the counters may not be counting"
    lab.set_parameter("set_value", 2)
    by_pid = {one["pid"]: one["rdma_tx_bytes"] for one in guest.rdma("statistic qp show")}
    of_job = sum(by_pid.pop(rank.pid) for rank in ranks)
    assert of_job == 6000 and sent() == {"job/7": of_job, "loner": sum(by_pid.values())}
    ranks[1].kill()
    lab.set_parameter("set_value", 3)
    assert sent()["job/7"] == 7000
    metrics = exporter.scrape()
    assert metrics.value("rdma_workload_receive_packets_total", workload="job/7") == 5
    assert metrics.select("rdma_workload_receive_bytes_total") == []
    assert metrics.value("rdma_port_transmit_bytes_total") == 1000


def test_sums_of_bytes_say_that_they_lack_unsized_mrs(guest, lab):
    lab.device("hw0")
    lab.workload("hw0", f"mr=2,{UNSIZED} mr=1,8192", name="trainer")
    guest.rdma("resource show mr dev hw0")  # the module changes a length once it has been read
    exporter = lab.exporter("--device.include hw0")
    metrics = exporter.scrape()
    assert metrics.value("rdma_workload_mr_bytes", workload="trainer") == 8192
    assert metrics.sum_by("rdma_workload_unsized_mrs", "workload") == {"trainer": 2}
    overview = lab.json("show --device hw0")
    assert overview["devices"][0]["unsized_mrs"] == overview["holders"][0]["unsized_mrs"] == 2
    text, page = lab.command("show --device hw0")[1], fetch(exporter.port, "/").body.decode()
    assert text.count(" 8192+") == 2 and page.count("8.0 KiB+") == 3
    assert "does not report" in text and "does not report" in page
