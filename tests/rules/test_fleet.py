"""The odd one out among hosts with the same model of adapter."""

import pytest

from rules import FLEET_ALERTS


def host(name, adapters=4, rate=25e9, mtu=9000, firmware="28.1", board="A"):
    series = {}
    for number in range(adapters):
        device = f'instance="{name}",device="d{number}"'
        port = f'{device},port="1"'
        series |= {f'rdma_device_info{{{device},board_id="{board}",firmware="{firmware}"}}': 1,
                   f'rdma_port_info{{{port},link_layer="Ethernet"}}': 1,
                   f'rdma_port_gid_info{{{port},index="3"}}': 1,
                   f"rdma_port_state_id{{{port}}}": 4,
                   f"rdma_port_rate_bytes_per_second{{{port}}}": rate,
                   f"rdma_port_netdev_mtu_bytes{{{port}}}": mtu}
    return {name: f"{value:.0f}x31" for name, value in series.items()}


ODD = {"adapters": 3, "rate": 12.5e9, "mtu": 1500, "firmware": "28.2"}


@pytest.mark.parametrize("others, expected", [
    ([ODD], FLEET_ALERTS),
    ([{**ODD, "board": "B"}], set()),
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
