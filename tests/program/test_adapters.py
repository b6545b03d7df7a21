"""Sysfs trees of devices that are not plain adapters, and of PCIe links."""

import pytest

from test_vendors import STANDARD_TRAFFIC, port, traffic

PCI = "../../../devices/pci0000:3a"
FUNCTION = f"{PCI}/0000:3b:00.0"
NET = "../../net"


def test_subfunction(add_device, printed):
    home = "devices/pci0000:3a/0000:3b:00.0"
    add_device("sample_pf", {f"{FUNCTION}/infiniband/sample_pf/node_type": "1: CA",
                             f"{FUNCTION}/core.sf.2/sfnum": 88,
                             f"{FUNCTION}/core.sf.2/infiniband/sample_sf/device": "-> ../..",
                             "../sample_sf": f"-> ../../{home}/core.sf.2/infiniband/sample_sf"})
    metrics = printed()
    assert metrics.labels("rdma_device_info", device="sample_sf")["parent"] == "sample_pf"
    assert metrics.select("rdma_collector_success", collector="pcie") == []


def ports_with(names):
    files = {}
    for number, name in enumerate(names, start=1):
        state = "4: ACTIVE" if name in ("p0", "p1") else "1: DOWN"
        files.update(port(number, "100 Gb/sec (4X EDR)", "Ethernet", state,
                          counters=STANDARD_TRAFFIC, hw_counters={"vport_out_of_buffer": 1}))
        if name:
            files.update({f"ports/{number}/gid_attrs/ndevs/0": f"eth{number}",
                          f"{NET}/eth{number}/phys_port_name": name})
    return files


@pytest.mark.parametrize("names, uplinks", [
    (["pf0", "pf0vf1", "c1pf0sf2", "", "p0"], {"5"}), (["p0", "", "", "", ""], {"1"}),
    (["p0", "p1"], {"1", "2"})])
def test_only_uplinks_have_traffic_and_are_checked(add_device, printed, run, names, uplinks):
    add_device("sample_0", ports_with(names))
    metrics = printed()
    every = {str(number + 1) for number in range(len(names))}
    assert set(metrics.sum_by("rdma_port_representor", "port")) == every - uplinks
    assert set(metrics.sum_by("rdma_port_transmit_bytes_total", "port")) == uplinks
    assert set(metrics.sum_by("rdma_port_rate_bytes_per_second", "port")) == uplinks
    assert set(metrics.sum_by("rdma_hw_stat_total", "port")) == every
    assert traffic(metrics, port=min(uplinks)) == [4000, 8000, 10, 20]
    assert "DOWN" not in run("check", "--expect-active").stdout


@pytest.mark.parametrize("named", ["bond7", "left"])
@pytest.mark.parametrize("mode, speed, rate, links", [
    ("802.3ad 4", 400000, 50e9, 2), ("balance-xor 2", 200000, 25e9, 2),
    ("active-backup 1", 200000, 25e9, None), ("802.3ad 4", -1, 25e9, None)])
def test_bond(add_device, printed, named, mode, speed, rate, links):
    add_device("sample_0", {
        **port(1, "200 Gb/sec (4X HDR)", "Ethernet"), "ports/1/gid_attrs/ndevs/0": named,
        f"{NET}/bond7/bonding/slaves": "left right", f"{NET}/bond7/bonding/mode": mode,
        f"{NET}/bond7/speed": speed, f"{NET}/left/master": "-> ../bond7"})
    metrics = printed()
    assert metrics.value("rdma_port_rate_bytes_per_second") == rate
    assert metrics.value("rdma_port_bonded_links") == links


def test_pcie(add_device, printed):
    add_device("sample_0", {
        "device": f"-> {FUNCTION}", f"{PCI}/max_link_width": 16,
        f"{PCI}/max_link_speed": "16.0 GT/s PCIe", f"{FUNCTION}/numa_node": 1,
        f"{FUNCTION}/max_link_width": 16, f"{FUNCTION}/max_link_speed": "32.0 GT/s PCIe",
        f"{FUNCTION}/current_link_width": 8, f"{FUNCTION}/current_link_speed": "2.5 GT/s",
        f"{FUNCTION}/aer_dev_correctable": "RxErr 3\nBadTLP 2\nTOTAL_ERR_COR 4",
        f"{FUNCTION}/aer_dev_fatal": "Undefined 0\nTOTAL_ERR_FATAL 0"})
    metrics = printed()
    assert metrics.value("rdma_pcie_lanes") == 8
    assert metrics.value("rdma_pcie_transfers_per_second") == 2.5e9
    assert metrics.sum_by("rdma_pcie_max_transfers_per_second", "end") == {
        "adapter": 32e9, "slot": 16e9}
    assert metrics.sum_by("rdma_pcie_errors_total", "severity") == {"correctable": 4, "fatal": 0}
    assert metrics.value("rdma_device_numa_node") == 1


def test_what_pcie_does_not_know_is_absent(add_device, printed):
    add_device("sample_0", {
        "device": f"-> {FUNCTION}", f"{FUNCTION}/numa_node": -1, f"{FUNCTION}/max_link_width": 255,
        f"{FUNCTION}/current_link_width": 0, f"{FUNCTION}/current_link_speed": "Unknown"})
    assert not [line for line in printed().text.splitlines()
                if line.startswith(("rdma_pcie_", "rdma_device_numa"))]


def test_a_multiport_eswitch_counts_its_traffic_once(add_device, printed):
    add_device("sample_0", ports_with(["pf0vf0", "pf1vf0", "p0", "p1"]))
    metrics = printed()
    assert metrics.sum_by("rdma_port_transmit_bytes_total", "port") == {"3": 4000}
    assert set(metrics.sum_by("rdma_port_rate_bytes_per_second", "port")) == {"3", "4"}


@pytest.mark.parametrize("names", [("left", "right"), ("bond7", "bond7")])
def test_bonded_ports_of_one_device_keep_their_own_rates(add_device, printed, names):
    files = {f"{NET}/bond7/bonding/slaves": "left right", f"{NET}/bond7/speed": 200000,
             f"{NET}/bond7/bonding/mode": "802.3ad 4", f"{NET}/left/master": "-> ../bond7",
             f"{NET}/right/master": "-> ../bond7"}
    for number, name in enumerate(names, start=1):
        files |= {**port(number, "100 Gb/sec (4X EDR)", "Ethernet"),
                  f"ports/{number}/gid_attrs/ndevs/0": name}
    add_device("sample_0", files)
    assert printed().sum_by("rdma_port_rate_bytes_per_second", "port") == {"1": 12.5e9, "2": 12.5e9}
