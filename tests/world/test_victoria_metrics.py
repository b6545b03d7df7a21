"""Prometheus and VictoriaMetrics with vmalert scrape the same hosts, and raise the same alerts.

The rules' windows are 60 times shorter, so a second stands for a minute.
"""

import http.server
import json
import re
import subprocess
import threading
import time

import pytest

from exposition import fetch
from monitoring import Monitoring, shortened
from rules import RULE_FILES, all_rules
from tools import debian_program, eventually, free_ports

SPEED = 60
ALERTS = {rule["alert"] for rule in all_rules() if "alert" in rule}
# The numbers in these alerts' words depend on the moment of evaluation.
MOVING = re.compile(r"Rdma(Device|Memlock|Cgroup)(Exh|Near)"
                    r"|RdmaPort[FLTPU]|RdmaCreat|RdmaPcieE|RdmaCollector[FT]")
APP = 'pid="7",comm="app"'
OWNER = f'device="d0",{APP}'
LEAKER = f'{OWNER},workload="job/42"'
PORT = 'device="d0",port="1"'


def leaks(_):
    yield 'rdma_workload_info{workload="job/42",hpc_job="42"} 1'
    for resource in ("mr", "qp", "cq", "pd", "srq", "cm_id", "ctx", "ah"):
        yield f'rdma_process_leak_objects_per_second{{{LEAKER},resource="{resource}"}} 0.25'
    yield f"rdma_process_leak_bytes_per_second{{{LEAKER}}} 1048576"
    for resource, limit, left in [("mr", "memlock", 100), ("qp", "device", 9000),
                                  ("cq", "cgroup", 200)]:
        yield (f'rdma_process_leak_exhaustion_seconds{{{LEAKER},resource="{resource}",'
               f'limit="{limit}"}} {left}')
    yield ('rdma_process_leak_objects_per_second{device="d0",pid="0",comm="[smc]",'
           'workload="[smc]",resource="qp"} 1')


def limits(level):
    cgroup = 'cgroup="/slurm/job_42.scope",device="d0",resource="hca_object"'
    yield f'rdma_process_info{{{APP},hpc_job="42",cgroup="/slurm/job_42.scope/step_0"}} 1'
    yield f'rdma_process_resources{{{OWNER},resource="qp"}} {level}'
    yield f'rdma_workload_resources{{device="d0",workload="job/42",resource="qp"}} {level}'
    yield f"rdma_process_mr_bytes{{{OWNER}}} 4096"
    for used, limit, labels in [
            ("resource_current", "resource_ceiling", 'device="d0",resource="qp"'),
            ("process_pinned_bytes", "process_memlock_limit_bytes", APP),
            ("cgroup_resource_current", "cgroup_resource_max", cgroup)]:
        yield f"rdma_{used}{{{labels}}} {level}"
        yield f"rdma_{limit}{{{labels}}} 100000"
    yield 'rdma_resource_max{device="d0",resource="qp"} 900000'


def workloads(_):
    for pid, labels in enumerate([
            'hpc_job="42",pod="slurmd",namespace="hpc"', 'pod="web",namespace="shop",pod_uid="u2"',
            'pod_uid="u1"', 'container_id="0123456789abcdef"', 'unit="ceph-osd@1.service"',
            'unit="session-3.scope"'], start=1):
        owner = f'pid="{pid}",comm="app"'
        yield f"rdma_process_info{{{owner},{labels}}} 1"
        yield f'rdma_process_resources{{device="d0",{owner},resource="qp"}} {30 + pid}'
        yield f'rdma_process_qps{{device="d0",{owner},state="ERR"}} 30'
    yield 'rdma_process_resources{device="d0",pid="0",comm="[unknown]",resource="mr"} 9'
    yield 'rdma_process_resources{device="d0",pid="0",comm="[smc]",resource="qp"} 25'
    yield 'rdma_process_qps{device="d0",pid="0",comm="[smc]",state="ERR"} 25'


