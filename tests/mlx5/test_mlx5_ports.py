"""Ports, counters and PCIe, and what reading them asks of the firmware."""

import re
import time

import rdma_tool
from tools import assert_settles, eventually

PORT = "/sys/class/infiniband/mlx5_1/ports/1"
SECOND = {"device": "mlx5_1"}


def files_in(lab, folder):
    lines = lab.run(f"cd {folder} && grep . *").splitlines()
    return {name: int(value) for name, value in (line.split(":") for line in lines)}


def set_counters(lab, target, settings):
    """On the second adapter, until the test ends."""
    lab.undo_with(f"firmware -a 1 set {target} " + re.sub(r"=\w+", "=0", settings))
    lab.firmware(f"set {target} {settings}", 1)


def test_port_follows_the_firmware(guest, lab):
    exporter = lab.patient_exporter()
    metrics = exporter.scrape()
    link = {"ib": {"link_layer": "InfiniBand"},
            "roce": {"link_layer": "Ethernet", "netdev": "net1"}}[guest.adapter]
    assert metrics.labels("rdma_port_info", **SECOND) == {**SECOND, "port": "1", **link}
    assert lab.run(f"cat {PORT}/rate").startswith("200 Gb/sec")
    assert metrics.value("rdma_port_rate_bytes_per_second", **SECOND) == 200e9 / 8
    (listed,) = guest.rdma("dev show mlx5_1")
    assert metrics.labels("rdma_device_info", **SECOND) == {
        **SECOND, "node_type": "CA", "protocol": guest.adapter, "node_guid": listed["node_guid"],
        "firmware": "20.99.0001", "driver": "mlx5_core", "board_id": "MODEL_0000001",
        "pci_address": "0000:02:00.0"}

    def states():
        metrics = exporter.scrape()
        return [(metrics.value("rdma_port_state_id", device=device),
                 metrics.value("rdma_port_physical_state_id", device=device))
                for device in ("mlx5_0", "mlx5_1")]

    def in_sysfs():
        lines = lab.run(f"cat {PORT}/state {PORT}/phys_state").splitlines()
        return tuple(int(line.split(":")[0]) for line in lines)

    active, down = (4, 5), (1, {"ib": 2, "roce": 3}[guest.adapter])
    lab.undo_with("firmware -a 1 port up")
    for order, expected in (("down", down), ("up", active)):
        lab.firmware(f"port {order}", 1)
        assert_settles(in_sysfs, expected)
        assert_settles(states, [active, expected])


def test_counters_agree_with_sysfs_and_rdma(guest, lab):
    # On RoCE, two of the kernel's three sets are the netdev's.
    for number in {"ib": [1], "roce": [1, 2, 3]}[guest.adapter]:
        set_counters(lab, f"q:{number}", "out_of_buffer=11 local_ack_timeout_err=0xffffffff")
    set_counters(lab, "congestion", "np_cnp_sent_high=1 np_cnp_sent_low=2")
    set_counters(lab, "traffic", "transmitted_ib_unicast.octets=0x50000000000 "
                 "transmitted_ib_unicast.packets=30 transmitted_ib_multicast.packets=1 "
                 "received_ib_unicast.octets=8000 received_ib_unicast.packets=40")
    set_counters(lab, "ppcnt:0x20:ib_port_cntrs_grp_data_layout",
                 "symbol_error_counter=7 link_downed_counter=255 port_xmit_wait=900")
    metrics = lab.patient_exporter().scrape()
    assert metrics.failed() == set()

    driver = metrics.sum_by("rdma_hw_stat_total", "counter", **SECOND)
    assert driver == rdma_tool.counters(guest, "mlx5_1")
    assert (driver["out_of_buffer"], driver["local_ack_timeout_err"], driver["np_cnp_sent"]) == (
        11, 2**32 - 1, 2**32 + 2)
    assert metrics.value("rdma_hw_events_total", event="out_of_buffer", counter="out_of_buffer",
                         **SECOND) == 11
    assert metrics.value("rdma_hw_stat_total", device="mlx5_0", counter="np_cnp_sent") == 0

    files = files_in(lab, f"{PORT}/counters")
    assert [metrics.value(f"rdma_port_{name}_total", **SECOND) for name in (
        "transmit_bytes", "receive_bytes", "transmit_packets", "receive_packets")] == [
        4 * files.pop("port_xmit_data"), 4 * files.pop("port_rcv_data"),
        files.pop("port_xmit_packets"), files.pop("port_rcv_packets")] == [5 << 40, 8000, 31, 40]
    assert metrics.sum_by("rdma_port_stat_total", "counter", **SECOND) == files
    assert (files["symbol_error"], files["port_xmit_wait"]) == (7, 900)
    saturated = metrics.sum_by("rdma_port_stat_saturated", "counter", **SECOND)
    assert [name for name, value in saturated.items() if value] == ["link_downed"]


def test_only_ethernet_has_netdev_statistics_and_they_agree_with_ethtool(guest, lab):
    set_counters(lab, "ppcnt:0x10:eth_per_prio_grp_data_layout",
                 "rx_pause_low=21 rx_discards_low=4")
    set_counters(lab, "ppcnt:0:eth_802_3_cntrs_grp_data_layout",
                 "a_frame_check_sequence_errors_high=1")
    metrics = lab.patient_exporter("--device.include mlx5_1").scrape()
    assert metrics.failed() == set()
    if guest.adapter == "ib":
        assert metrics.select("rdma_netdev_stat_total") == []
        return

    listed = {name: int(n) for name, n in re.findall(r"(\w+): (\d+)", lab.run("ethtool -S net1"))}
    chosen = metrics.sum_by("rdma_netdev_stat_total", "counter", port=1, netdev="net1")
    assert chosen.items() <= listed.items()
    assert {"rx_prio3_pause": 21, "rx_prio3_discards": 4, "rx_crc_errors_phy": 2**32,
            "tx_pause_ctrl_phy": 0, "link_down_events_phy": 0}.items() <= chosen.items()
    assert metrics.value("rdma_hw_events_total", event="pause", counter="rx_prio3_pause") == 21


