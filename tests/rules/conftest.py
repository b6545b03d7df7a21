import json
import re
import subprocess

import pytest

from rules import RULE_FILES, all_groups, all_rules
from tools import find_promtool

ALERTS = {rule["alert"]: rule for rule in all_rules() if "alert" in rule}
TARGET = {"job": "nodes", "instance": "n1"}


def with_target(series):
    """Adds the target's labels, unless the series names its own instance."""
    name, _, labels = series.rstrip("}").partition("{")
    added = [f'{key}="{value}"' for key, value in TARGET.items()
             if not re.search(rf"\b{key}=", labels)]
    return f"{name}{{{','.join([*added, labels])}}}"


@pytest.fixture
def promtool(tmp_path):
    """Checks that `firing`, a list of (alert, labels, description), is all that fires at the end,
    and that no other alert fired on the way; None leaves that out. `values` gives the samples of
    queries at the end."""
    def check(minutes, series, firing=(), values=None, files=RULE_FILES):
        expected = {name: [] for name in ALERTS if firing is not None}
        for name, labels, description in firing or ():
            expected[name].append({
                "exp_labels": {**TARGET, **ALERTS[name]["labels"], **labels},
                "exp_annotations": {**ALERTS[name]["annotations"], "description": description}})
        ever = f'count by (alertname) (count_over_time(ALERTS{{alertstate="firing"}}[{minutes}m]))'
        values = dict(values or {})
        if firing is not None:
            values[ever] = {f'{{alertname="{name}"}}': len(alerts)
                            for name, alerts in expected.items() if alerts}
        groups = sorted(all_groups(files), key=lambda group: group["name"] != "rdma-usage")
        (tmp_path / "test.yml").write_text(json.dumps({
            "rule_files": list(map(str, files)),
            "group_eval_order": [group["name"] for group in groups],
            "tests": [{
                "interval": "1m",
                "input_series": [
                    {"series": with_target(name),
                     "values": one if isinstance(one, str) else f"{one}+0x{minutes}"}
                    for name, one in series.items()],
                "alert_rule_test": [
                    {"alertname": name, "eval_time": f"{minutes}m", "exp_alerts": alerts}
                    for name, alerts in expected.items()],
                "promql_expr_test": [
                    {"expr": query, "eval_time": f"{minutes}m", "exp_samples": [
                        {"labels": labels, "value": value} for labels, value in samples.items()]}
                    for query, samples in values.items()]}]}))
        result = subprocess.run(
            [find_promtool(), "test", "rules", tmp_path / "test.yml"],
            capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stdout + result.stderr
    return check