def ports(minute):
    yield 'rdma_collector_success{collector="devices"} 1'
    yield 'rdma_workload_resources{device="down",workload="job/42",resource="qp"} 8'
    for device, rate, state in [("d0", 25, 4), ("d1", 50, 4), ("unplugged", 1, 1),
                                ("down", 50, 4 if minute < 20 else 1),
                                ("vf", 50, 4 if minute < 20 else 1), ("gone", 50, 4)]:
        if device != "gone" or minute < 20:
            port = f'device="{device}",port="1"'
            parent = ',parent="d0"' if device == "vf" else ""
            yield f'rdma_device_info{{device="{device}",board_id="A"{parent}}} 1'
            yield f'rdma_collector_success{{collector="info",device="{device}"}} 1'
            yield f'rdma_port_info{{{port},link_layer="InfiniBand"}} 1'
            yield f"rdma_port_state_id{{{port}}} {state}"
            yield f"rdma_port_rate_bytes_per_second{{{port}}} {rate}"
    for metric, counter, rate in [("port", "link_downed", 0.3), ("port", "symbol_error", 10),
                                  ("hw", "packet_seq_err", 100), ("netdev", "rx_prio3_pause", 9e3)]:
        yield f'rdma_{metric}_stat_total{{{PORT},counter="{counter}"}} {int(rate * minute)}'
        # Counters that rose before the first scrape, a little or a lot.
        yield f'rdma_{metric}_stat_total{{device="d1",port="1",counter="{counter}"}} 5'
        yield f'rdma_{metric}_stat_total{{device="down",port="1",counter="{counter}"}} 50000'


def links(minute):
    yield f"rdma_port_state_id{{{PORT}}} 4"
    yield f"rdma_port_bonded_links{{{PORT}}} 2"
    yield f"rdma_port_bonded_links_up{{{PORT}}} 1"
    yield 'rdma_port_state_id{device="unmanaged",port="1"} 2'
    yield f'rdma_port_stat_saturated{{{PORT},counter="symbol_error"}} 1'
    yield f'rdma_port_stat_total{{{PORT},counter="link_downed"}} {int((minute + 15) / 18)}'
    for event, rate in [("refused_creation", 10), ("retransmission", 100)]:
        yield f'rdma_hw_events_total{{{PORT},event="{event}",counter="c"}} {int(rate * minute)}'
    for name, now in [("lanes", 8), ("transfers_per_second", 16)]:
        yield f'rdma_pcie_{name}{{device="d0"}} {now}'
        yield f'rdma_pcie_max_{name}{{device="d0",end="adapter"}} 16'
    yield f'rdma_pcie_errors_total{{device="d0",severity="fatal"}} {int(minute / 5)}'
    yield 'rdma_pcie_errors_total{device="unmanaged",severity="fatal"} 7'


def collectors(minute):
    yield ('rdma_verbs_last_failure_timestamp_seconds{device="d0",workload="job/42",comm="app",'
           f'verb="reg_mr",errno="ENOMEM",cause="memlock"}} {time.time()}')
    yield 'rdma_process_resources{device="d0",pid="7",resource="mr"} 9'
    for name, works, errors, cost in [("qp", 0, int(minute), 0.1), ("mr", 1, 3, 70)]:
        collector = f'collector="{name}",device="d0"'
        yield f"rdma_collector_success{{{collector}}} {works}"
        yield f'rdma_collector_errors_total{{{collector},reason="limit"}} {errors}'
        yield f"rdma_collector_age_seconds{{{collector}}} 600"
        yield f"rdma_collector_duration_seconds{{{collector}}} {cost}"


class Hosts(http.server.ThreadingHTTPServer):
    """Serves each host at /NAME, from a function of the minute. None fails the scrape."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.began = time.time()
        self.pages = {
            "leaks": leaks, "mended": leaks, "unreachable": leaks, "workloads": workloads,
            "growing": lambda minute: limits(81000 + int(90 * minute)),
            "stepped": lambda minute: limits(60000 if minute < 25 else 90000),
            "ports": ports, "links": links, "collectors": collectors, "down": None}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page, began = self.server.pages[self.path[1:]], self.server.began
        self.send_response_only(200 if page else 503)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        if page:
            lines = [*page(time.time() - began), f"process_start_time_seconds {began - 1}", ""]
            self.wfile.write("\n".join(lines).encode())

    def do_POST(self):
        """vmalert needs an Alertmanager."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.end_headers()


