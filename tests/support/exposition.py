"""Fetches and parses metrics. Parsing is strict, and refuses duplicate series."""

import http.client
import subprocess

from prometheus_client import parser as text_parser
from prometheus_client.openmetrics import parser as openmetrics_parser

from tools import find_promtool

OPENMETRICS = {"Accept": "application/openmetrics-text;version=1.0.0"}


def fetch(port, path="/metrics", headers=None, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def scrape(port, query="", timeout=None):
    headers = dict(OPENMETRICS)
    if timeout:
        headers["X-Prometheus-Scrape-Timeout-Seconds"] = str(timeout)
    response = fetch(port, "/metrics" + query, headers)
    assert response.status == 200, response.body
    return Metrics(response.body.decode())


def check_with_promtool(text):
    result = subprocess.run([find_promtool(), "check", "metrics"],
                            input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


class Metrics:
    def __init__(self, text):
        self.text = text
        parser = openmetrics_parser if text.endswith("# EOF\n") else text_parser
        self.samples = [sample for family in parser.text_string_to_metric_families(text)
                        for sample in family.samples]
        series = {(sample.name, frozenset(sample.labels.items())) for sample in self.samples}
        assert len(series) == len(self.samples), "duplicate series"

    def select(self, name, **labels):
        """As in PromQL, an empty value matches a label that is absent."""
        return [sample for sample in self.samples if sample.name == name and
                all(sample.labels.get(key, "") == str(value) for key, value in labels.items())]

    def names(self):
        return {sample.name for sample in self.samples}

    def value(self, name, **labels):
        """The one matching series' value, or None."""
        found = self.select(name, **labels)
        assert len(found) <= 1, found
        return found[0].value if found else None

    def labels(self, name, **labels):
        (sample,) = self.select(name, **labels)
        return sample.labels

    def sum_by(self, name, *keys, **labels):
        sums = {}
        for sample in self.select(name, **labels):
            key = tuple(sample.labels.get(key, "") for key in keys)
            key = key[0] if len(keys) == 1 else key
            sums[key] = sums.get(key, 0) + sample.value
        return sums

    def held(self, **labels):
        return self.sum_by("rdma_process_resources", "resource", **labels)

    def failed(self):
        return {key for key, success in
                self.sum_by("rdma_collector_success", "collector", "device").items() if not success}
