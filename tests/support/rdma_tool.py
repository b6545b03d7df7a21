"""What iproute2's `rdma` and /proc say of a device, as a reference for the exporter."""

import collections

KINDS = ("pd", "cq", "qp", "mr", "cm_id", "srq", "ctx")


def objects_by_owner(guest, device):
    """Gives (owner, kind, object). An owner is a process's id, or "[module]"."""
    tables = {kind: [one for one in guest.rdma(f"resource show {kind}") if one["ifname"] == device]
              for kind in KINDS}
    # `rdma` names the thread that made an object, and books some modules' QPs to rdma_cm.
    tasks = (path.split("/") for path in guest.run("echo /proc/[0-9]*/task/*").split())
    process_of = {int(thread): int(process) for _, _, process, _, thread in tasks}
    connector_of = {cm_id.get("lqpn"): cm_id["comm"] for cm_id in tables["cm_id"]}

    def owner(kind, one):
        if "pid" in one:
            return process_of[one["pid"]]
        is_lent = (kind, one["comm"]) == ("qp", "rdma_cm")
        return f"[{connector_of[one['lqpn']] if is_lent else one['comm']}]"

    return [(owner(kind, one), kind, one) for kind, table in tables.items() for one in table]


def holdings(objects):
    return dict(collections.Counter((owner, kind) for owner, kind, _ in objects))


def is_connected(qp):
    """perftest leaves a QP that only receives in RTR, and UCX connects some QPs to themselves."""
    return qp["type"] == "RC" and qp["state"] in ("RTR", "RTS") and qp["rqpn"] != qp["lqpn"]


def sequence_numbers(objects):
    """By owner and number, those of each connected QP. Only RDMA traffic moves them."""
    return {(owner, qp["lqpn"]): (qp["sq-psn"], qp["rq-psn"]) for owner, kind, qp in objects
            if kind == "qp" and is_connected(qp)}


def counters(guest, device):
    (port,) = guest.rdma(f"statistic show link {device}/1")
    return {name: n for name, n in port.items() if name not in ("ifname", "ifindex", "port")}
