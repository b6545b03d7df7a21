"""The Helm chart, installed in a real cluster that has a job with RDMA objects."""

import json
import re

import pytest

from cluster import Cluster
from exposition import fetch, scrape
from guest import PROGRAMS, SYSTEM, USER
from privileges import FOR_CALL_SITES, attacher_of, capabilities, exporter_in
from tools import CHART, eventually
from tracing import FEATURES, LEAKING_FUNCTION, attached, leaking_sites

NAMESPACE = "monitoring"
# The booted system sees rdma-workload and the host's libraries under /mnt.
JOB = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train-0"}, "spec": {
    "hostNetwork": True, "tolerations": [{"operator": "Exists"}],
    "volumes": [{"name": "outer", "hostPath": {"path": "/mnt"}}],
    "containers": [{
        "name": "trainer", "image": "pause", "imagePullPolicy": "Never",
        "securityContext": {"privileged": True},
        "volumeMounts": [{"name": "outer", "mountPath": "/outer"}],
        "command": ["/bin/busybox", "chroot", "/outer", f"{PROGRAMS}/rdma-workload", "rxe0", "mr=3",
                    "gone:qp=2"]}]}}


@pytest.fixture(scope="module")
def cluster(node, tmp_path_factory):
    made = Cluster(node, tmp_path_factory.mktemp("cluster"))
    for name in ("ml", NAMESPACE):
        made.run("kubectl", "create", "namespace", name)
    made.run("kubectl", "create", "-n", "ml", "-f-", manifest=JOB)
    made.ready_pod("ml")
    eventually(lambda: node.summary("rxe0")["qp"] == 3)
    return made


@pytest.fixture
def port(cluster):
    return cluster.guest.spare_ports[0]


@pytest.fixture
def install(cluster, port):
    """A function that installs the chart, waits for its pod and returns the chart's notes."""
    def with_settings(*settings):
        notes = cluster.run("helm", "install", "rdma", CHART, "-n", NAMESPACE,
                            *(f"--set={one}" for one in (f"port={port}", *settings)))
        cluster.ready_pod(NAMESPACE)
        return notes

    yield with_settings
    cluster.run("helm", "uninstall", "rdma", "-n", NAMESPACE, "--ignore-not-found")
    eventually(lambda: not cluster.pods(NAMESPACE), 300, 2)


def check_that_the_job_is_named(cluster, metrics):
    (job,) = cluster.pods("ml")
    labels = metrics.labels("rdma_process_info", namespace="ml", pod="train-0", container="trainer")
    assert labels["pod_uid"] == job["metadata"]["uid"]
    container = job["status"]["containerStatuses"][0]["containerID"]
    assert f"containerd://{labels['container_id']}" == container
    held = metrics.held(pid=labels["pid"])
    assert (held["mr"], held["qp"]) == (3, 2)
    return labels


def test_the_default_names_pods_and_says_what_it_misses(cluster, install, port, node):
    node.run("dmesg --clear")
    notes = install("dashboards.enabled=true")
    metrics = scrape(port)
    check_that_the_job_is_named(cluster, metrics)
    assert metrics.select("rdma_hw_stat_total", device="rxe0")
    assert metrics.failed() == set() and metrics.select("rdma_resource_max") == []
    assert "DENIED" not in node.run("dmesg")
    assert "no maxima" in notes
    assert capabilities(node, exporter_in(node)) == set()
    doctor = cluster.attempt(*re.search("kubectl exec .*", notes)[0].split())
    assert "/dev/infiniband" in doctor.stdout, doctor


@pytest.mark.parametrize("as_root, directory, access", [
    ("false", "rdma-resource-exporter", "0:65534:775"),
    ("true", "rdma-resource-exporter-root", "0:0:755")])
def test_the_state_survives_an_upgrade(cluster, install, port, node, as_root, directory, access):
    state = f"/run/{directory}.{NAMESPACE}.rdma"
    node.run(f"{SYSTEM} rm -rf {state}")
    install(f"allNetworkNamespaces={as_root}")
    check_that_the_job_is_named(cluster, scrape(port))
    assert node.run(f"{SYSTEM} stat -c %u:%g:%a {state}").strip() == access
    old = cluster.ready_pod(NAMESPACE)["metadata"]["name"]
    cluster.run("helm", "upgrade", "rdma", CHART, "-n", NAMESPACE, "--reuse-values",
                "--set=podAnnotations.changed=yes")
    eventually(lambda: old not in [pod["metadata"]["name"] for pod in cluster.pods(NAMESPACE)],
               300, 2)
    new = cluster.ready_pod(NAMESPACE)["metadata"]["name"]
    eventually(lambda: 'msg="state restored"' in
               cluster.run("kubectl", "logs", "-n", NAMESPACE, new, "-c", "exporter"), pause=2)


def test_a_privileged_pod_sees_the_limits_too(cluster, install, port, node):
    assert "no maxima" not in install("verbs.privileged=true")
    metrics = scrape(port)
    assert metrics.failed() == set()
    assert capabilities(node, exporter_in(node)) <= FOR_CALL_SITES
    cgroup = check_that_the_job_is_named(cluster, metrics)["cgroup"]
    assert metrics.value("rdma_cgroup_resource_current", cgroup=cgroup, resource="hca_handle") == 1
    max_mr = node.limits("rxe0")["mr"]
    assert metrics.value("rdma_resource_max", device="rxe0", resource="mr") == max_mr


def test_a_device_in_another_network_namespace(install, port, node_lab):
    node_lab.device_in_unnamed_namespace("hw_moved")
    install("allNetworkNamespaces=true", "extraArgs={--no-collector.limits}")
    metrics = scrape(port)
    assert capabilities(node_lab.guest, exporter_in(node_lab.guest)) == {"sys_admin", "sys_ptrace"}
    assert metrics.failed() == set()
    assert metrics.labels("rdma_port_info", device="hw_moved")["link_layer"] == "Ethernet"


def test_tracing(install, port, node_lab):
    install("trace.enabled=true", "extraArgs={--leak.window=10s}")
    assert attached(scrape(port)) == FEATURES
    pid = exporter_in(node_lab.guest)
    assert capabilities(node_lab.guest, pid) == FOR_CALL_SITES
    assert capabilities(node_lab.guest, attacher_of(node_lab.guest, pid)) == {"sys_admin", "bpf"}
    node_lab.start(f"exec {USER} rdma-leaky-server rxe1 10 20000").until_ready()
    assert eventually(lambda: leaking_sites(scrape(port)), 180, 0.5) == {LEAKING_FUNCTION}


def test_the_web_config_of_a_secret_is_in_force(cluster, install, port):
    config = json.dumps({"basic_auth_users": {"nobody": "$2b$04$" + "." * 53}})
    cluster.run("kubectl", "create", "secret", "generic", "web", "-n", NAMESPACE,
                f"--from-literal=web.yml={config}")
    install("webConfigSecret=web")
    assert fetch(port).status == 401
