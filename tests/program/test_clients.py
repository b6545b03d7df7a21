"""Clients that are silent, slow, deaf or many, on loopback."""

import http.client
import os
import pathlib
import resource
import signal
import socket
import ssl
import subprocess

import pytest

from certificates import Certificate
from crowd import UNFINISHED_REQUEST, Crowd, client_hello
from exposition import fetch, scrape
from tools import EXPORTER, eventually, free_ports

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: x\r\nConnection: keep-alive\r\n\r\n"


@pytest.fixture
def tls(tmp_path):
    """The exporter's flags, and a client's context."""
    authority = Certificate(tmp_path, "ca")
    authority.issue("server", "IP:127.0.0.1")
    config = tmp_path / "web.yml"
    config.write_text("tls_server_config: {cert_file: server.crt, key_file: server.key}\n")
    return ["--web.config.file", config], ssl.create_default_context(cafile=authority.file)


def answer_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    response.body = response.read()
    return response


def ask(port, request, context=None):
    with Crowd(port, 1, tls=context) as client:
        client.connections[0].sendall(request)
        return answer_on(client.connections[0])


def threads_of(exporter):
    return len(os.listdir(f"/proc/{exporter.pid}/task"))


def rest_of_log(exporter):
    exporter.terminate()
    return exporter.stderr.read()


@pytest.mark.parametrize("secure, text, sent, shakes_hands", [
    (False, b"", 0, False), (False, UNFINISHED_REQUEST, 40, False), (True, b"", 0, False),
    (True, client_hello(), 40, False), (True, client_hello(), 10_000, False),
    (True, UNFINISHED_REQUEST, 40, True)],
    ids=["idle", "header", "idle TLS", "half a hello", "half a handshake", "header over TLS"])
def test_unfinished_requests_hold_no_worker(serve, tls, secure, text, sent, shakes_hands):
    flags, context = tls if secure else ([], None)
    exporter = serve(*flags)
    threads = threads_of(exporter)
    with Crowd(exporter.port, 150, text, context if shakes_hands else None) as crowd:
        crowd.drip(sent)
        assert ask(exporter.port, b"GET /-/healthy HTTP/1.0\r\n\r\n", context).status == 200
        assert threads_of(exporter) <= threads < 150
        assert b"\nrdma_exporter_devices 0\n" in ask(exporter.port, REQUEST, context).body
        assert all(crowd.still_open()), "none had to make room"
        exporter.terminate()
        assert exporter.wait(30) == 0


@pytest.mark.parametrize("secure", [False, True])
def test_a_dripped_request_gets_its_whole_answer_and_no_keep_alive(serve, add_device, tls, secure):
    add_device("sample_0", {f"hw_counters/{number:0250}": 1 for number in range(1500)})
    flags, context = tls if secure else ([], None)
    with Crowd(serve(*flags).port, 1, REQUEST, context) as client:
        while client.text:
            client.drip()
        response = answer_on(client.connections[0])
        assert f"{1499:0250}".encode() in response.body
        assert response.getheader("Connection") == "close"
        assert client.connections[0].recv(1) == b""


def test_odd_requests_are_answered(serve):
    port = serve().port
    post = b"POST /metrics HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n"
    requests = [(b"GET /-/ready HTTP/1.0\n\n", {200}), (b"\r\n" + REQUEST, {200}),
                (post, {405}), (post + b"x" * 1_000_000, {405}), (REQUEST * 2, {200}),
                (UNFINISHED_REQUEST * 3, {400, 413}), (b"\r\n\r\n", {400}), (b"GET \0", {400})]
    for request, statuses in requests:
        assert ask(port, request).status in statuses, request[:60]
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
        client.sendall(REQUEST)
        client.shutdown(socket.SHUT_WR)
        assert answer_on(client).status == 200


def test_the_oldest_connections_make_room_and_collection_keeps_descriptors(own_devices, add_device):
    add_device("sample_0", {"ports/1/state": "4: ACTIVE"})
    (port,) = free_ports(1)
    with subprocess.Popen(
            [EXPORTER, *own_devices, f"--web.listen-address=127.0.0.1:{port}"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)),
            stderr=subprocess.PIPE, text=True) as exporter:
        try:
            exporter.stderr.readline()
            with Crowd(port, 1000) as crowd:
                metrics = scrape(port)
                assert metrics.failed() == set() and metrics.value("rdma_port_state_id") == 4
                assert metrics.value("process_open_fds") <= 100
                still_open = crowd.still_open()
                assert still_open == sorted(still_open) and 10 < sum(still_open) < 100
                first = crowd.connections[0].getsockname()[1]
            assert f'closed the oldest" peer=127.0.0.1:{first} ' in exporter.stderr.readline()
            assert "closed the oldest" not in rest_of_log(exporter)
        finally:
            exporter.terminate()


def test_serving_resumes_after_a_shortage_of_descriptors(serve):
    exporter = serve()
    limits = resource.prlimit(exporter.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(exporter.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with Crowd(exporter.port, 1, REQUEST) as client:
        client.drip(len(REQUEST))
        assert "Too many open files" in exporter.stderr.readline()
        resource.prlimit(exporter.pid, resource.RLIMIT_NOFILE, limits)
        assert answer_on(client.connections[0]).status == 200


def test_only_the_given_address_listens(serve):
    exporter = serve()
    assert fetch(exporter.port, "/-/ready").status == 200
    process = pathlib.Path(f"/proc/{exporter.pid}")
    own = {os.path.basename(os.path.realpath(link)) for link in (process / "fd").iterdir()}
    rows = [line.split() for line in (process / "net/tcp").read_text().splitlines()[1:]]
    assert [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own] == [
        f"0100007F:{exporter.port:04X}"]
    rows = [line.split() for line in (process / "net/unix").read_text().splitlines()[1:]]
    assert {(row[3], *row[7:]) for row in rows if f"socket:[{row[6]}]" in own} == {("00000000",)}, \
        "no Unix socket listens or has a name"


def test_max_requests(serve, add_device):
    def burst(exporter):
        with Crowd(exporter.port, 50, REQUEST) as crowd:
            exporter.send_signal(signal.SIGSTOP)
            crowd.drip(len(REQUEST))
            exporter.send_signal(signal.SIGCONT)
            return [answer_on(connection) for connection in crowd.connections]

    add_device("sample_0", {f"hw_counters/c{number}": 1 for number in range(200)})
    assert {answer.status for answer in burst(serve("--web.max-requests", "0"))} == {200}
    exporter = serve("--web.max-requests", "1")
    refused = eventually(lambda: [answer for answer in burst(exporter) if answer.status != 200])
    assert {(answer.status, answer.body) for answer in refused} == {
        (503, b"Limit of concurrent requests reached (1), try again later.\n")}
    assert fetch(exporter.port).status == 200
    assert "--web.max-requests" in next(line for line in exporter.stderr if "level=warn" in line)
