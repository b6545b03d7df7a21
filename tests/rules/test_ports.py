"""Each test has the trouble on d0, and beside it what must stay silent."""

D0 = {"device": "d0", "port": "1"}


def port(metric, device, more=""):
    return f'rdma_{metric}{{device="{device}",port="1",{more}}}'


def counter(metric, device, name):
    return port(f"{metric}_stat_total", device, f'counter="{name}"')


def test_a_port_that_went_down(promtool):
    promtool(20, {
        port("port_state_id", "d0"): "4+0x9 1+0x10",
        'rdma_process_resources{device="d0",pid="0",comm="[nvme_rdma]",resource="qp"}': 8,
        port("port_state_id", "never_up"): 1,
        port("port_state_id", "came_up"): "2+0x9 4+0x10",
        port("port_state_id", "blinked"): "4+0x9 1 4+0x9",
        port("port_state_id", "vf"): "4 1 4 1 4 1+0x15",
        'rdma_device_info{device="vf",parent="d0"}': 1,
    }, [("RdmaPortDown", D0, "Port 1 of d0 on n1 is no longer active. "
                             "[nvme_rdma] has the most QPs on the device.")])


def test_a_name_that_was_a_virtual_functions(promtool):
    promtool(40, {
        port("port_state_id", "d0"): "4+0x30 1+0x10",
        'rdma_device_info{device="d0",parent="d9"}': "1+0x5 stale",
        'rdma_device_info{device="d0"}': "_x7 1+0x33",
    }, [("RdmaPortDown", D0, "Port 1 of d0 on n1 is no longer active.")])


def test_flaps_are_seen_in_the_state_or_between_scrapes(promtool):
    promtool(20, {
        port("port_state_id", "d0"): "4 1 4 4 1 4 4 1 4+0x12",
        port("port_state_id", "d1"): 4, counter("port", "d1", "link_downed"): "0 1 2 3 4+0x16",
        counter("port", "long_ago", "link_downed"): 200,
        counter("port", "rebooted", "link_downed"): "200+0x9 0 1+0x9",
    }, [("RdmaPortFlapping", D0, "Port 1 of d0 on n1 went down 3 times in 30 minutes."),
        ("RdmaPortFlapping", {**D0, "device": "d1"},
         "Port 1 of d1 on n1 went down 4 times in 30 minutes.")])


def test_a_rate_below_the_siblings(promtool):
    series = {}
    for device, board, layer, state, rate in [
            ("d0", "A", "InfiniBand", 4, 25), ("sibling", "A", "InfiniBand", 4, 50),
            ("other_model", "B", "InfiniBand", 4, 12), ("other_layer", "A", "Ethernet", 4, 12),
            ("unplugged", "A", "InfiniBand", 1, 1)]:
        series.update({f'rdma_device_info{{device="{device}",board_id="{board}"}}': 1,
                       port("port_info", device, f'link_layer="{layer}"'): 1,
                       port("port_state_id", device): state,
                       port("port_rate_bytes_per_second", device): rate})
    promtool(20, series, [(
        "RdmaPortSlow", {**D0, "board_id": "A", "link_layer": "InfiniBand"},
        "Port 1 of d0 on n1 runs at 50% of the rate of the host's fastest such port.")])


def test_errors_and_pauses_must_keep_rising(promtool):
    burst = "0 0 9000000+0x28"
    promtool(30, {
        counter("port", "d0", "symbol_error"): "0+6x30",
        counter("hw", "d0", "packet_seq_err"): "0+1200x30",
        counter("netdev", "d0", "rx_prio3_pause"): "0+120000x30",
        counter("port", "d1", "symbol_error"): burst,
        counter("hw", "d1", "packet_seq_err"): burst,
        counter("netdev", "d1", "rx_prio3_pause"): burst,
        counter("port", "d1", "unicast_rcv_packets"): "0+900000x30",
        counter("hw", "d1", "rx_write_requests"): "0+900000x30",
        counter("netdev", "d1", "rx_prio3_pause_duration"): "0+900000x30",
    }, [(alert, {**D0, "counter": name}, f"{name} rises by {rate} on port 1 of d0 on n1.")
        for alert, name, rate in [("RdmaPortLinkErrors", "symbol_error", "6 a minute"),
                                  ("RdmaPortTransportErrors", "packet_seq_err", "20 a second"),
                                  ("RdmaPortPaused", "rx_prio3_pause", "2k a second")]])


