"""What can be checked about the dashboards without data."""

import json
import pathlib
import re
import shutil
import subprocess

import pytest

from dashboards import DASHBOARDS, panels
from tools import REPOSITORY

MODULES = REPOSITORY / "dashboards/source/node_modules"
each_dashboard = pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=DASHBOARDS)


def call(function, *arguments):
    subprocess.run(["bash", "-ec", f'source "$0" && {function} "$@"',
                    REPOSITORY / "scripts/lib/dashboards.sh", *arguments], check=True, timeout=600)


def test_the_committed_json_is_current(tmp_path):
    call("write_dashboards", tmp_path)
    made = {file.stem: json.loads(file.read_text()) for file in tmp_path.iterdir()}
    assert len(made) == 3
    assert made == DASHBOARDS, "run scripts/generate"


def test_the_json_fits_the_schema_of_grafana_10(tmp_path):
    call("install_dashboard_tools")
    texts = {name: json.dumps(dashboard, indent=1) for name, dashboard in DASHBOARDS.items()}
    spoiled = {"wrong-key": texts["rdma-host"].replace('"legendFormat"', '"legend_format"', 1),
               "wrong-value": texts["rdma-host"].replace('"mode": "normal"', '"mode": "tall"', 1)}
    (tmp_path / "node_modules").symlink_to(MODULES)
    shutil.copy(pathlib.Path(__file__).with_name("schema.ts"), tmp_path)
    for name, text in {**texts, **spoiled}.items():
        (tmp_path / f"{name}.ts").write_text(
            f"import {{ Dashboard }} from './schema';\nexport const it: Dashboard = {text};\n")
    result = subprocess.run(
        [MODULES / ".bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--types", "node",
         "--target", "es2022", "--module", "commonjs", *(f"{name}.ts" for name in texts | spoiled)],
        cwd=tmp_path, capture_output=True, text=True, timeout=300)
    refused = set(re.findall(r"^(\S+)\.ts\(", result.stdout, re.MULTILINE))
    assert refused == set(spoiled), result.stdout + result.stderr


@each_dashboard
def test_every_panel_has_a_description_units_and_legends(dashboard):
    for panel in panels(dashboard):
        assert panel["description"], panel["title"]
        assert panel["datasource"]["uid"] == "${datasource}"
        if panel["type"] == "table":
            units = [one for override in panel["fieldConfig"]["overrides"]
                     for one in override["properties"] if one["id"] == "unit"]
            assert len(units) == len(panel["targets"]), panel["title"]
        else:
            assert panel["fieldConfig"]["defaults"]["unit"], panel["title"]
        if panel["type"] == "timeseries":
            assert all(target["legendFormat"] for target in panel["targets"]), panel["title"]


@each_dashboard
def test_panels_fill_the_grid_without_overlap(dashboard):
    cells = [(x, y) for at in (panel["gridPos"] for panel in dashboard["panels"])
             for x in range(at["x"], at["x"] + at["w"]) for y in range(at["y"], at["y"] + at["h"])]
    assert sorted(cells) == [(x, y) for x in range(24) for y in range(len(cells) // 24)]


@each_dashboard
def test_links_keep_the_time_range_and_variables(dashboard):
    assert {link["url"] for link in dashboard["links"]} == {
        f"/d/{uid}" for uid in DASHBOARDS if uid != dashboard["uid"]}
    assert all(link["keepTime"] and link["includeVars"] for link in dashboard["links"])


@each_dashboard
def test_cells_link_with_the_time_range_and_variables(dashboard):
    links = [(panel, *link) for panel in panels(dashboard)
             for link in re.findall(r'"/d/([\w-]+)\?([^"]*)"', json.dumps(panel))]
    assert links
    for panel, uid, parameters in links:
        assert parameters.startswith("${__url_time_range}&")
        passed = set(re.findall(r"(\w+)(?:=|:queryparam)", parameters))
        known = {variable["name"] for variable in DASHBOARDS[uid]["templating"]["list"]}
        assert known - {"pid"} <= passed <= known
        columns = panel["transformations"][-1]["options"]["renameByName"].values()
        assert set(re.findall(r"__data\.fields\.(\w+)", parameters)) <= set(columns)


@each_dashboard
def test_findings_come_first_and_no_share_has_a_fixed_scale(dashboard):
    assert panels(dashboard)[0]["title"] == "Findings"
    for panel in panels(dashboard):
        style = panel["fieldConfig"]["defaults"]
        if style.get("unit") == "percentunit":
            assert not {"max", "decimals", "axisSoftMax"} & {*style, *style.get("custom", ())}


def test_fleet_panels_are_bounded():
    for panel in panels(DASHBOARDS["rdma-fleet"]):
        rows = r"(.* and )?(top|bottom)k( by \(resource\) )?\("
        bound = r"(sum|max|count)\(" if panel["type"] == "stat" else rows
        assert all(re.match(bound, target["expr"]) for target in panel["targets"]), panel["title"]
