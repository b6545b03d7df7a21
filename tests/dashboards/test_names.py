"""No rule or panel names a metric or a label that does not exist."""

import re

import pytest

from dashboards import DASHBOARDS, panels, variable_queries
from rules import all_rules
from tools import REPOSITORY

GROUPING = r"\b(?:by|without|on|ignoring|group_left|group_right) \(([^)]*)\)"
STRING = r'"(?:[^"\\]|\\.)*"' + r"|'[^']*'"
KEYWORDS = {"and", "or", "unless", "bool", "offset"}
RULES = all_rules()


def exported_labels():
    rows = re.findall(r"^\| `(\w+_\w+)` \|([a-z_, ]*)\|",
                      (REPOSITORY / "docs/metrics.md").read_text(), re.MULTILINE)
    rows += [(f"{name}_bucket", f"{labels}, le") for name, labels in rows
             if name == "rdma_mr_registration_duration_seconds"]
    return {name: {"job", "instance", *re.findall(r"\w+", labels)}
            for name, labels in [*rows, ("up", "")]}


def metrics_in(query):
    bare = re.sub(r"\{[^}]*\}|\[[^]]*\]", " ", re.sub(GROUPING, "", re.sub(STRING, "", query)))
    return set(re.findall(r"(?<![\w:.])[A-Za-z][\w:]*(?![\w:]|\s*\()", bare)) - KEYWORDS


def labels_of(query, known):
    """All that the query's result could have."""
    made = re.findall(r'[,)]\s*"(\w+)", "[^"]*", "\w*", "[^"]*"\)', query)
    return set(made).union(*(known.get(name, ()) for name in metrics_in(query)))


def known_labels():
    known = exported_labels()
    for _ in range(2):  # a rule may use a later one
        for rule in RULES:
            name = rule.get("record", "ALERTS")
            known[name] = known.get(name, set()) | labels_of(rule["expr"], known)
    known["ALERTS"] |= {"alertname", "alertstate"}
    return known


KNOWN = known_labels()


def unknown_names(query, shown=()):
    unknown = metrics_in(query) - set(KNOWN)
    for name, matchers in re.findall(r"([\w:]+)\{([^}]*)\}", re.sub(STRING, "", query)):
        unknown |= set(re.findall(r"(\w+)[=!]", matchers)) - KNOWN.get(name, set())
    grouped = re.findall(r"\w+", " ".join(re.findall(GROUPING, query)))
    return unknown | ({*grouped, *shown} - labels_of(query, KNOWN))


def test_the_check_finds_wrong_names():
    assert unknown_names('sum by (host) (rate(rdma_nothing[5m]) + rdma_port_info{pid="1"})',
                         ["comm"]) == {"host", "rdma_nothing", "pid", "comm"}


def test_rules():
    for rule in RULES:
        text = rule.get("annotations", {}).get("description", "")
        assert not unknown_names(rule["expr"], re.findall(r"\$labels\.(\w+)", text)), rule
        for query in re.findall(r'range printf "([^"]*)"', text):
            assert not unknown_names(query, re.findall(r"\.Labels\.(\w+)", text)), rule


@pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=DASHBOARDS)
def test_dashboards(dashboard):
    for selector, label in variable_queries(dashboard):
        assert not unknown_names(selector, [label])
    for target in (target for panel in panels(dashboard) for target in panel["targets"]):
        legend = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
        assert not unknown_names(target["expr"], legend), target["expr"]


def test_every_alert_links_to_its_runbook_entry():
    entries = re.findall(r"^### (Rdma\w+)$", (REPOSITORY / "docs/alerts.md").read_text(), re.M)
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in RULES if "alert" in rule}
    assert {name: link.partition("/runbook#")[2] for name, link in links.items()} == {
        name: name.lower() for name in entries}
