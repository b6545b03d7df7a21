"""Serves one scrape as a fleet of hosts to a real Prometheus, and prints what that costs it.

    rdma-resource-exporter print >host.prom
    /usr/bin/python3 tests/bench/fleet.py host.prom deploy/prometheus
"""

import argparse
import http.server
import pathlib
import re
import statistics
import sys
import tempfile
import threading
import time

import yaml

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "support"))

from exposition import Metrics, fetch  # noqa: E402
from monitoring import Monitoring  # noqa: E402


def serve(stack, text):
    """Gives the port."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(text)

    server = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stack.callback(server.shutdown)
    return server.server_port


def copy_rules(source, folder, interval, prefix="rdma"):
    """Every group runs at `interval`, so that a short run fills the rules that build on others.
    Another prefix keeps the files, groups and recorded series of two sets of rules apart."""
    for file in source.glob("*.rules.yml"):
        text = re.sub(r"\brdma(?=_\w+:\w|-\w+$)", prefix, file.read_text(), flags=re.MULTILINE)
        groups = [{**group, "interval": interval} for group in yaml.safe_load(text)["groups"]]
        (folder / f"{prefix}-{file.name}").write_text(yaml.dump({"groups": groups}))


def seconds_of_a_pass(own, prefix):
    return sum(sample.value for sample in own.select("prometheus_rule_group_last_duration_seconds")
               if f";{prefix}-" in sample.labels["rule_group"])


def measure(options, folder):
    interval = f"{options.interval}s"
    sets = {"rdma": options.rules, **({"other": options.against} if options.against else {})}
    for prefix, source in sets.items():
        copy_rules(source, folder, interval, prefix)
    passes = {prefix: [] for prefix in sets}
    with Monitoring(folder) as monitoring:
        target = f"127.0.0.1:{serve(monitoring, options.metrics.read_bytes())}"
        monitoring.start_prometheus({
            "global": {"scrape_interval": interval, "scrape_timeout": interval},
            "rule_files": ["*.rules.yml"],
            "scrape_configs": [{"job_name": "rdma", "static_configs": [
                {"targets": [target], "labels": {"instance": f"node{host}"}}
                for host in range(options.hosts)]}]})
        deadline, peak = time.monotonic() + options.seconds, 0
        while True:
            own = Metrics(fetch(monitoring.port).body.decode())
            peak = max(peak, own.value("process_resident_memory_bytes"))
            if time.monotonic() >= deadline - options.seconds / 2:
                for prefix, seconds in passes.items():
                    seconds.append(seconds_of_a_pass(own, prefix))
            if time.monotonic() >= deadline:
                break
            time.sleep(min(5, options.seconds))

        def number(query):
            result = monitoring.api("query", query=query)["result"]
            return float(result[0]["value"][1]) if result else 0

        def total(name):
            return sum(sample.value for sample in own.select(name))

        series, answered = total("prometheus_tsdb_head_series"), number("sum(up)")
        failures = total("prometheus_rule_evaluation_failures_total")
        print("| Measure | Value |\n|---|---|")
        for name, value in {
            "Hosts scraped": f"{answered:.0f} of {options.hosts}",
            "Scraped series a host": f"{number('max(scrape_samples_scraped)'):,.0f}",
            "Head series": f"{series:,.0f}",
            "Head series a host": f"{series / options.hosts:,.0f}",
            "Resident memory": f"{total('process_resident_memory_bytes') / 1e6:,.0f} MB",
            "Highest resident memory": f"{peak / 1e6:,.0f} MB",
            **{f"One pass of {sets[prefix]}": f"{statistics.median(seconds):.2f} s"
               for prefix, seconds in passes.items()},
            "Failed rule evaluations": f"{failures:.0f}",
        }.items():
            print(f"| {name} | {value} |")
        return answered == options.hosts and not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("metrics", type=pathlib.Path, help="the text of one host's /metrics")
    parser.add_argument("rules", type=pathlib.Path, help="a folder of *.rules.yml")
    parser.add_argument("--against", type=pathlib.Path, help="other rules, to run beside them")
    parser.add_argument("--hosts", type=int, default=100, help="default %(default)s")
    parser.add_argument("--seconds", type=int, default=180, help="of the run; default %(default)s")
    parser.add_argument("--interval", type=int, default=30,
                        help="seconds between scrapes, and between rules; default %(default)s")
    options = parser.parse_args()
    if not options.metrics.is_file():
        parser.error(f"{options.metrics} is not a file")
    for source in filter(None, [options.rules, options.against]):
        if not any(source.glob("*.rules.yml")):
            parser.error(f"{source} has no *.rules.yml")
    if min(options.hosts, options.interval) < 1 or options.seconds < 4 * options.interval:
        parser.error("it takes a host, and four intervals for every rule to have run on data")
    with tempfile.TemporaryDirectory() as folder:
        if not measure(options, pathlib.Path(folder)):
            sys.exit("some scrapes or rules failed, so the figures are too low")


if __name__ == "__main__":
    main()
