"""Ports, hardware counters and QP counter sets on a real kernel."""

import re

import pytest

from guest import USER
from tools import eventually


def port_counters(guest, device):
    (entry,) = guest.rdma(f"statistic show link {device}/1")
    return {key: value for key, value in entry.items() if key not in ("ifindex", "ifname", "port")}


def test_counters_agree_with_rdma_after_traffic(guest, lab):
    server = lab.rping_server(7003)
    lab.run(f"{USER} rping -c -a 192.0.2.1 -p 7003 -C 20")
    server.kill()
    exporter = lab.exporter("--device.include rxe0")

    def quiet_scrape():
        before, metrics = port_counters(guest, "rxe0"), exporter.scrape()
        return before == port_counters(guest, "rxe0") and (before, metrics)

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


def test_levels_optional_and_device_counters(lab):
    lab.device("hw0")
    exporter = lab.exporter("--device.include hw0")
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_hw_stat_total", "port", "counter") == {
        ("1", "retransmits"): 0, ("1", "tx_bytes"): 1000, ("1", "rx_bytes"): 2000,
        ("", "submitted_cmds"): 77}
    assert metrics.sum_by("rdma_hw_level", "counter") == {"active_qps": 3}
    assert metrics.sum_by("rdma_hw_stat_enabled", "counter") == {"cc_rx_cnp_pkts": 0}
    assert metrics.value("rdma_port_transmit_bytes_total") == 1000

    lab.run("rdma statistic set link hw0/1 optional-counters cc_rx_cnp_pkts")
    metrics = exporter.scrape()
    assert metrics.value("rdma_hw_stat_enabled", counter="cc_rx_cnp_pkts") == 1
    assert metrics.value("rdma_hw_stat_total", counter="cc_rx_cnp_pkts") == 9

    lab.set_parameter("port_stats_errno", 5)
    metrics = exporter.scrape()
    assert metrics.sum_by("rdma_hw_stat_total", "counter") == {"submitted_cmds": 77}
    assert metrics.value("rdma_collector_errors_total", collector="hw_counters") == 1


def retransmits_by_pid(metrics):
    return {int(pid): value for pid, value in
            metrics.sum_by("rdma_process_hw_stat_total", "pid", counter="retransmits").items()}


def test_each_process_gets_its_own_counters_and_they_never_fall(guest, lab):
    # The test module's set number N holds N times set_value.
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto pid on")
    first = lab.workload("hw0", "qp=2 wait free-qp=2 wait qp=1")
    second = lab.workload("hw0", "qp=1 live:qp=1")
    lab.set_parameter("set_value", 100)
    exporter = lab.exporter("--device.include hw0")
    metrics = exporter.scrape()
    assert retransmits_by_pid(metrics) == {first.pid: 100, second.pid: 200 + 300}
    assert metrics.sum_by("rdma_qp_sets", "mode") == {"AUTO": 3, "MANUAL": 0}
    assert metrics.value("rdma_qp_set_bound_qps", mode="AUTO") == 4
    assert metrics.value("rdma_hw_stat_total", counter="retransmits") == (
        port_counters(guest, "hw0")["retransmits"]) == 600

    first.resume()
    lab.set_parameter("set_value", 110)
    assert retransmits_by_pid(exporter.scrape()) == {first.pid: 100, second.pid: 550}

    first.resume()
    assert [one["cntn"] for one in guest.rdma("statistic qp show link hw0/1")] == [1, 2, 3]
    assert retransmits_by_pid(exporter.scrape()) == {first.pid: 100 + 110, second.pid: 550}

    second.kill()
    assert retransmits_by_pid(exporter.scrape()) == {first.pid: 210}


def test_set_of_an_exited_thread_is_traced_through_its_qps(lab):
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto type,pid on")
    process = lab.workload("hw0", "open gone:qp=2")
    lab.set_parameter("set_value", 7)
    assert retransmits_by_pid(lab.exporter().scrape()) == {process.pid: 7}


def test_set_is_counted_once_when_its_qps_are_replaced_and_its_thread_exits(lab):
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto pid on")
    process = lab.workload("hw0", "open gone:qp=1+wait+qp=1+free-qp=1")
    lab.set_parameter("set_value", 100)
    exporter = lab.exporter("--device.include hw0")
    assert retransmits_by_pid(exporter.scrape()) == {process.pid: 100}
    process.resume()
    lab.set_parameter("set_value", 110)
    assert retransmits_by_pid(exporter.scrape()) == {process.pid: 110}


def test_set_finds_its_process_when_the_scrape_leaves_out_the_qps(lab):
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto pid on")
    exporter = lab.exporter("--device.include hw0")
    exporter.scrape("?collect[]=qp_counters")
    process = lab.workload("hw0", "open gone:qp=2")
    lab.set_parameter("set_value", 100)
    exporter.scrape("?collect[]=qp_counters")
    metrics = exporter.scrape("?collect[]=qp_counters")
    assert retransmits_by_pid(metrics) == {process.pid: 100}
    assert metrics.select("rdma_qp_set_stat_total") == []


def test_sets_by_type_and_by_hand(guest, lab):
    lab.device("hw0")
    lab.run("rdma statistic qp set link hw0/1 auto type on")
    process = lab.workload("hw0", "qp=2,init,rc qp=1,init,ud wait free-qp=3 wait qp=1")
    lab.set_parameter("set_value", 10)
    exporter = lab.exporter("--device.include hw0")

    def by_type(metrics):
        assert metrics.select("rdma_process_hw_stat_total") == []
        return metrics.sum_by("rdma_qp_set_stat_total", "qp_type", counter="retransmits")

    assert by_type(exporter.scrape()) == {"RC": 10, "UD": 20}
    process.resume()
    assert by_type(exporter.scrape()) == {"RC": 10, "UD": 20}

    lab.run("rdma statistic qp set link hw0/1 auto off")
    process.resume()
    (qp,) = [qp for qp in guest.rdma("resource show qp link hw0/1") if qp["type"] == "RC"]
    lab.run(f"rdma statistic qp bind link hw0/1 lqpn {qp['lqpn']}")
    metrics = exporter.scrape()
    assert by_type(metrics) == {"RC": 10, "UD": 20, "": 10}
    assert metrics.sum_by("rdma_qp_set_bound_qps", "mode") == {"AUTO": 0, "MANUAL": 1}

    lab.set_parameter("set_reads", 0)
    exporter.scrape("?collect[]=qp_counters")
    assert int(lab.run("cat /sys/module/rdma_test_adapter/parameters/set_reads")) == 1