def test_a_device_that_disappeared(promtool):
    gone = "1+0x5 stale"
    promtool(14, {
        'rdma_collector_success{collector="devices"}': 1,
        'rdma_device_info{device="d0",firmware="1"}': gone,
        'rdma_collector_success{collector="info",device="d0"}': gone,
        'rdma_device_info{device="vf",parent="d1"}': gone,
        'rdma_device_info{device="vf"}': "_x6 1 stale",
        'rdma_device_info{device="upgraded",firmware="1"}': gone,
        'rdma_device_info{device="upgraded",firmware="2"}': "_x6 1+0x8",
        'rdma_collector_success{collector="info",device="upgraded"}': 1,
        'rdma_device_info{instance="unreachable",device="d0"}': gone,
        'rdma_collector_success{instance="unreachable",collector="devices"}': gone,
        'rdma_collector_success{instance="unreachable",collector="info",device="d0"}': gone,
    }, [("RdmaDeviceMissing", {"device": "d0"}, "n1 no longer has d0.")])


def test_a_renamed_device_has_not_disappeared(promtool):
    identity = 'node_guid="02",pci_address="0000:3b:00.0"'
    promtool(14, {
        'rdma_collector_success{collector="devices"}': 1,
        f'rdma_device_info{{device="old",{identity}}}': "1+0x5 stale",
        f'rdma_device_info{{device="new",{identity}}}': "_x6 1+0x8",
        'rdma_device_info{device="d0",node_guid="03",pci_address="0000:3b:00.1"}': "1+0x5 stale",
    }, [("RdmaDeviceMissing", {"device": "d0"}, "n1 no longer has d0.")])


def test_a_lost_adapter_is_missed_though_its_name_has_passed_on(promtool):
    def info(device, address):
        identity = f'node_guid="{address}",pci_address="{address}"'
        return f'rdma_device_info{{device="{device}",{identity}}}'

    before, after = "1+0x5 stale", "_x6 1+0x8"
    promtool(14, {
        'rdma_collector_success{collector="devices"}': 1,
        **{f'rdma_collector_success{{collector="info",device="{name}"}}': 1
           for name in ("d1", "unreadable", "swapped")},
        info("d1", "5e:00.0"): before, info("d2", "86:00.0"): before, info("d1", "86:00.0"): after,
        info("left", "3b:00.0"): before, info("right", "3b:00.1"): before,
        info("mlx5_bond_0", "3b:00.0"): after, info("unreadable", "af:00.0"): before,
        info("swapped", "d8:00.0"): before,
        'rdma_device_info{device="swapped",node_guid="new",pci_address="d8:00.0"}': after,
    }, [("RdmaDeviceMissing", {"device": "d1"}, "n1 no longer has d1.")])


def test_planes_and_reboots_are_no_trouble(promtool):
    series = {"process_start_time_seconds": "0+0x39 1+0x39 2+0x39 3+0x30",
              port("port_state_id", "rebooted"): "4+0x39 2 4+0x38 2 4+0x38 2 4+0x29"}
    for device, parent, rate in [("d0", "", 100), ("smi0", "d0", 25)]:
        series.update({f'rdma_device_info{{device="{device}",parent="{parent}"}}': 1,
                       port("port_info", device): 1, port("port_state_id", device): 4,
                       port("port_rate_bytes_per_second", device): rate})
    promtool(150, series)


def test_a_lone_bond_loses_a_link_and_an_infiniband_port_discards(promtool):
    promtool(25, {
        port("port_state_id", "d0"): 4, port("port_bonded_links", "d0"): 2,
        port("port_bonded_links_up", "d0"): "2+0x4 1+0x20",
        counter("port", "d0", "port_xmit_discards"): "0+1200x25",
    }, [("RdmaBondDegraded", D0, "Port 1 of d0 on n1 has links that are down: 1."),
        ("RdmaPortTransportErrors", {**D0, "counter": "port_xmit_discards"},
         "port_xmit_discards rises by 20 a second on port 1 of d0 on n1.")])