def test_optional_counter_has_a_value_while_it_is_on(guest, lab):
    set_counters(lab, "flow", "packets=9")
    exporter = lab.patient_exporter("--device.include mlx5_1")

    def optional():
        metrics = exporter.scrape()
        return (metrics.sum_by("rdma_hw_stat_enabled", "counter"),
                metrics.value("rdma_hw_stat_total", counter="cc_rx_cnp_pkts"))

    (listed,) = guest.rdma("statistic mode supported link mlx5_1/1")
    off = dict.fromkeys(listed["supported optional-counters"], 0)
    assert "cc_rx_ce_pkts" in off and optional() == (off, None)
    # Switching one on takes a flow table, which the model has only for Ethernet.
    if guest.adapter == "roce":
        lab.undo_with("rdma statistic unset link mlx5_1/1 optional-counters")
        lab.run("rdma statistic set link mlx5_1/1 optional-counters cc_rx_cnp_pkts")
        assert_settles(optional, (off | {"cc_rx_cnp_pkts": 1}, 9))


def test_pcie_link_that_trains_low(lab):
    lab.undo_with("firmware -a 1 link 4 16")
    lab.firmware("link 3 8", 1)
    metrics = lab.patient_exporter().scrape()
    assert metrics.sum_by("rdma_pcie_lanes", "device") == {"mlx5_0": 16, "mlx5_1": 8}
    assert metrics.sum_by("rdma_pcie_transfers_per_second", "device") == {
        "mlx5_0": 16e9, "mlx5_1": 8e9}
    assert metrics.sum_by("rdma_pcie_max_lanes", "end", **SECOND) == {"adapter": 16, "slot": 16}
    assert metrics.sum_by("rdma_pcie_max_transfers_per_second", "end", **SECOND) == {
        "adapter": 16e9, "slot": 16e9}
    assert metrics.sum_by("rdma_pcie_errors_total", "severity", **SECOND) == {
        "correctable": 0, "nonfatal": 0, "fatal": 0}


# Beside those for QPs and counter sets.
USUAL_COMMANDS = {
    "ib": {"ACCESS_REG/PPCNT": 14, "QUERY_VPORT_COUNTER": 8, "QUERY_Q_COUNTER": 1,
           "QUERY_CONG_STATISTICS": 1, "QUERY_HCA_VPORT_CONTEXT": 1, "ACCESS_REG/PTYS": 1,
           "ACCESS_REG/PMTU": 2, "ACCESS_REG/PVLC": 1},
    "roce": {"ACCESS_REG/PPCNT": 29, "QUERY_VPORT_COUNTER": 9, "QUERY_Q_COUNTER": 3,
             "QUERY_CONG_STATISTICS": 1, "QUERY_NIC_VPORT_CONTEXT": 1, "ACCESS_REG/PTYS": 1,
             "ACCESS_REG/PFCC": 4}}


def assert_scrape_sends_at_most(lab, exporter, bounds):
    """One of six must, since the driver has work of its own and the exporter rereads by age."""
    def commands_of_a_fresh_scrape():
        lab.firmware_counts()
        began = time.monotonic()
        ages = exporter.scrape().select("rdma_collector_age_seconds")
        return max(age.value for age in ages) <= time.monotonic() - began and lab.firmware_counts()

    for _ in range(6):
        counts = eventually(commands_of_a_fresh_scrape, 120)
        excess = {name: count for name, count in counts.items() if count > bounds.get(name, 0)}
        if not excess:
            break
    assert excess == {} and set(counts) == set(bounds)


def series_of_ports(metrics):
    return {(sample.name, *sorted(sample.labels.items())) for sample in metrics.samples
            if sample.name.startswith(("rdma_port_", "rdma_hw_", "rdma_netdev_"))}


def test_firmware_commands_of_a_settled_scrape(guest, lab):
    usual = USUAL_COMMANDS[guest.adapter]
    lab.workload("mlx5_0", "qp=10 mr=20 cq=5")
    exporter = lab.patient_exporter("--device.include mlx5_0")
    first = exporter.scrape()
    qps = first.value("rdma_resource_current", resource="qp")
    assert_scrape_sends_at_most(lab, exporter, {**usual, "QUERY_QP": qps})
    assert series_of_ports(exporter.scrape()) == series_of_ports(first), "remembering loses none"

    lab.undo_with("rdma statistic qp set link mlx5_0/1 auto off")
    lab.run("rdma statistic qp set link mlx5_0/1 auto type on")
    lab.workload("mlx5_0", "qp=2 qp=1,init,ud")
    # The kernel reads each set for each of the port's counters, and the exporter's dump reads it
    # once. Before that dump the exporter tries one of the port's files, which reads everything.
    sets, counters = 2, len(rdma_tool.counters(guest, "mlx5_0"))
    assert_scrape_sends_at_most(lab, exporter, {
        **usual, "QUERY_QP": qps + 3,
        "QUERY_Q_COUNTER": usual["QUERY_Q_COUNTER"] + sets * (counters + 1) + 1 + sets,
        "QUERY_CONG_STATISTICS": 2, "ACCESS_REG/PPCNT": usual["ACCESS_REG/PPCNT"] + 1})
