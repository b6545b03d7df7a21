"""On the real mlx5 driver, each fault of a rail is found and then clears."""

import contextlib
import re

import pytest

from guest import Guest, Lab
from tools import assert_settles

FUNCTION = "$(basename $(readlink /sys/class/infiniband/mlx5_1/device))"


@pytest.fixture(scope="module")
def lab():
    guest = Guest("6.12", adapter="roce", adapters=2, with_gpu=True)
    with contextlib.closing(guest):
        guest.run("modprobe 8021q && ip link set net0 mtu 9000 && ip link set net1 mtu 9000")
        yield Lab(guest)


@pytest.fixture(scope="module")
def exporter(lab):
    return lab.patient_exporter("--finding.threshold retries_exceeded=5s,firmware_unhealthy=10s")


def is_found_and_clears(lab, exporter, fault, cure, *expected):
    def found():
        return {(one.labels["finding"], one.labels.get("device"))
                for one in exporter.scrape().select("rdma_finding")
                if one.labels["severity"] != "info"}

    assert found() == set()
    lab.run(fault, seconds=300)
    assert_settles(found, set(expected), 120)
    lab.run(cure, seconds=300)
    assert_settles(found, set(), 120)


@pytest.mark.parametrize("kind, fault, cure", [
    ("port_without_address", "ip -4 address flush net1", "ip address add 192.0.2.2/24 dev net1"),
    ("gid_moved", "ip link add link net1 name vlan type vlan id 5 && ip link set vlan up && "
     "ip -4 address flush net1 && ip address add 198.51.100.2/24 dev vlan && sleep 2 && "
     "ip address add 192.0.2.2/24 dev net1 && sleep 2 && ip link delete vlan",
     "ip -4 address flush net1 && sleep 2 && ip address add 192.0.2.2/24 dev net1"),
    ("port_mtu_low", "ip link set net1 mtu 1500", "ip link set net1 mtu 9000"),
    ("pcie_link_degraded", "firmware -a 1 link 4 4", "firmware -a 1 link 4 16"),
    ("retries_exceeded", "for set in 1 2 3; do firmware -a 1 set q:$set "
     "req_transport_retries_exceeded=1 req_cqe_error=1; done", ":"),
    ("firmware_unhealthy", "firmware -a 1 stall", "firmware -a 1 heal"),
], ids=lambda word: word.split()[0])
def test_a_fault_is_found_and_then_clears(lab, exporter, kind, fault, cure):
    is_found_and_clears(lab, exporter, fault, cure, (kind, "mlx5_1"))


def test_doctor_gives_the_gid_index_and_the_path_to_the_gpu(lab):
    index = lab.run("cd /sys/class/infiniband/mlx5_0/ports/1 && for i in 0 1 2 3 4 5; do "
                    "if grep -q c000:0201 gids/$i && grep -q v2 gid_attrs/types/$i; then "
                    "echo $i; fi; done").strip()
    _, text = lab.command("doctor", "")
    assert f"mlx5_0/1: jobs should use {index} (RoCE v2, 192.0.2.1 on net0)" in text
    assert re.search(r"GPU +\S+ is nearest to mlx5_0, through PCIe switches", text), text
    assert "its mode is identity" in text and "no switch redirects" in text, text
    assert "needs CAP_SYS_ADMIN" in lab.command("doctor")[1]


def test_a_function_that_is_unbound_is_found_and_then_clears(lab, exporter):
    address, driver = lab.run(f"echo {FUNCTION}").strip(), "/sys/bus/pci/drivers/mlx5_core"
    is_found_and_clears(
        lab, exporter, f"echo {address} >{driver}/unbind",
        f"echo {address} >{driver}/bind && chmod 666 /dev/infiniband/* && "
        f"cd {driver}/{address}/net && ip link set * name net1 && cd / && "
        "ip address add 192.0.2.2/24 dev net1 && ip link set net1 mtu 9000 up",
        ("device_missing", "mlx5_1"), ("adapter_without_device", None))
