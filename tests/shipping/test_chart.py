"""The Helm chart, as it is rendered."""

import json
import shutil
import subprocess

import pytest
import yaml

from dashboards import DASHBOARDS
from rules import all_rules
from tools import CHART, EXPORTER, find_promtool

EXTRAS = ["podMonitor.enabled=true", "prometheusRule.enabled=true", "dashboards.enabled=true"]
OPTIONS = ["verbs.resource=rdma/shared", "allNetworkNamespaces=true", "webConfigSecret=web",
           "podNames.enabled=false", "extraArgs={--ceiling=mr=5}", "port=9000"]
STATE = "/run/rdma-resource-exporter"


def helm(*words, settings=()):
    flags = [f"--set={one}" for one in settings]
    return subprocess.check_output(["helm", *words, *flags], text=True)


def render(*settings, chart=CHART):
    objects = {}
    for one in yaml.safe_load_all(helm("template", "test", chart, settings=settings)):
        objects.setdefault(one["kind"], []).append(one)
    return objects


def pod_of(*settings, chart=CHART):
    pod = render(*settings, chart=chart)["DaemonSet"][0]["spec"]["template"]["spec"]
    return pod, pod["containers"][0]


def named(items, name):
    (found,) = [item for item in items if item["name"] == name]
    return found


@pytest.mark.parametrize("settings", [
    [], EXTRAS + OPTIONS, EXTRAS + ["resources=null", "podMonitor.endpoint=null"]])
def test_lint_and_flags(settings, tmp_path):
    assert " 0 chart(s) failed" in helm("lint", "--strict", CHART, settings=settings)
    pod, container = pod_of(*settings)
    assert {mount["name"]: mount.get("readOnly", False) for mount in container["volumeMounts"]} == {
        volume["name"]: volume["name"] != "state" for volume in pod["volumes"]}
    (tmp_path / "sys").mkdir()
    flags = [flag.replace("/host", str(tmp_path)) for flag in container["args"]]
    assert b"rdma_exporter_info" in subprocess.check_output([EXPORTER, "print", *flags])


