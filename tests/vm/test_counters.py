"""Ports and hardware counters on a real kernel."""

import re

import pytest

import rdma_tool
from guest import USER
from tools import eventually


def test_counters_agree_with_rdma_after_traffic(guest, lab):
    server = lab.rping_server(7003)
    lab.run(f"{USER} rping -c -a 192.0.2.1 -p 7003 -C 20")
    server.kill()
    exporter = lab.exporter("--device.include rxe0")

    def quiet_scrape():
        before, metrics = rdma_tool.counters(guest, "rxe0"), exporter.scrape()
        return before == rdma_tool.counters(guest, "rxe0") and (before, metrics)

    expected, metrics = eventually(quiet_scrape)
    assert expected["sent_pkts"] > 100
    assert metrics.sum_by("rdma_hw_stat_total", "counter", port=1) == expected
    assert metrics.value("rdma_port_transmit_packets_total") == expected["sent_pkts"]
    assert metrics.value("rdma_port_receive_packets_total") == expected["rcvd_pkts"]
    assert metrics.value("rdma_port_transmit_bytes_total") is None


def test_port_follows_its_link(lab):
    link = lab.device("flap")
    exporter = lab.exporter("--device.include flap")
    metrics = exporter.scrape()
    assert metrics.labels("rdma_port_info") == {
        "device": "flap", "port": "1", "link_layer": "Ethernet", "netdev": link}
    assert metrics.value("rdma_port_state_id") == 4
    assert metrics.value("rdma_port_physical_state_id") == 5
    gigabits = float(lab.run("cat /sys/class/infiniband/flap/ports/1/rate").split()[0])
    assert metrics.value("rdma_port_rate_bytes_per_second") == gigabits * 1e9 / 8
    assert set(metrics.sum_by("rdma_port_gid_type_info", "gid_type")) == {"RoCE v2"}
    lab.run(f"ip link set {link} mtu 4200 down")
    metrics = exporter.scrape()
    assert metrics.value("rdma_port_netdev_mtu_bytes") == 4200
    assert metrics.value("rdma_port_state_id") == 1
    assert metrics.value("rdma_port_physical_state_id") == 3


def test_netdev_statistics_agree_with_ethtool(lab):
    link = lab.device("wired", link_type="veth")
    expected = {name: int(value) for name, value in
                re.findall(r"(\w+): (\d+)", lab.run(f"ethtool -S {link}"))}
    metrics = lab.exporter("--device.include wired --collector.netdev.include '.*'").scrape()
    labels = {"port": 1, "netdev": link}
    assert metrics.sum_by("rdma_netdev_level", "counter", **labels) == {
        "peer_ifindex": expected.pop("peer_ifindex")}
    assert len(expected) > 5
    assert metrics.sum_by("rdma_netdev_stat_total", "counter", **labels) == expected
    assert lab.exporter("--device.include wired").scrape().select("rdma_netdev_stat_total") == []
    assert {row["counter"] for row in lab.json("show counters --device wired")["objects"]
            if row["source"] == "netdev"} >= set(expected)


def peers_by_netdev(lab, device):
    """A veth's peer_ifindex tells whose statistics these are."""
    exporter = lab.exporter(f"--device.include {device} --collector.netdev.include peer_ifindex")
    metrics = exporter.scrape()
    assert metrics.failed() == set()
    return metrics.sum_by("rdma_netdev_level", "netdev")


def test_port_of_a_pod_does_not_get_the_statistics_of_a_namesake(lab):
    link = lab.device("wired", link_type="veth")
    lab.undo_with("ip netns delete pod")
    lab.run(f"ip netns add pod && ip -n pod link add {link} up type veth && "
            f"ip netns exec pod rdma link add lent type rxe netdev {link}")
    lab.undo_with("rdma link delete lent")
    assert lab.run("cat /sys/class/infiniband/lent/ports/1/gid_attrs/ndevs/0") == f"{link}\n"
    assert set(peers_by_netdev(lab, "wired")) == {link}
    assert peers_by_netdev(lab, "lent") == {}


@pytest.mark.parametrize("netdev", ["bond7", "left"])
def test_bonded_port_has_the_statistics_of_each_link(lab, netdev):
    lab.undo_with("for link in bond7 left right; do ip link delete $link; done")
    lab.run("modprobe bonding max_bonds=0 && "
            "ip link add bond7 type bond mode balance-xor miimon 100 && "
            "ip link add left index 700 type veth peer name far_left index 701 && "
            "ip link add right index 710 type veth peer name far_right index 711 && "
            "ip link set left master bond7 && ip link set right master bond7 && "
            f"ip link set bond7 up && rdma link add bonded type rxe netdev {netdev}")
    lab.undo_with("rdma link delete bonded")
    assert peers_by_netdev(lab, "bonded") == {"left": 701, "right": 711}
    lab.run("ip link set far_left up && ip link set far_right up")
    exporter = lab.exporter("--device.include bonded")
    # A veth link has 10 Gb/s.
    eventually(lambda: exporter.scrape().value("rdma_port_rate_bytes_per_second") == 20e9 / 8)
    assert exporter.scrape().value("rdma_port_bonded_links") == 2
    lab.run("ip link set far_right down")
    eventually(lambda: exporter.scrape().value("rdma_port_bonded_links_up") == 1)


def test_levels_and_device_counters(lab):
    lab.device("hw0")
    exporter = lab.exporter("--device.include hw0")
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_hw_stat_total", "port", "counter") == {
        ("1", "retransmits"): 0, ("1", "tx_bytes"): 1000, ("1", "rx_bytes"): 2000,
        ("", "submitted_cmds"): 77}
    assert metrics.sum_by("rdma_hw_level", "counter") == {"active_qps": 3}
    assert metrics.value("rdma_port_transmit_bytes_total") == 1000

    lab.set_parameter("port_stats_errno", 5)
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_hw_stat_total", "counter") == {"submitted_cmds": 77}
    assert metrics.value("rdma_collector_errors_total", collector="hw_counters") == 1