def test_events_alert_whatever_the_vendor_calls_them(promtool):
    def event(device, meaning, name):
        return port("hw_events_total", device, f'event="{meaning}",counter="{name}"')

    promtool(30, {
        event("d0", "link_error", "a"): "0+6x30", event("d0", "receive_drop", "b"): "0+1200x30",
        event("d0", "pause", "c"): "0+120000x30", event("d0", "refused_creation", "d"): "0+10x30",
        event("d1", "congestion_notification", "e"): "0+900000x30",
        event("d1", "refused_creation", "d"): "5 5 9+0x28",
    }, [(alert, {**D0, "counter": name}, f"{name} rises by {rate} d0 on n1.")
        for alert, name, rate in [("RdmaPortLinkErrors", "a", "6 a minute on port 1 of"),
                                  ("RdmaPortTransportErrors", "b", "20 a second on port 1 of"),
                                  ("RdmaPortPaused", "c", "2k a second on port 1 of"),
                                  ("RdmaCreationsRefused", "d", "10 a minute on")]])


def test_ports_in_lasting_trouble(promtool):
    def saturated(device, name):
        return port("port_stat_saturated", device, f'counter="{name}"')

    promtool(130, {
        counter("port", "d0", "link_downed"): "7+0x29 8+0x39 9+0x39 10+0x20",
        counter("port", "twice", "link_downed"): "7+0x39 8+0x39 9+0x50",
        port("port_state_id", "d1"): 2, port("port_state_id", "booting"): "2+0x9 4+0x120",
        port("port_state_id", "d2"): 4, saturated("d2", "symbol_error"): 1,
        saturated("d2", "link_downed"): 1, saturated("booting", "port_xmit_wait"): 1,
        port("port_state_id", "uncabled"): 1, saturated("uncabled", "symbol_error"): 1,
        port("port_state_id", "representor"): "4+0x9 1+0x120",
        port("port_representor", "representor"): 1,
    }, [("RdmaPortUnstable", D0, "Port 1 of d0 on n1 went down 3 times in 12 hours."),
        ("RdmaPortNotConfigured", {**D0, "device": "d1"},
         "Port 1 of d1 on n1 has a link, but has not become active."),
        ("RdmaPortCountersSaturated", {**D0, "device": "d2"}, "Port 1 of d2 on n1 has error "
         "counters that have stopped at their highest value: 2.")])


def test_a_bond_is_compared_link_by_link(promtool):
    series = {}
    for device, rate in [("d0", 25), ("whole", 50), ("plain", 25)]:
        series.update({f'rdma_device_info{{device="{device}"}}': 1, port("port_info", device): 1,
                       port("port_state_id", device): 4,
                       port("port_rate_bytes_per_second", device): rate})
    series.update({port("port_bonded_links", bond): 2 for bond in ("d0", "whole")})
    promtool(20, series, [(
        "RdmaPortSlow", D0,
        "Port 1 of d0 on n1 runs at 50% of the rate of the host's fastest such port.")])


def test_pcie(promtool):
    series = {}
    for device, state, lanes, speed, slot_speed in [
            ("d0", 4, 8, 32, 32), ("old_slot", 4, 16, 16, 16), ("idle", 1, 16, 2.5, 32)]:
        at = f'device="{device}"'
        series.update({
            port("port_state_id", device): state, f"rdma_pcie_lanes{{{at}}}": lanes,
            f'rdma_pcie_max_lanes{{{at},end="adapter"}}': 16,
            f"rdma_pcie_transfers_per_second{{{at}}}": speed,
            f'rdma_pcie_max_transfers_per_second{{{at},end="adapter"}}': 32,
            f'rdma_pcie_max_transfers_per_second{{{at},end="slot"}}': slot_speed})
    promtool(20, {
        **series, 'rdma_pcie_errors_total{device="d0",severity="fatal"}': "0+0x9 2+0x10",
        'rdma_pcie_errors_total{device="idle",severity="nonfatal"}': 40,
        'rdma_pcie_errors_total{device="idle",severity="correctable"}': "900+1x20",
    }, [("RdmaPcieLinkDegraded", {"device": "d0"}, "The PCIe link of d0 on n1 has 50% of the "
         "bandwidth that the adapter and its slot allow."),
        ("RdmaPcieErrors", {"device": "d0"}, "d0 on n1 has reported 2 PCIe errors in 30 minutes.")])
