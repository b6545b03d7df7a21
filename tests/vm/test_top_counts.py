"""`top` against `rdma`, with real traffic."""

from guest import NOBODY, USER
from tools import eventually
from top_frame import tables


def test_top_agrees_with_rdma_and_shows_traffic(guest, lab):
    lab.rping_server(7400)
    client = lab.start(f"exec nice -n 19 {USER} rping -c -v -a 192.0.2.1 -p 7400")
    client.until_logged("ping data")
    # Traffic slows the whole guest, so it flows only while top runs.
    guest.run(f"kill -STOP {client.pid}")

    def busy_frame():
        before = guest.summary("rxe0")
        ports, workloads = tables(guest.run(
            f"kill -CONT {client.pid}; trap 'kill -STOP {client.pid}' EXIT; "
            f"nice -n -20 {NOBODY} rdma-resource-exporter top --device rxe0 --interval 200ms "
            f"--state.directory= --web.listen-address :{guest.spare_ports[0]}"))
        rates = [float(ports["rxe0/1"][name]) for name in ("RX_PKT/s", "TX_PKT/s")]
        # The counts can be compared only while they stand still.
        return min(rates) > 0 and guest.summary("rxe0") == before and (ports, workloads, before)

    ports, workloads, expected = eventually(busy_frame)
    assert (ports["rxe0/1"]["STATE"], workloads["rping"]["PROCS"]) == ("ACTIVE", "2")
    assert expected["qp"] >= 3
    assert expected == {kind: sum(int(row[kind.upper()]) for row in workloads.values())
                        for kind in expected}
