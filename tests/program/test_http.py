"""The real program's HTTP, on loopback."""

import contextlib
import gzip
import json
import signal
import socket

import pytest

from exposition import OPENMETRICS, Metrics, check_with_promtool, fetch, scrape

PORT_FILES = {"ports/1/state": "4: ACTIVE", "ports/1/counters/symbol_error": 2}


def test_both_formats_with_and_without_gzip(serve, add_device):
    add_device("sample_0", PORT_FILES)
    port = serve().port
    for accept, content_type in (({}, "text/plain; version=0.0.4"),
                                 (OPENMETRICS, "application/openmetrics-text; version=1.0.0")):
        plain = fetch(port, headers=accept)
        packed = fetch(port, headers={**accept, "Accept-Encoding": "gzip"})
        assert plain.getheader("Content-Encoding") is None
        assert packed.getheader("Content-Encoding") == "gzip"
        for response, body in ((plain, plain.body), (packed, gzip.decompress(packed.body))):
            assert response.getheader("Content-Type") == content_type + "; charset=utf-8"
            assert body.endswith(b"# EOF\n") == bool(accept)
            assert Metrics(body.decode()).value("rdma_port_stat_total") == 2
    check_with_promtool(fetch(port).body.decode())


def test_no_device_and_then_one(serve, add_device):
    port = serve().port
    metrics = scrape(port)
    assert metrics.value("rdma_exporter_devices") == 0
    assert metrics.labels("rdma_exporter_info")["source"] == "live"
    for name in ("resident_memory_bytes", "open_fds", "start_time_seconds"):
        assert metrics.value(f"process_{name}") > 0
    assert metrics.value("process_cpu_seconds_total") is not None
    add_device("sample_0", PORT_FILES)
    assert scrape(port).value("rdma_exporter_devices") == 1


def test_collect_parameter(serve, add_device):
    add_device("sample_0", PORT_FILES)
    port = serve("--no-collector.hw_counters").port
    metrics = scrape(port, "?collect%5B%5D=ports&collect[]=info&other=1")
    assert set(metrics.sum_by("rdma_collector_success", "collector")) == {
        "devices", "ports", "info"}
    assert metrics.value("rdma_port_state_id") == 4
    assert metrics.value("rdma_port_stat_total") is None
    for name in ("hw_counters", "nonsense", "%1b"):
        response = fetch(port, f"/metrics?collect[]={name}")
        assert response.status == 400
        assert b"port_counters" in response.body and b"\x1b" not in response.body


def test_exclude_parameter(serve, add_device):
    def collectors(query):
        return set(scrape(port, query).sum_by("rdma_collector_success", "collector"))

    add_device("sample_0", PORT_FILES)
    port = serve("--no-collector.hw_counters").port
    every = collectors("")
    assert {"ports", "info", "port_counters"} < every
    assert collectors("?exclude%5B%5D=ports&exclude[]=info") == every - {"ports", "info"}
    assert collectors("?exclude[]=hw_counters&exclude[]=nonsense&exclude[]=") == every
    assert collectors("?" + "&".join(f"exclude[]={name}" for name in every)) == {"devices"}
    for query in ("collect[]=ports&exclude[]=info", "exclude[]=nonsense&collect[]=ports"):
        response = fetch(port, f"/metrics?{query}")
        assert response.status == 400 and b"cannot be combined" in response.body


def test_absolute_form(serve):
    port = serve().port
    statuses = {"http://host/metrics": 200, "HTTPS://[::1]:9/-/healthy": 200, "http://host": 200,
                f"http://127.0.0.1:{port}/metrics?collect[]=nonsense": 400, "http://host/x": 404,
                "ftp://host/metrics": 400, "*": 400}
    assert {target: fetch(port, target).status for target in statuses} == statuses
    assert b"\nrdma_exporter_devices 0\n" in fetch(port, "http://host/metrics").body


@pytest.mark.parametrize("timeout", ["soon", "-1", "nan", "1e400"])
def test_senseless_timeout_is_ignored(serve, timeout):
    assert scrape(serve().port, timeout=timeout).value("rdma_exporter_devices") == 0


def test_routes(serve):
    port = serve("--web.telemetry-path", "/rdma/all").port
    statuses = {"/": 200, "/rdma/all": 200, "/-/healthy": 200, "/-/ready": 200, "/metrics": 404,
                "/rdma/all/more": 404, "/../etc/passwd": 404}
    assert {path: fetch(port, path).status for path in statuses} == statuses
    assert b'href="./rdma/all"' in fetch(port, "/").body
    head = fetch(port, "/rdma/all", method="HEAD")
    assert (head.status, head.body) == (200, b"")
    preflight = {"Origin": "http://localhost", "Access-Control-Request-Method": "GET"}
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        response = fetch(port, "/rdma/all", preflight, method)
        assert (response.status, response.getheader("Allow")) == (405, "GET, HEAD")
        assert response.getheader("Access-Control-Allow-Origin") is None


def test_idle_and_deaf_clients_hold_up_neither_a_scrape_nor_the_exit(serve, add_device):
    # Several megabytes, so that the kernel cannot take a deaf client's whole answer.
    add_device("sample_0", {f"hw_counters/{number:0250}": 1 for number in range(20000)})
    exporter = serve()
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(48)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", exporter.port))
        for client in clients[40:]:
            client.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
        assert scrape(exporter.port, "?collect[]=info").value("rdma_exporter_devices") == 1
        exporter.send_signal(signal.SIGSTOP)
        # No idle connection has had to time out to make room for the scrape.
        for client in clients[:40]:
            with pytest.raises(BlockingIOError):
                client.recv(1, socket.MSG_DONTWAIT)
        exporter.send_signal(signal.SIGCONT)
        exporter.terminate()
        assert exporter.wait(5) == 0


def test_json_log(serve):
    entry = json.loads(serve("--log.format", "json").first_line)
    assert (entry["level"], entry["msg"], entry["host"]) == ("info", "listening", "127.0.0.1")
