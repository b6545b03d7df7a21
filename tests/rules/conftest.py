import json
import re
import subprocess

import pytest

from rules import RULE_FILES, all_groups
from tools import find_promtool

TARGET = {"job": "nodes", "instance": "n1"}


def with_target(series):
    """Adds the target's labels, unless the series names its own instance."""
    name, _, labels = series.rstrip("}").partition("{")
    added = [f'{key}="{value}"' for key, value in TARGET.items()
             if not re.search(rf"\b{key}=", labels)]
    return f"{name}{{{','.join([*added, labels])}}}"


@pytest.fixture
def promtool(tmp_path):
    """`values` gives the samples of queries at the end, and `alerts` all that fires of a name."""
    def check(minutes, series, values, alerts=(), files=RULE_FILES):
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
                    {"alertname": name, "eval_time": f"{minutes}m", "exp_alerts": expected}
                    for name, expected in dict(alerts).items()],
                "promql_expr_test": [
                    {"expr": query, "eval_time": f"{minutes}m", "exp_samples": [
                        {"labels": labels, "value": value} for labels, value in samples.items()]}
                    for query, samples in values.items()]}]}))
        result = subprocess.run(
            [find_promtool(), "test", "rules", tmp_path / "test.yml"],
            capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stdout + result.stderr
    return check