def test_the_default_has_least_privilege():
    assert set(render()) == {"DaemonSet"}
    pod, container = pod_of()
    assert pod["hostPID"] and pod["hostNetwork"] and pod["securityContext"]["runAsNonRoot"]
    assert container["securityContext"] == {
        "privileged": False, "allowPrivilegeEscalation": False, "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]}}
    assert "memory" in container["resources"]["limits"]


def test_options():
    _, container = pod_of(*OPTIONS)
    assert container["resources"]["limits"] == {"memory": "512Mi", "rdma/shared": 1}
    assert container["securityContext"]["capabilities"]["add"] == ["SYS_ADMIN", "SYS_PTRACE"]
    assert {"--netns.all", "--ceiling=mr=5", "--web.listen-address=:9000"} < set(container["args"])
    assert "tcpSocket" in container["livenessProbe"]


def test_the_state_is_in_a_node_directory_of_this_release():
    pod, container = pod_of()
    assert named(container["env"], "RDMA_EXPORTER_STATE_DIRECTORY")["value"] == STATE
    assert named(container["env"], "RDMA_EXPORTER_WEB_LISTEN_ADDRESS")["value"] == ":10879"
    assert named(container["volumeMounts"], "state")["mountPath"] == STATE
    assert named(pod["volumes"], "state")["hostPath"] == {
        "path": f"{STATE}.default.test", "type": "DirectoryOrCreate"}


def test_the_init_container_has_no_capability_and_mounts_only_the_state():
    pod, container = pod_of("verbs.privileged=true", "verbs.resource=rdma/shared", "image.tag=7")
    (init,) = pod["initContainers"]
    assert init["image"] == container["image"] == "rdma-resource-exporter:7"
    assert init["securityContext"] == {
        "runAsNonRoot": False, "runAsUser": 0, "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True, "capabilities": {"drop": ["ALL"]}}
    assert [mount["name"] for mount in init["volumeMounts"]] == ["state"]
    assert init["resources"]["limits"] == {"memory": "512Mi"}


def test_a_state_directory_that_cannot_be_prepared_does_not_block_the_pod(tmp_path):
    command = pod_of()[0]["initContainers"][0]["command"]
    result = subprocess.run([word.replace("/state", f"{tmp_path}/missing") for word in command],
                            capture_output=True, text=True, check=True)
    assert "will not survive" in result.stderr


def test_a_pod_that_runs_as_root_has_a_directory_that_only_root_can_write():
    pod, container = pod_of("allNetworkNamespaces=true")
    assert "initContainers" not in pod and named(container["volumeMounts"], "state")
    assert named(pod["volumes"], "state")["hostPath"]["path"] == f"{STATE}-root.default.test"


@pytest.mark.parametrize("setting", ["state.enabled=false", "extraArgs={--state.directory=}"])
def test_the_state_can_be_switched_off(setting):
    pod, container = pod_of(setting)
    assert "initContainers" not in pod and "STATE_DIRECTORY" not in str(container["env"])
    assert "state" not in [one["name"] for one in pod["volumes"] + container["volumeMounts"]]


@pytest.mark.parametrize("flag", ["--state.directory=/own", "--state.directory,/own"])
def test_a_state_directory_in_extra_args_is_given_once_and_mounted(flag):
    _, container = pod_of(f"extraArgs={{{flag},--ceiling=mr=5}}")
    assert " ".join(container["args"]).count("--state.directory") == 1
    assert named(container["env"], "RDMA_EXPORTER_STATE_DIRECTORY")["value"] == "/own"
    assert named(container["volumeMounts"], "state")["mountPath"] == "/own"


def test_values_reused_from_a_chart_without_state(tmp_path):
    """`helm upgrade --reuse-values` replaces the chart's defaults with the old release's."""
    chart = shutil.copytree(CHART, tmp_path / CHART.name)
    values = yaml.safe_load((chart / "values.yaml").read_text())
    del values["state"]
    (chart / "values.yaml").write_text(yaml.safe_dump(values))
    assert pod_of(chart=chart) == pod_of()


def test_an_older_kubernetes_gets_the_apparmor_annotation():
    text = helm("template", "test", CHART, "--kube-version=1.29", settings=OPTIONS)
    assert '/exporter":"unconfined"' in text and "appArmorProfile" not in text


def test_a_packed_chart_holds_the_shipped_rules_and_dashboards(tmp_path):
    helm("package", CHART, "--destination", tmp_path)
    (packed,) = tmp_path.glob("*.tgz")
    objects = render(*EXTRAS, chart=packed)
    rules = objects["PrometheusRule"][0]["spec"]
    assert [rule for group in rules["groups"] for rule in group["rules"]] == all_rules()
    (tmp_path / "rules.yml").write_text(json.dumps(rules))
    subprocess.run([find_promtool(), "check", "rules",
                    tmp_path / "rules.yml"], check=True)
    assert {name.removesuffix(".json"): json.loads(text) for one in objects["ConfigMap"]
            for name, text in one["data"].items()} == DASHBOARDS
    monitor, daemons = objects["PodMonitor"][0]["spec"], objects["DaemonSet"][0]["spec"]
    assert monitor["selector"]["matchLabels"] == daemons["template"]["metadata"]["labels"]
    assert monitor["podMetricsEndpoints"][0]["honorLabels"] is True


def test_the_runbook_links_follow_the_port_or_lead_to_a_copy():
    def link(*settings):
        (rules,) = render(*EXTRAS, *settings)["PrometheusRule"]
        return rules["spec"]["groups"][0]["rules"][0]["annotations"]["runbook_url"]

    assert link("port=9999").endswith(":9999{{ end }}/runbook#rdmaexporterdown")
    assert link("prometheusRule.runbookUrl=https://wiki.example/alerts.md") == (
        "https://wiki.example/alerts.md#rdmaexporterdown")


def test_the_image_tag_is_the_version_of_the_program():
    version = pod_of()[1]["image"].rpartition(":")[2]
    assert f" {version}" in subprocess.check_output([EXPORTER, "--version"], text=True)
