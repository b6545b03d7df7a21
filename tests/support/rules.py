"""The shipped Prometheus rules."""

import yaml

from tools import REPOSITORY

RULE_FILES = sorted((REPOSITORY / "deploy/prometheus").glob("*.rules.yml"))
# The rule files of version 1, which operators may still have loaded. Never edit them.
RELEASED_RULE_FILES = sorted((REPOSITORY / "tests/data/released-rules").glob("*.rules.yml"))


def all_rules(files=RULE_FILES):
    return [rule for file in files for group in yaml.safe_load(file.read_text())["groups"]
            for rule in group["rules"]]
