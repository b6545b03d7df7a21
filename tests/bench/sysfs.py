"""Against node_exporter, on a sysfs tree of nine mlx5 adapters, outside the guest."""

import os
import pathlib
import subprocess
import tempfile

from exposition import fetch
from measure import median_seconds, parse_times, row
from tools import BUILD, EXPORTER, eventually, free_ports, write_tree

COUNTERS = """VL15_dropped excessive_buffer_overrun_errors link_downed link_error_recovery
local_link_integrity_errors multicast_rcv_packets multicast_xmit_packets port_rcv_constraint_errors
port_rcv_data port_rcv_errors port_rcv_packets port_rcv_remote_physical_errors
port_rcv_switch_relay_errors port_xmit_constraint_errors port_xmit_data port_xmit_discards
port_xmit_packets port_xmit_wait symbol_error unicast_rcv_packets unicast_xmit_packets""".split()
HW_COUNTERS = """duplicate_request implied_nak_seq_err lifespan local_ack_timeout_err np_cnp_sent
np_ecn_marked_roce_packets out_of_buffer out_of_sequence packet_seq_err req_cqe_error
req_cqe_flush_error req_remote_access_errors req_remote_invalid_request resp_cqe_error
resp_cqe_flush_error resp_local_length_error resp_remote_access_errors rnr_nak_retry_err
roce_adp_retrans roce_adp_retrans_to roce_slow_restart roce_slow_restart_cnps
roce_slow_restart_trans rp_cnp_handled rp_cnp_ignored rx_atomic_requests rx_dct_connect
rx_icrc_encapsulated rx_read_requests rx_write_requests""".split()
ADAPTER = {
    "fw_ver": "28.39.1002", "board_id": "MT_0000000838", "hca_type": "MT4129", "node_type": "1: CA",
    "node_guid": "0002:c903:00aa:bb01", "ports/1/state": "4: ACTIVE",
    "ports/1/phys_state": "5: LinkUp", "ports/1/rate": "400 Gb/sec (4X NDR)",
    "ports/1/link_layer": "InfiniBand",
    **{f"ports/1/counters/{name}": 12 for name in COUNTERS},
    **{f"ports/1/hw_counters/{name}": 1234567 for name in HW_COUNTERS}}


def sysfs(stack):
    root = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for number in range(9):
        write_tree(root / f"class/infiniband/mlx5_{number}", ADAPTER)
    ours, theirs = free_ports(2)
    commands = {ours: [EXPORTER], theirs: [
        os.environ["NODE_EXPORTER"], "--collector.disable-defaults", "--collector.infiniband",
        "--web.disable-exporter-metrics"]}
    for port, command in commands.items():
        server = subprocess.Popen(
            [*command, f"--path.sysfs={root}", f"--web.listen-address=127.0.0.1:{port}"],
            stderr=subprocess.DEVNULL)
        stack.callback(server.wait)
        stack.callback(server.terminate)
        eventually(lambda: fetch(port).body.count(b'device="mlx5_8"') > 40)
    times = {ours: [], theirs: []}
    for port in (ours, theirs) * 5:
        times[port] += parse_times(subprocess.check_output(
            [BUILD / "rdma-stopwatch", "scrape", str(port), "100"], stderr=subprocess.DEVNULL,
            text=True))
    ours, theirs = median_seconds(times[ours]), median_seconds(times[theirs])
    row("sysfs tree of 9 adapters, against node_exporter",
        f"{ours / theirs:.2f} times ({ours * 1e3:.1f} ms, {theirs * 1e3:.1f} ms)")
