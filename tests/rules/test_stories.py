"""From a made-up host, through the exporter's judgement and its series, to each alert."""

import pytest

from rules import FLEET_ALERTS, all_rules, samples_in, stories

ALERTS = {rule["alert"]: rule for rule in all_rules() if "alert" in rule}
WITHOUT_A_STORY = {"RdmaExporterDown", "RdmaCommonPeerFailing"}


def series_of(story):
    """The host n1 has the trouble, and n2 is its healthy twin."""
    series = {}
    for instance, texts in [("n1", story["bad"]), ("n2", story["healthy"])]:
        scrapes = [{**samples_in(text), "up": "1"} for text in texts]
        for name in set().union(*scrapes):
            metric, _, labels = name.partition("{")
            series[f'{metric}{{instance="{instance}",{labels or "}"}'] = " ".join(
                scrape.get(name, "stale") for scrape in scrapes)
    return series


@pytest.mark.parametrize("name", sorted(set(ALERTS) - FLEET_ALERTS - WITHOUT_A_STORY))
def test_trouble_raises_its_alert_and_the_healthy_twin_does_not(promtool, name):
    story, rule = stories()[name], ALERTS[name]
    minutes = len(story["bad"]) - 1
    ever = f'count_over_time(ALERTS{{alertname="{name}",alertstate="firing"}}[{minutes + 1}m])'
    promtool(minutes, series_of(story), {f"group by (instance) ({ever})": {'{instance="n1"}': 1}}, {
        name: [{"exp_labels": {"job": "nodes", "instance": "n1", **rule["labels"], **one["labels"]},
                "exp_annotations": {"summary": rule["annotations"]["summary"],
                                    "description": one["text"],
                                    "runbook_url": f"http://n1:10879/runbook#{name.lower()}"}}
               for one in story["alerts"]]})
