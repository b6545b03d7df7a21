"""The page at /, in a real browser."""

import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from exposition import fetch
from tools import KEPT_CAPTURE, eventually

# For each piece of text: its colour, and that of the nearest background.
COLOURS = """
return [...document.querySelectorAll('body *')].filter(one => one.innerText).map(one => {
  let behind = one;
  while (getComputedStyle(behind).backgroundColor.startsWith('rgba')) behind = behind.parentElement;
  return [getComputedStyle(one).color, getComputedStyle(behind).backgroundColor]; })"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "window-size=1280,900",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def page(browser, serve):
    server = serve("--replay", KEPT_CAPTURE, "--ceiling", "rxe0:mr=210", "--ceiling", "rxe0:qp=6")
    browser.get(f"http://127.0.0.1:{server.port}/")
    browser.port = server.port
    return browser


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    linear = [one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_hostile_comm_is_text(page):
    assert {"<svg onload=a>\\x1b", "漢字テスト", "leaker"} <= set(texts(page, "#holders .comm"))
    assert page.find_elements("css selector", "svg, script, [onload]") == []
    assert page.get_log("browser") == []


def test_content(page):
    assert "Replay of a capture" in texts(page, ".notice")[0]
    assert "mr 97.1% 204 / 210 (ceiling)" in [
        " ".join(row.split()) for row in texts(page, "#device-rxe0 tr")]
    track, bar = page.find_elements("css selector", ".bar.bad, .bar.bad *")
    assert bar.size["width"] / track.size["width"] == pytest.approx(0.97, abs=0.01)
    assert "Port 1 ACTIVE" in texts(page, "#device-rxe0")[0]
    assert "job 3385" in texts(page, "#holders")[0]
    assert set(texts(page, "#collectors td:nth-child(2)")) == {"ok"}


def test_links_lead_somewhere_and_nothing_else_is_loaded(page):
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    links = set(page.execute_script("return [...document.links].map(link => link.href)"))
    assert len(links) > 15
    for link in links:
        path, _, anchor = link.removeprefix(f"http://127.0.0.1:{page.port}").partition("#")
        response = fetch(page.port, path)
        assert response.status == 200
        assert not anchor or f'id="{anchor}"' in response.body.decode()


def test_readable_in_light_and_dark(page):
    backgrounds = []
    for scheme in ("light", "dark"):
        page.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        pairs = {tuple(map(luminance, pair)) for pair in page.execute_script(COLOURS)}
        assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5
        backgrounds.append({background for _, background in pairs})
    assert min(backgrounds[0]) > 0.8 and max(backgrounds[1]) < 0.05


def test_findings_come_first_with_the_gravest_on_top(page):
    assert texts(page, "h2")[:2] == ["Findings", "Workloads"]
    assert "rxe0 is at 97% of its mr ceiling." in texts(page, "#findings .warning .summary")
    assert "Tracing is off." in texts(page, "#findings .notes summary")


def test_on_a_phone_each_figure_is_on_the_screen_with_its_name(page):
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                         {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True})
    try:
        edges = page.execute_script("return [...document.querySelectorAll('td, p, summary')]"
                                    ".map(one => one.getBoundingClientRect().right)")
        heights = [row.size["height"] for row in page.find_elements("css selector", "#holders tr")]
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert len(edges) > 100 and max(edges) <= 390
    assert max(heights) < 200


def test_refreshes_itself_with_a_fragment_and_can_be_paused(browser, serve, add_device):
    def shown():
        return browser.execute_script("return document.body?.innerText ?? ''")

    browser.get(f"http://127.0.0.1:{serve().port}/#devices")
    assert "RDMA devices: " in shown() and "Replay" not in shown() and "Read at 20" in shown()
    add_device('sample_"><i>', {"ports/1/state": "1: DOWN"})
    eventually(lambda: "Port 1 DOWN" in shown(), pause=0.5)
    assert texts(browser, "h3") == ['sample_"><i>'] and texts(browser, "i") == []
    browser.find_element("link text", "Pause").click()
    eventually(lambda: "The refresh is paused" in shown())
    assert browser.find_elements("css selector", "meta[http-equiv=refresh]") == []