def start_victoria_metrics(monitoring, config, notifier):
    """Gives vmalert's port."""
    def run(program, port, *flags):
        process = subprocess.Popen([
            debian_program("victoria-metrics", program, monitoring.suite),
            f"-httpListenAddr=127.0.0.1:{port}", "-loggerLevel=ERROR", *flags])
        monitoring.callback(process.wait)
        monitoring.callback(process.kill)
        eventually(lambda: fetch(port, "/health").status == 200)

    folder, (database, vmalert) = monitoring.folder, free_ports(2)
    (folder / "scrape.yml").write_text(json.dumps(config))
    # The default delays must shrink with the rules' windows, but a new sample takes 2 s to show.
    # Debian 12's vmalert has no evalDelay.
    run("victoria-metrics", database, f"-storageDataPath={folder}/victoria",
        f"-promscrape.config={folder}/scrape.yml", "-search.latencyOffset=3s")
    run("vmalert", vmalert, f"-rule={folder}/*.rules.yml", f"-notifier.url={notifier}",
        f"-datasource.url=http://127.0.0.1:{database}", "-disableAlertgroupLabel",
        f"-remoteWrite.url=http://127.0.0.1:{database}", "-remoteWrite.flushInterval=100ms",
        *(["-rule.evalDelay=3s"] if monitoring.suite else []))
    return vmalert


def firing(port):
    """Gives each firing alert's words by its labels."""
    alerts = {}
    for alert in json.loads(fetch(port, "/api/v1/alerts").body)["data"]["alerts"] or []:
        if alert["state"] == "firing":
            words = alert["annotations"]["description"]
            if MOVING.match(alert["labels"]["alertname"]):
                words = re.sub(r"(?<= )\d[\d.dhmsk ]*", "N ", words)
            alerts[tuple(sorted(alert["labels"].items()))] = words
    return alerts


def names(alerts, instance=None):
    return {labels["alertname"] for labels in map(dict, alerts)
            if instance in (None, labels["instance"])}


@pytest.mark.parametrize("suite", ["", "unstable"], ids=["stable", "newest"])
def test_both_raise_the_same_alerts(tmp_path, suite):
    debian_program("victoria-metrics", "vmalert", suite)
    debian_program("prometheus", "prometheus", suite)
    for file in RULE_FILES:
        (tmp_path / file.name).write_text(shortened(file.read_text(), SPEED))
    with Hosts() as hosts, Monitoring(tmp_path, suite) as monitoring:
        threading.Thread(target=hosts.serve_forever, daemon=True).start()
        monitoring.callback(hosts.shutdown)
        address = f"127.0.0.1:{hosts.server_port}"
        config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [{
            "job_name": "rdma", "static_configs": [
                {"targets": [address], "labels": {"instance": name, "__metrics_path__": f"/{name}"}}
                for name in hosts.pages]}]}
        monitoring.start_prometheus({**config, "rule_files": [file.name for file in RULE_FILES]})
        servers = [monitoring.port, start_victoria_metrics(monitoring, config, f"http://{address}")]
        ever = [set(), set()]

        def settle(seconds, is_done):
            """Watches both until they agree and `is_done`, and gives their alerts."""
            deadline = time.monotonic() + seconds
            while True:
                prometheus, victoria = now = [firing(port) for port in servers]
                for seen, alerts in zip(ever, now):
                    seen.update(alerts)
                if prometheus == victoria and is_done(prometheus) or time.monotonic() > deadline:
                    assert victoria == prometheus
                    return prometheus
                time.sleep(0.5)

        assert names(settle(90, lambda alerts: names(alerts) == ALERTS)) == ALERTS
        hosts.pages.update(mended=lambda _: [], unreachable=None)
        expected = names(firing(monitoring.port), "leaks") | {"RdmaExporterDown"}
        failed = time.monotonic()
        alerts = settle(25, lambda _: time.monotonic() > failed + 15)
        assert (names(alerts, "mended"), names(alerts, "unreachable")) == (set(), expected)
        assert ever[1] == ever[0]
