"""Peers of verbs QPs and of DEVX ones, and a QP's fatal event."""

import ipaddress

from tools import eventually


def test_peers_are_right_and_a_fatal_event_is_recorded(guest, lab, traced):
    process = lab.mlx5_workload("mlx5_0", "rts qp connect")
    gid = str(ipaddress.ip_address(
        lab.run("cat /sys/class/infiniband/mlx5_0/ports/1/gids/0").strip()))

    def peers():
        rows = lab.json(f"show connections --pid {process.pid} {traced.at}")["connections"]
        return len(rows) == 2 and {row["qps"][0]["state"]: row.get("peer") for row in rows}

    assert eventually(peers) == {"RTS": gid,
                                 "DEVX": {"ib": "lid 77", "roce": "192.0.2.77"}[guest.adapter]}
    (number,) = [qp["lqpn"] for qp in guest.rdma("resource show qp")
                 if qp.get("pid") == process.pid]
    lab.firmware(f"qp-error {number}")
    eventually(lambda: traced.exporter.scrape().value("rdma_connection_failures_total", peer=gid,
                                                      reason="qp_fatal") == 1)
    assert f"to {gid} on mlx5_0 had a fatal error" in lab.command(
        f"explain --pid {process.pid} {traced.at}")[1]
