"""Small sysfs trees in the shape of each vendor's adapter."""

import pytest

from exposition import check_with_promtool


def port(number, rate, link_layer, state="4: ACTIVE", physical="5: LinkUp", **folders):
    files = {"state": state, "phys_state": physical, "rate": rate, "link_layer": link_layer}
    for folder, counters in folders.items():
        files.update({f"{folder}/{name}": value for name, value in counters.items()})
    return {f"ports/{number}/{name}": value for name, value in files.items()}


def traffic(metrics, **labels):
    return [metrics.value(f"rdma_port_{name}_total", **labels) for name in
            ("transmit_bytes", "receive_bytes", "transmit_packets", "receive_packets")]


def counters(metrics, name="rdma_hw_stat_total", **labels):
    return metrics.sum_by(name, "counter", **labels)


STANDARD_TRAFFIC = {"port_xmit_data": 1000, "port_rcv_data": 2000,
                    "port_xmit_packets": 10, "port_rcv_packets": 20}
OWN_TRAFFIC = {"tx_bytes": 1000, "rx_bytes": 2000, "tx_pkts": 10, "rx_pkts": 20}


@pytest.fixture
def read(add_device, printed):
    def read_tree(files):
        add_device("sample_0", files)
        metrics = printed()
        check_with_promtool(metrics.text)
        assert metrics.failed() == set()
        return metrics
    return read_tree


def test_mlx5(read):
    metrics = read({
        "node_type": "1: CA", "node_guid": "0002:c903:00aa:bb01", "fw_ver": "28.39.1002",
        "board_id": "MT_0000000838", "ports/1/gid_attrs/ndevs/0": "ens1np0",
        **port(1, "400 Gb/sec (4X NDR)", "Ethernet",
               counters={**STANDARD_TRAFFIC, "port_xmit_wait": 4294967295, "link_downed": 254,
                         "symbol_error": 65535, "unicast_rcv_packets": 5},
               hw_counters={"lifespan": 10, "out_of_buffer": 3, "np_cnp_sent": 0})})
    assert metrics.labels("rdma_device_info") == {
        "device": "sample_0", "node_type": "CA", "node_guid": "0002:c903:00aa:bb01",
        "firmware": "28.39.1002", "board_id": "MT_0000000838"}
    assert metrics.value("rdma_port_info", link_layer="Ethernet", netdev="ens1np0") == 1
    assert metrics.value("rdma_port_rate_bytes_per_second") == 50e9
    assert traffic(metrics) == [4000, 8000, 10, 20]
    assert counters(metrics, "rdma_port_stat_total") == {
        "port_xmit_wait": 4294967295, "link_downed": 254, "symbol_error": 65535,
        "unicast_rcv_packets": 5}
    assert counters(metrics, "rdma_port_stat_saturated") == {
        "port_xmit_wait": 1, "link_downed": 0, "symbol_error": 1}
    assert counters(metrics) == {"out_of_buffer": 3, "np_cnp_sent": 0}


def test_mlx4_with_two_ports(read):
    metrics = read({
        "device/net/ib0/dev_port": 0, "device/net/ib1/dev_port": 1,
        **port(1, "56 Gb/sec (4X FDR)", "InfiniBand",
               counters={**STANDARD_TRAFFIC, "port_rcv_data": 4294967295}),
        **port(2, "2.5 Gb/sec (1X SDR)", "InfiniBand", "1: DOWN", "2: Polling",
               counters={"port_xmit_data": "N/A (no PMA)", "symbol_error": "N/A (no PMA)"})})
    assert metrics.sum_by("rdma_port_state_id", "port") == {"1": 4, "2": 1}
    assert metrics.sum_by("rdma_port_physical_state_id", "port") == {"1": 5, "2": 2}
    assert set(metrics.sum_by("rdma_port_info", "port", "netdev")) == {("1", "ib0"), ("2", "ib1")}
    assert counters(metrics, "rdma_port_stat_saturated") == {"port_rcv_data": 1}
    assert traffic(metrics, port=2) == [None] * 4
    assert metrics.select("rdma_collector_errors_total") == []


def test_mlx4_with_wide_counters_apart(read):
    metrics = read(port(
        1, "56 Gb/sec (4X FDR)", "InfiniBand",
        counters={**STANDARD_TRAFFIC, "port_xmit_data": 4294967295},
        counters_ext={"port_xmit_data_64": 1 << 40, "port_rcv_data_64": "N/A (no PMA)",
                      "port_unicast_rcv_packets": 5}))
    assert traffic(metrics) == [1 << 42, 8000, 10, 20]
    assert counters(metrics, "rdma_port_stat_total") == {"port_unicast_rcv_packets": 5}
    assert counters(metrics, "rdma_port_stat_saturated") == {}


def test_efa(read):
    metrics = read({"node_type": "7: unspecified", "hw_counters/submitted_cmds": 9,
                    "hw_counters/lifespan": 12,
                    **port(1, "100 Gb/sec (4X EDR)", "Unknown", hw_counters=OWN_TRAFFIC)})
    assert metrics.labels("rdma_device_info")["node_type"] == "UNSPECIFIED"
    assert traffic(metrics) == [1000, 2000, 10, 20]
    assert counters(metrics, port="") == {"submitted_cmds": 9}
    assert metrics.value("rdma_collector_success", collector="port_counters") is None


