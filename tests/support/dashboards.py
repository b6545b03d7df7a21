"""The committed dashboards, and their queries as Grafana would send them."""

import json
import re

from tools import REPOSITORY

FOLDER = REPOSITORY / "dashboards/grafana"
DASHBOARDS = {file.stem: json.loads(file.read_text()) for file in sorted(FOLDER.glob("*.json"))}


def panels(dashboard):
    """Also those in collapsed rows."""
    return [panel for one in dashboard["panels"] for panel in one.get("panels", [one])]


def variable_queries(dashboard):
    """Gives each variable's selector and label."""
    return [re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            for variable in dashboard["templating"]["list"] if variable["type"] == "query"]


def interpolate(dashboard, query, values):
    """A variable that is not among `values` is set to All."""
    everything = {variable["name"]: variable.get("allValue")
                  for variable in dashboard["templating"]["list"]}
    return re.sub(r"\$(\D\w+)", lambda found: {**everything, **values}[found[1]], query)
