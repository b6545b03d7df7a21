"""A real Prometheus and Alertmanager on loopback, with the shipped rules and a webhook."""

import contextlib
import http.server
import json
import re
import subprocess
import threading
import urllib.parse

from exposition import fetch
from rules import RULE_FILES
from tools import debian_program, eventually, free_ports

SECONDS = {"m": 60, "h": 3600, "d": 86400}
# These speak of the exporter, and with shortened rules a stall of the emulator rightly raises them.
STALLS = {"RdmaExporterDown", "RdmaCollectorFailing", "RdmaCollectorStale"}


def shortened(rules, factor):
    """Divides every window and wait of the rules by `factor`. Those in the exporter stay."""
    def duration(found):
        least = 4000 if found[1] == "[" else 0  # a range must still hold some scrapes
        return f"{found[1]}{max(least, int(found[2]) * SECONDS[found[3]] * 1000 // factor)}ms"

    return re.sub(r"(\[|for: |interval: )(\d+)([mhd])\b", duration, rules)


def with_alertmanager_templates():
    """Debian's build reads them from /usr/share, and the package is only unpacked."""
    share = debian_program("prometheus-alertmanager", "amtool").parents[1] / "share"
    return ["unshare", "--map-root-user", "--mount",
            "sh", "-c", 'mount --bind "$0" /usr/share && exec "$@"', share]


class Monitoring(contextlib.ExitStack):
    def __init__(self, folder, suite=""):
        super().__init__()
        self.suite = suite
        self.folder = folder
        self.notifications = []

    def start(self, target_port, factor):
        (alertmanager,) = free_ports(1)
        self.run("prometheus-alertmanager", alertmanager, {
            "route": {"receiver": "hook", "group_by": ["alertname"], "group_wait": "0s",
                      "group_interval": "1s"},
            "receivers": [{"name": "hook", "webhook_configs": [
                {"url": f"http://127.0.0.1:{self.start_webhook()}/"}]}],
        }, "--cluster.listen-address=", f"--storage.path={self.folder}/alerts",
                 launcher=with_alertmanager_templates())
        for file in RULE_FILES:
            (self.folder / file.name).write_text(shortened(file.read_text(), factor))
        self.start_prometheus({
            "rule_files": [file.name for file in RULE_FILES],
            "alerting": {"alertmanagers": [
                {"static_configs": [{"targets": [f"127.0.0.1:{alertmanager}"]}]}]},
            "scrape_configs": [{
                "job_name": "rdma", "scrape_interval": "1s",
                "static_configs": [{"targets": [f"127.0.0.1:{target_port}"],
                                    "labels": {"instance": "guest"}}]}],
        })

    def start_without_alertmanager(self, ports, factor):
        """`ports` has each exporter's port by the name of its instance."""
        for file in RULE_FILES:
            (self.folder / file.name).write_text(shortened(file.read_text(), factor))
        self.start_prometheus({
            "rule_files": [file.name for file in RULE_FILES],
            "scrape_configs": [{"job_name": "rdma", "scrape_interval": "2s", "static_configs": [
                {"targets": [f"127.0.0.1:{port}"], "labels": {"instance": instance}}
                for instance, port in ports.items()]}]})

    def start_prometheus(self, config):
        (self.port,) = free_ports(1)
        self.run("prometheus", self.port, config, f"--storage.tsdb.path={self.folder}/data",
                 "--rules.alert.resend-delay=10s")

    def run(self, program, port, config, *flags, launcher=()):
        (self.folder / f"{program}.yml").write_text(json.dumps(config))
        process = subprocess.Popen(
            [*launcher, debian_program(program, program, self.suite),
             f"--config.file={self.folder}/{program}.yml",
             f"--web.listen-address=127.0.0.1:{port}", "--log.level=warn", *flags])
        self.callback(process.wait)
        self.callback(process.kill)
        eventually(lambda: process.poll() is not None or fetch(port, "/-/ready").status == 200)
        assert process.poll() is None, f"{program} did not start"

    def start_webhook(self):
        notifications = self.notifications

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                notifications.extend(json.loads(body)["alerts"])
                self.send_response_only(200)
                self.end_headers()

        server = self.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        return server.server_port

    def received(self, status, name=None):
        return [alert for alert in list(self.notifications)
                if alert["status"] == status and name in (None, alert["labels"]["alertname"])]

    def api(self, path, **parameters):
        response = fetch(self.port, f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert response.status == 200, (parameters, response.body)
        return json.loads(response.body)["data"]

    def by_label(self, query, label):
        return {series["metric"][label]: float(series["value"][1])
                for series in self.api("query", query=query)["result"]}

    def ever_stored(self, name):
        return [series["metric"] for series in self.api("query", query=f"{name}[1h]")["result"]]
