"""The image under a real Docker engine, started as the manual and the Compose file do."""

import json
import re
import shlex

import pytest
import yaml

from exposition import Metrics
from guest import SYSTEM
from privileges import capabilities, exporter_in
from rules import all_rules
from slurm_job import SlurmJob
from tools import REPOSITORY, eventually

DOCKER = f"{SYSTEM} docker"
# The booted system sees the host's files under /mnt.
COMPOSE = (f"{SYSTEM} GRAFANA_PASSWORD=secret docker compose "
           f"--project-directory /mnt{REPOSITORY}/deploy/compose")


@pytest.fixture(scope="module", autouse=True)
def engine(node):
    settings = json.dumps({"bridge": "none", "iptables": False})
    node.write_in_system("/etc/docker/daemon.json", settings)
    node.run(f"{SYSTEM} systemctl start docker", seconds=300)
    load(node, "/exporter.tar", "rdma-resource-exporter", "rdma-monitoring-exporter")


def load(guest, archive, *names):
    image = guest.run(f"{DOCKER} load -q -i {archive}", seconds=600).split()[-1]
    for name in names:
        guest.run(f"{DOCKER} tag {image} {name}")


def ask_prometheus(lab, path, query=""):
    """Returns the response's `data`, or {} while Prometheus is starting."""
    status, body = lab.guest.attempt(
        f"curl -sfG --noproxy '*' 127.0.0.1:9090/api/v1/{path} "
        f"--data-urlencode query={shlex.quote(query)}")
    return json.loads(body)["data"] if status == 0 else {}


def check_that_it_sees_everything(lab):
    container = lab.run(f"{DOCKER} ps -q").strip()
    job = SlurmJob(lab)
    eventually(lambda: json.loads(lab.run(f"{DOCKER} inspect {container}"))[0]
               ["State"]["Health"]["Status"] == "healthy", 180, 2)
    metrics = Metrics(lab.run("curl -sf --noproxy '*' 127.0.0.1:10879/metrics"))
    job.check_that_nothing_is_hidden(metrics)
    assert capabilities(lab.guest, exporter_in(lab.guest)) == set()
    lab.run(f"{DOCKER} exec {container} rdma-resource-exporter doctor")
    lab.run(f"{DOCKER} stop {container}")
    assert json.loads(lab.run(f"{DOCKER} inspect {container}"))[0]["State"]["ExitCode"] == 0


def test_the_manuals_command(node_lab):
    manual = (REPOSITORY / "docs/install.md").read_text()
    node_lab.undo_with(f"{DOCKER} rm -f $({DOCKER} ps -aq)")
    node_lab.run(f"{SYSTEM} " + re.search(r"^docker run .*?\n(?=```)", manual, re.S | re.M)[0])
    check_that_it_sees_everything(node_lab)


def test_the_compose_files_exporter(node_lab):
    node_lab.undo_with(f"{COMPOSE} down")
    node_lab.run(f"{COMPOSE} up -d --no-build exporter")
    check_that_it_sees_everything(node_lab)


def test_the_compose_files_exporter_keeps_its_state_in_a_new_container(node_lab):
    SlurmJob(node_lab)
    node_lab.undo_with(f"{COMPOSE} down --volumes")
    node_lab.run(f"{COMPOSE} up -d --no-build exporter")
    eventually(lambda: "solver" in node_lab.guest.attempt(
        "curl -sf --noproxy '*' 127.0.0.1:10879/metrics")[1], 180, 2)
    node_lab.run(f"{COMPOSE} up -d --no-build --force-recreate exporter")
    eventually(lambda: 'msg="state restored"' in node_lab.run(f"{COMPOSE} logs exporter"), 180, 2)


def test_the_compose_files_prometheus_scrapes_it_and_runs_the_rules(node_lab):
    services = yaml.safe_load((REPOSITORY / "deploy/compose/compose.yaml").read_text())["services"]
    load(node_lab.guest, "/prometheus.tar", services["prometheus"]["image"])
    SlurmJob(node_lab)
    node_lab.undo_with(f"{COMPOSE} down --volumes")
    node_lab.run(f"{COMPOSE} up -d --no-build exporter prometheus")

    query = 'rdma_workload:used:sum{workload="job/77", device="rxe0", resource="mr"}'
    (held,) = eventually(lambda: ask_prometheus(node_lab, "query", query).get("result"), 300, 5)
    assert held["value"][1] == "3"
    loaded = [rule for group in ask_prometheus(node_lab, "rules")["groups"]
              for rule in group["rules"]]
    assert (sorted(rule["name"] for rule in loaded)
            == sorted(rule.get("record") or rule["alert"] for rule in all_rules()))
    assert [rule["name"] for rule in loaded if rule["health"] == "err"] == []
