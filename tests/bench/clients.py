"""A scrape beside connections that never complete their request, outside the guest."""

import http.client
import itertools
import multiprocessing
import pathlib
import resource
import ssl
import statistics
import subprocess
import tempfile
import time

from certificates import Certificate
from crowd import UNFINISHED_REQUEST, Crowd, client_hello
from measure import row
from sysfs import ADAPTER
from tools import EXPORTER, eventually, free_ports, write_tree

CONNECTIONS = 1000
ROUNDS = 3
# Longer than a round of drips, and well below the time that the exporter gives a request.
SECONDS = 1.5


def scrape_seconds(port, tls):
    connection = (http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=tls) if tls
                  else http.client.HTTPConnection("127.0.0.1", port, timeout=60))
    began = time.perf_counter()
    connection.request("GET", "/metrics")
    body = connection.getresponse().read()
    seconds = time.perf_counter() - began
    connection.close()
    assert body.count(b'device="mlx5_8"') > 40
    return seconds


def scrape_for_a_while(port, tls):
    end = time.monotonic() + SECONDS
    times = []
    while time.monotonic() < end:
        times.append(scrape_seconds(port, tls))
    return times


def keep_crowd(parent, port, text, tls):
    """Each connection sends a byte of the text each second, in turn, until the parent writes."""
    with Crowd(port, CONNECTIONS, tls=tls) as crowd:
        parent.send("connected")
        began = time.monotonic()
        for number, (byte, connection) in enumerate(itertools.product(text, crowd.connections)):
            if parent.poll(max(0, began + number / CONNECTIONS - time.monotonic())):
                break
            connection.sendall(bytes([byte]))
        parent.recv()
        parent.send(sum(crowd.still_open()))


def scrape_beside_crowd(port, tls, text, shakes_hands):
    """The crowd has a process of its own, so that it does not compete for the interpreter."""
    ours, theirs = multiprocessing.Pipe()
    crowd = multiprocessing.get_context("fork").Process(
        target=keep_crowd, args=(theirs, port, text, tls if shakes_hands else None), daemon=True)
    crowd.start()
    theirs.close()
    ours.recv()
    times = scrape_for_a_while(port, tls)
    ours.send("stop")
    assert ours.recv() == CONNECTIONS, "the exporter did not keep every connection"
    crowd.join()
    return times


def start_exporter(stack, root, tls, *flags):
    (port,) = free_ports(1)
    server = subprocess.Popen(
        [EXPORTER, f"--path.sysfs={root}", f"--web.listen-address=127.0.0.1:{port}", *flags],
        stderr=subprocess.DEVNULL)
    stack.callback(server.wait)
    stack.callback(server.terminate)
    eventually(lambda: scrape_seconds(port, tls))
    return server, port


def clients(stack):
    # Under a low limit the exporter would shed most of the crowd, which is the easier case.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    root = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for number in range(9):
        write_tree(root / f"class/infiniband/mlx5_{number}", ADAPTER)
    authority = Certificate(root, "ca")
    authority.issue("server", "IP:127.0.0.1")
    (root / "web.yml").write_text(
        "tls_server_config: {cert_file: server.crt, key_file: server.key}")
    secure = ssl.create_default_context(cafile=authority.file)
    plain_server, plain_port = start_exporter(stack, root, None)
    _, secure_port = start_exporter(stack, root, secure, f"--web.config.file={root}/web.yml")

    scrape_for_a_while(plain_port, None)
    status = dict(line.split(":", 1) for line in
                  pathlib.Path(f"/proc/{plain_server.pid}/status").read_text().splitlines())
    row("Between scrapes of 9 adapters in sysfs", f"{int(status['Threads'])} threads, "
        f"{int(status['RssAnon'].split()[0]) / 1024:.1f} MiB private")

    for work, port, tls, text, shakes_hands in (
            ("idle connections", plain_port, None, b"", False),
            ("connections that drip a header", plain_port, None, UNFINISHED_REQUEST, False),
            ("idle connections, with TLS", secure_port, secure, b"", False),
            ("connections that drip a TLS handshake", secure_port, secure, client_hello(), False),
            ("connections that drip a header over TLS", secure_port, secure, UNFINISHED_REQUEST,
             True)):
        alone, beside = [], []
        for _ in range(ROUNDS):
            alone += scrape_for_a_while(port, tls)
            beside += scrape_beside_crowd(port, tls, text, shakes_hands)
        alone, beside = statistics.median(alone), statistics.median(beside)
        row(f"A scrape beside {CONNECTIONS:,} {work}, against none",
            f"{beside / alone:.2f} times ({beside * 1e3:.1f} ms, {alone * 1e3:.1f} ms)")
