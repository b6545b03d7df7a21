"""The shipped Prometheus rules."""

import functools
import json
import subprocess

import yaml

from tools import BUILD, REPOSITORY

FLEET_ALERTS = {"RdmaPortSlowerThanFleet", "RdmaMtuLowerThanFleet", "RdmaFirmwareUnlikeFleet",
                "RdmaFewerAdaptersThanFleet"}
RULE_FILES = sorted((REPOSITORY / "deploy/prometheus").glob("*.rules.yml"))


@functools.cache
def groups_of(file):
    return yaml.safe_load(file.read_text())["groups"]


def all_groups(files=RULE_FILES):
    return [group for file in files for group in groups_of(file)]


def all_rules(files=RULE_FILES):
    return [rule for group in all_groups(files) for rule in group["rules"]]


@functools.cache
def stories():
    """By alert: what it must say, and each minute's scrape of a bad host and a healthy one."""
    return json.loads(subprocess.check_output([BUILD / "rdma-story-scrapes"], timeout=300))


def samples_in(scrape):
    return dict(line.rsplit(" ", 1) for line in scrape.splitlines() if not line.startswith("#"))
