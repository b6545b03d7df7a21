"""Devices that come and go, network namespaces, and a real Prometheus."""

import json
import subprocess

import pytest

from exposition import Metrics, fetch
from guest import NOBODY, WITHOUT_LIBIBVERBS, after_mounting
from tools import debian_program, eventually, free_ports


def test_device_info(guest, lab):
    (listed,) = guest.rdma("dev show rxe0")
    metrics = lab.exporter().scrape()
    assert metrics.labels("rdma_device_info", device="rxe0") == {
        "device": "rxe0", "node_type": "CA", "protocol": "roce", "node_guid": listed["node_guid"]}
    assert metrics.labels("rdma_exporter_info")["netns_mode"] == "shared"
    assert metrics.value("rdma_exporter_devices") == len(guest.rdma("dev show"))


def test_device_added_renamed_and_removed(lab):
    exporter = lab.exporter("--device.include 'late|renamed'")
    assert exporter.scrape().value("rdma_exporter_devices") == 0

    lab.device("late")
    process = lab.workload("late", "mr=3")
    limit = exporter.scrape().value("rdma_resource_max", device="late", resource="qp")
    assert limit > 0

    # Without the nodes, a second query of the limits would fail.
    lab.undo_with("chmod 666 /dev/infiniband/*")
    lab.run("chmod 600 /dev/infiniband/* && rdma dev set late name renamed")
    metrics = exporter.scrape()
    assert metrics.value("rdma_resource_max", device="renamed", resource="qp") == limit
    assert metrics.held(device="renamed", pid=process.pid)["mr"] == 3
    assert 'device="late"' not in metrics.text

    process.kill()
    lab.run("rdma link delete renamed")
    metrics = exporter.scrape()
    assert metrics.value("rdma_exporter_devices") == 0
    assert [(one.name, one.labels.get("finding"), one.labels["device"]) for one in metrics.samples
            if "device" in one.labels] == [("rdma_finding", "device_missing", "renamed")]


def test_open_files_hold_nothing_and_follow_a_device_that_is_made_anew(lab):
    def held():
        return lab.run(f"readlink /proc/{exporter.pid}/fd/* || true")

    def rdma_sockets():
        """Each would keep ib_core loaded. 20 is NETLINK_RDMA."""
        rows = map(str.split, lab.run("cat /proc/net/netlink").splitlines())
        return [row for row in rows if row[1] == "20" and f"socket:[{row[-1]}]" in held()]

    link = lab.device("hw0")
    exporter = lab.exporter("--device.include 'hw0|hw1'")
    for _ in range(3):
        assert exporter.scrape().value("rdma_hw_stat_total", counter="submitted_cmds") == 77
    assert "hw0/hw_counters/submitted_cmds" in held()
    eventually(lambda: rdma_sockets() == [])

    lab.run(f"rdma link delete hw0 && rdma link add plain type rxe netdev {link} && "
            "rdma dev set plain name hw0")
    metrics = exporter.scrape()
    assert metrics.failed() == set()
    assert metrics.value("rdma_port_state_id", device="hw0") == 4
    assert metrics.value("rdma_hw_stat_total", counter="submitted_cmds") is None
    assert "submitted_cmds" not in held()


def test_without_uverbs_nodes_only_the_limits_are_lost(lab):
    lab.undo_with("chmod 666 /dev/infiniband/*")
    lab.run("chmod 600 /dev/infiniband/*")
    exporter = lab.exporter("--device.include rxe0")
    for _ in range(2):
        metrics = exporter.scrape()
        assert metrics.failed() == {("limits", "rxe0")}
        assert metrics.select("rdma_resource_max") == []
        assert metrics.held()["qp"] == 1
    assert exporter.log().count("level=warn") == 1
    lab.run("chmod 666 /dev/infiniband/*")
    assert exporter.scrape().failed() == set()


@pytest.mark.parametrize("launcher, flags", [
    (WITHOUT_LIBIBVERBS, ""),
    (after_mounting("-t tmpfs none /dev && mknod -m 666 /dev/null c 1 3"),
     "--collector.limits.optional")], ids=["no library", "no nodes"])
def test_where_verbs_are_not_expected_only_the_maxima_are_missing(lab, launcher, flags):
    whole, bare = (Metrics(lab.run(f"{start} rdma-resource-exporter print {flags} 2>/dev/null"))
                   for start in (NOBODY, launcher))
    assert bare.failed() == set() and bare.select("rdma_collector_errors_total") == []
    assert whole.names() - bare.names() == {"rdma_resource_max"}
    status, text = lab.command(f"doctor {flags}", launcher)
    assert status == 1 and ("is missing" if flags else "install libibverbs") in text


