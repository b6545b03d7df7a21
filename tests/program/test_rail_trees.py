"""GIDs and PCI functions, on small sysfs trees."""

import ipaddress

import pytest

from tools import write_tree

HOST, POD, VLAN = ("192.0.2.1", "rail0"), ("198.51.100.9", "net1"), ("192.0.2.1", "vlan100")


@pytest.mark.parametrize("addresses, best", [
    ([POD] * 20 + [HOST], 20),
    ([("169.254.1.2", "rail0"), HOST], 1),
    ([POD, VLAN], 1),
    ([POD], None),
], ids=["after many pods", "after a link-local one", "on a VLAN", "only a pod's"])
def test_jobs_are_told_to_use_the_hosts_own_gid(add_device, run, tmp_path, addresses, best):
    files = {"state": "4: ACTIVE", "link_layer": "Ethernet"}
    for index, (address, netdev) in enumerate([("0.0.0.0", "rail0"), *addresses], -1):
        gid = ipaddress.ip_address(f"::ffff:{address}" if index >= 0 else "fe80::1")
        files |= {f"gids/{index + 1}": gid.exploded, f"gid_attrs/types/{index + 1}": "RoCE v2",
                  f"gid_attrs/ndevs/{index + 1}": netdev}
    add_device("sample_0", {f"ports/1/{name}": text for name, text in files.items()})
    write_tree(tmp_path / "sys/class/net", {"vlan100/lower_rail0/mtu": 9000})
    advice = run("doctor").stdout.partition("jobs should use ")[2].split()[:1]
    assert advice == ([] if best is None else [str(best + 1)])


@pytest.mark.parametrize("has_like, dead", [(True, {"0000:02:00.0": 1}), (False, {})])
def test_a_failed_probe_shows_beside_a_like_function(add_device, printed, tmp_path, has_like, dead):
    add_device("sample_0", {"ports/1/state": "4: ACTIVE"})
    for number, serves in ((1, has_like), (2, False)):
        write_tree(tmp_path / f"sys/bus/pci/devices/0000:0{number}:00.0", {
            "class": "0x020000", "vendor": "0x14e4", "device": "0x1750", "net/eth/mtu": 1500,
            f"bnxt_en.rdma.{number}/uevent": "",
            **({"infiniband/sample_0/node_type": "1: CA"} if serves else {})})
    assert printed().sum_by("rdma_finding", "pci_address", finding="adapter_without_device") == dead
