"""Many connections to an exporter on loopback, none of which completes its request."""

import contextlib
import resource
import socket
import ssl

UNFINISHED_REQUEST = b"GET /metrics HTTP/1.1\r\nX-Padding: " + b"x" * 4000


def client_hello():
    sent = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(
            ssl.MemoryBIO(), sent, server_hostname="localhost").do_handshake()
    return sent.read()


def is_open(connection):
    """Discards what has arrived."""
    connection.setblocking(False)
    try:
        while connection.recv(65536):
            pass
    except (BlockingIOError, ssl.SSLWantReadError):
        return True
    except ConnectionError:
        pass
    return False


class Crowd(contextlib.ExitStack):
    """With a `tls` context, each connection completes its handshake."""

    def __init__(self, port, count, text=b"", tls=None):
        super().__init__()
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.text, self.connections = text, []
        for _ in range(count):
            connection = socket.create_connection(("127.0.0.1", port), timeout=60)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if tls:
                connection = tls.wrap_socket(connection, server_hostname="127.0.0.1")
            self.connections.append(self.enter_context(connection))

    def drip(self, size=1):
        """Sends the next bytes of the text on every connection."""
        part, self.text = self.text[:size], self.text[size:]
        for connection in self.connections:
            connection.sendall(part)

    def still_open(self):
        return [is_open(connection) for connection in self.connections]