def test_a_libibverbs_that_tells_no_device_index(guest, lab):
    """As before rdma-core 30."""
    lab.run("mkdir -p /run/tmp/old && sed s/ibv_get_device_index/ibv_get_device_other/ "
            "/usr/lib/*/libibverbs.so.1 >/run/tmp/old/libibverbs.so.1")
    exporter = lab.exporter(launcher=f"{NOBODY} env LD_LIBRARY_PATH=/run/tmp/old")
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_resource_max", "resource", device="rxe1") == guest.limits("rxe1")
    assert "/run/tmp/old/libibverbs" in lab.run(f"cat /proc/{exporter.pid}/maps")


def test_devices_of_other_network_namespaces(guest, lab):
    lab.undo_with("rdma system set netns shared")
    lab.run("rdma system set netns exclusive")
    lab.device("hw_named")
    lab.device("hw_bare")
    lab.undo_with("ip netns delete pod")
    lab.run("ip netns add pod && rdma dev set hw_named netns pod")
    holder = lab.start("exec unshare --net sleep 600")
    eventually(lambda: "sleep" in lab.run(f"cat /proc/{holder.pid}/comm"))
    lab.run(f"ip netns attach bare {holder.pid} && rdma dev set hw_bare netns bare && "
            "ip netns delete bare")
    process = lab.workload("hw_named", "mr=3", launcher="ip netns exec pod")

    blind = lab.exporter().scrape()
    assert blind.labels("rdma_exporter_info")["netns_mode"] == "exclusive"
    assert set(blind.sum_by("rdma_device_info", "device")) == {"rxe0", "rxe1", "ageing"}
    denied = Metrics(lab.run(f"{NOBODY} rdma-resource-exporter print --netns.all 2>/dev/null"))
    assert denied.failed() == {("netns", "")}

    exporter = lab.exporter("--netns.all", launcher="")
    metrics = exporter.scrape()
    assert metrics.failed() == set()
    inode = lab.run(f"stat -Lc %i /proc/{holder.pid}/ns/net").strip()
    assert metrics.labels("rdma_device_info", device="hw_named")["netns"] == "pod"
    assert metrics.labels("rdma_device_info", device="hw_bare")["netns"] == inode
    assert metrics.held(device="hw_named", pid=process.pid)["mr"] == 3
    assert metrics.value("rdma_resource_max", device="hw_named", resource="mr") > 0
    assert metrics.value("rdma_hw_stat_total", device="hw_named", counter="tx_bytes") == 1000
    assert metrics.labels("rdma_port_info", device="hw_named")["link_layer"] == "Ethernet"

    # As in a container that has the host's /sys and a network of its own.
    apart = Metrics(lab.run("unshare --net rdma-resource-exporter print --netns.all 2>/dev/null"))
    assert apart.value("rdma_resource_current", device="rxe1", resource="qp") == (
        guest.summary("rxe1")["qp"])

    # A device comes home only when its namespace has really been destroyed.
    process.kill()
    holder.kill()
    lab.run("ip netns delete pod")
    eventually(lambda: {"hw_named", "hw_bare"} <= {one["ifname"] for one in guest.rdma("dev show")})
    assert "netns" not in exporter.scrape().labels("rdma_device_info", device="hw_named")


def test_prometheus_scrapes_the_guest(lab, tmp_path):
    lab.workload("rxe0", "mr=17", b'we"ird\xff')
    exporter = lab.exporter()
    (port,) = free_ports(1)
    (tmp_path / "config").write_text(json.dumps({"scrape_configs": [{
        "job_name": "rdma", "scrape_interval": "3s", "scrape_timeout": "3s",
        "static_configs": [{"targets": [f"127.0.0.1:{exporter.port}"]}]}]}))
    prometheus = subprocess.Popen(
        [debian_program("prometheus", "prometheus"), f"--config.file={tmp_path}/config",
         f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address=127.0.0.1:{port}"],
        stderr=subprocess.DEVNULL)
    lab.callback(prometheus.wait)
    lab.callback(prometheus.kill)

    def answer():
        response = fetch(port, '/api/v1/query?query=rdma_process_resources'
                               '{device="rxe0",resource="mr"}')
        return response.status == 200 and json.loads(response.body)["data"]["result"]

    (series,) = eventually(answer)
    assert (series["metric"]["comm"], series["value"][1]) == ('we"ird\\xff', "17")
