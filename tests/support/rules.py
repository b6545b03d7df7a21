"""The shipped Prometheus rules."""

import functools

import yaml

from tools import REPOSITORY

RULE_FILES = sorted((REPOSITORY / "deploy/prometheus").glob("*.rules.yml"))
# The rule files of release 0.1, which operators may still have loaded. Never edit them.
RELEASED_RULE_FILES = sorted((REPOSITORY / "tests/data/released-rules").glob("*.rules.yml"))


@functools.cache
def groups_of(file):
    return yaml.safe_load(file.read_text())["groups"]


def all_groups(files=RULE_FILES):
    return [group for file in files for group in groups_of(file)]


def all_rules(files=RULE_FILES):
    return [rule for group in all_groups(files) for rule in group["rules"]]