def test_bnxt_re(read):
    levels = {"active_qps": 4, "watermark_mrs": 8, "db_fifo_register": 2147450880}
    metrics = read(port(1, "200 Gb/sec (4X HDR)", "Ethernet",
                        hw_counters={**OWN_TRAFFIC, **levels}))
    assert counters(metrics, "rdma_hw_level") == levels
    assert counters(metrics) == OWN_TRAFFIC
    assert traffic(metrics) == [1000, 2000, 10, 20]


def test_traffic_in_both_places_is_counted_once(read):
    metrics = read(port(1, "", "Ethernet", counters=STANDARD_TRAFFIC, hw_counters=OWN_TRAFFIC))
    assert traffic(metrics) == [1000, 2000, 10, 20]


def test_irdma(read):
    metrics = read(port(
        1, "100 Gb/sec (4X EDR)", "Ethernet", counters={"port_xmit_data": "N/A (no PMA)"},
        hw_counters={"ip4OutOctets": 100, "ip6OutOctets": 1, "ip4InOctets": 200, "ip6InOctets": 2,
                     "ip4OutPkts": 30, "ip6OutPkts": 3, "ip4InPkts": 40, "RxECNMrkd": 6}))
    assert traffic(metrics) == [101, 202, 33, None]
    assert counters(metrics)["RxECNMrkd"] == 6


def test_ionic_and_mana_traffic(read):
    metrics = read({
        **port(1, "", "Ethernet", hw_counters={
            "tx_rdma_ucast_bytes": 1000, "tx_rdma_mcast_bytes": 1, "rx_rdma_ucast_bytes": 2000,
            "rx_rdma_mcast_bytes": 2}),
        **port(2, "", "Ethernet", hw_counters={
            "tx_bytes": 100, "rx_bytes": 200, "tx_packets": 1, "rx_packets": 2,
            "current_rate": 7})})
    assert traffic(metrics, port=1) == [1001, 2002, None, None]
    assert traffic(metrics, port=2) == [100, 200, 1, 2]
    assert counters(metrics, "rdma_hw_level") == {"current_rate": 7}


def test_known_counters_are_also_events(read):
    names = {"oos_drop_count": 1, "rx_out_of_buffer": 2, "np_cnp_sent": 3, "never_heard_of": 4}
    metrics = read({"hw_counters/reg_mr_err": 5, **port(1, "", "Ethernet", hw_counters=names)})
    assert counters(metrics, port=1) == names
    assert metrics.sum_by("rdma_hw_events_total", "event") == {
        "sequence_error": 1, "out_of_buffer": 2, "congestion_notification": 3,
        "refused_creation": 5}


def test_hfi1(read):
    names = {"SwLinkUp,32": 1, "SwLinkUp_32": 2, "Tx Wait": 3}
    metrics = read({"hw_counters/DRIVER_CtxtsOpen": 4, "hw_counters/RxTIDFullEr,32": 5,
                    **port(1, "100 Gb/sec (4X EDR)", "InfiniBand", "1: DOWN", "9: <unknown>",
                           counters=STANDARD_TRAFFIC, hw_counters=names)})
    assert counters(metrics, port=1) == names
    assert counters(metrics, port="") == {"RxTIDFullEr,32": 5}
    assert counters(metrics, "rdma_hw_level") == {"DRIVER_CtxtsOpen": 4}
    assert metrics.value("rdma_port_physical_state_id") == 9


def test_cxgb4(read):
    metrics = read({"node_type": "4: RNIC", "hw_counters/ip4RetransSegs": 7,
                    **port(1, "40 Gb/sec (4X QDR)", "Ethernet", physical="0: <unknown>")})
    assert metrics.labels("rdma_device_info")["node_type"] == "RNIC"
    assert counters(metrics, port="") == {"ip4RetransSegs": 7}
    assert traffic(metrics) == [None] * 4


def test_virtual_function(add_device, printed):
    pci = "../../../devices/pci0000:3a"
    add_device("sample_pf", {f"{pci}/0000:3b:00.0/infiniband/sample_pf/node_type": "1: CA"})
    add_device("sample_vf", {"node_type": "1: CA",
                             f"{pci}/0000:3b:00.2/physfn": "-> ../0000:3b:00.0",
                             f"{pci}/0000:3b:00.2/driver": "-> ../../../bus/pci/drivers/mlx5_core",
                             "device": f"-> {pci}/0000:3b:00.2"})
    assert printed().labels("rdma_device_info", device="sample_vf") == {
        "device": "sample_vf", "node_type": "CA", "driver": "mlx5_core",
        "pci_address": "0000:3b:00.2", "parent": "sample_pf"}


def test_an_odd_file_costs_one_sample(read):
    metrics = read(port(1, "Invalid argument", "Ethernet", state="", counters={
        "good": " 9007199254740991 ", "empty": "", "words": "12 apples", "negative": -1,
        "too_large": 1 << 64, "folder/inside": 1, "dangling": "-> nowhere"}))
    assert counters(metrics, "rdma_port_stat_total") == {"good": 2 ** 53 - 1}
    assert metrics.value("rdma_port_state_id") is None
    assert metrics.value("rdma_port_rate_bytes_per_second") is None
    assert metrics.value("rdma_port_physical_state_id") == 5
    assert metrics.value("rdma_collector_errors_total", reason="malformed") == 1
