"""The odd one out among hosts with the same model of adapter."""

import pytest

from rules import FLEET_ALERTS


def host(name, adapters=4, rate=25e9, mtu=9000, firmware="28.1", board='pci_id="A"'):
    series = {}
    for number in range(adapters):
        device = f'instance="{name}",device="d{number}"'
        port = f'{device},port="1"'
        series |= {f'rdma_device_info{{{device},driver="x",{board},firmware="{firmware}"}}': 1,
                   f'rdma_port_info{{{port},link_layer="Ethernet"}}': 1,
                   f'rdma_port_gid_info{{{port},index="3"}}': 1,
                   f"rdma_port_state_id{{{port}}}": 4,
                   f"rdma_port_rate_bytes_per_second{{{port}}}": rate,
                   f"rdma_port_netdev_mtu_bytes{{{port}}}": mtu}
    return {name: f"{value:.0f}x31" for name, value in series.items()}


ODD = {"adapters": 3, "rate": 12.5e9, "mtu": 1500, "firmware": "28.2"}


@pytest.mark.parametrize("others, expected", [
    ([ODD], FLEET_ALERTS),
    ([{**ODD, "board": 'pci_id="B"'}, {**ODD, "board": 'board_id="A"'}], set()),
    ([{"adapters": 1, "mtu": 4200}], set()),
    ([{**ODD, "adapters": 4}] * 3, set()),
], ids=["one odd host", "another model", "another design", "half of the fleet"])
def test_only_the_odd_one_out_is_named(promtool, others, expected):
    series = host("a") | host("b") | host("c")
    for number, differences in enumerate(others):
        series |= host(f"odd{number}", **differences)
    firing = f'ALERTS{{alertname=~"{"|".join(FLEET_ALERTS)}",alertstate="firing"}}'
    promtool(31, series, {f"group by (alertname, instance) ({firing})": {
        f'{{alertname="{name}",instance="odd0"}}': 1 for name in expected}}, {})


def test_one_alert_names_the_peer_that_several_hosts_share(promtool):
    def failures(name, peer, reason, values):
        return {f'rdma_connection_failures_total{{instance="{name}",peer="{peer}",'
                f'reason="{reason}"}}': values}

    series = {'rdma_port_gid_info{instance="c",roce_version="2",address="192.0.2.3"}': 1}
    for name in "ab":
        series |= failures(name, "192.0.2.3", "retries_exceeded", "_x15 1x5")
        series |= failures(name, "lid 9", "qp_fatal", "1x15 2x4")
        series |= failures(name, "192.0.2.4", "rejected", "_x15 1x5")
        series |= failures(name, "192.0.2.5", "lost", "3x20")
    series |= failures("a", "192.0.2.6", "unreachable", "1+1x20")
    firing = 'ALERTS{alertname="RdmaCommonPeerFailing",alertstate="firing"}'
    promtool(20, series, {f"group by (peer, peer_instance) ({firing})": {
        '{peer="192.0.2.3",peer_instance="c"}': 1, '{peer="lid 9"}': 1}})
