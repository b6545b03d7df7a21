"""Prometheus and VictoriaMetrics with vmalert scrape the same hosts, and raise the same alerts.

The rules' windows are 60 times shorter, so a second stands for a minute.
"""

import http.server
import json
import subprocess
import threading
import time

import pytest

from exposition import fetch
from monitoring import Monitoring, shortened
from rules import FLEET_ALERTS, RULE_FILES, all_rules, samples_in, stories
from tools import debian_program, eventually, free_ports

SPEED = 60
ALERTS = {rule["alert"] for rule in all_rules() if "alert" in rule} - {
    *FLEET_ALERTS, "RdmaCommonPeerFailing"}
LEAKS = {"mended": "RdmaQpLeak", "unreachable": "RdmaMrLeak"}


def rebooted(minute):
    """Its port stays down after a reboot, and an adapter is lost."""
    is_before = minute < 20
    for kind in ("port_down", "device_missing"):
        yield (f'rdma_finding_history_start_time_seconds{{finding="{kind}"}} '
               f"{0 if is_before else time.time() - minute + 20}")
    yield 'rdma_collector_success{collector="devices"} 1'
    yield f'rdma_port_state_id{{device="d0",port="1"}} {4 if is_before else 1}'
    for device in ["d0", "d1"] if is_before else ["d0"]:
        yield f'rdma_device_info{{device="{device}",pci_address="{device}"}} 1'


def end_of_story(name):
    samples = samples_in(stories()[name]["bad"][-1])
    return lambda _: [f"{series} {value}" for series, value in samples.items()]


class Hosts(http.server.ThreadingHTTPServer):
    """Serves each host at /NAME, from a function of the minute. None fails the scrape."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {**{name: end_of_story(name) for name in stories()},
                      **{host: end_of_story(name) for host, name in LEAKS.items()},
                      "rebooted": rebooted, "down": None}
        self.began = time.time()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page, began = self.server.pages[self.path[1:]], self.server.began
        self.send_response_only(200 if page else 503)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.end_headers()
        if page:
            lines = [*page(time.time() - began), ""]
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


def firing(port, instances):
    """Gives each firing alert's words by its labels."""
    alerts = json.loads(fetch(port, "/api/v1/alerts").body)["data"]["alerts"] or []
    return {tuple(sorted(alert["labels"].items())): alert["annotations"]["description"]
            for alert in alerts if alert["state"] == "firing" and
            alert["labels"]["instance"] in instances}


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

        def settle(seconds, is_done, instances=hosts.pages):
            """Watches both until they agree and `is_done`, and gives their alerts."""
            deadline = time.monotonic() + seconds
            while True:
                prometheus, victoria = now = [firing(port, instances) for port in servers]
                for seen, alerts in zip(ever, now):
                    seen.update(alerts)
                if prometheus == victoria and is_done(prometheus) or time.monotonic() > deadline:
                    assert victoria == prometheus
                    return prometheus
                time.sleep(0.5)

        alerts = settle(90, lambda alerts: names(alerts) >= ALERTS)
        assert names(alerts) >= ALERTS
        assert names(alerts, "rebooted") == {"RdmaPortDown", "RdmaDeviceMissing"}
        hosts.pages.update(mended=lambda _: [], unreachable=None)
        expected = names(alerts, "RdmaMrLeak") | {"RdmaExporterDown"}
        failed = time.monotonic()
        # On a busy machine, another host's missed scrape starts its alert's wait anew.
        alerts = settle(25, lambda _: time.monotonic() > failed + 15, {"mended", "unreachable"})
        assert (names(alerts, "mended"), names(alerts, "unreachable")) == (set(), expected)
        assert ever[1] == ever[0]
