"""TLS, client certificates and passwords, on loopback."""

import base64
import http.client
import signal
import ssl
import subprocess
import time

import pytest

from certificates import Certificate, bcrypt
from monitoring import Monitoring
from tools import eventually

LOOPBACK = "IP:127.0.0.1"
TLS = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n"
MUTUAL = TLS + "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n"
HASH = bcrypt("pa:ss wörd")
USERS = f"basic_auth_users:\n  scraper: {HASH}\n"
OPEN_HEADER = "http_server_config:\n  headers:\n    X-Frame-Options: "
RIGHT = "scraper:pa:ss wörd"
ROUTES_WITH_DATA = ["/", "/metrics", "/metrics?collect[]=info"]
REFUSED = "refused"
LIMIT = "rate_limit: {burst: 2, interval: 1h30m}\n"


class Site:
    def __init__(self, folder, serve):
        self.folder, self.serve, self.config = folder, serve, folder / "web.yml"
        self.ca = Certificate(folder, "ca")
        self.server = self.ca.issue("server", LOOPBACK)

    def write(self, config):
        self.config.write_bytes(config if isinstance(config, bytes) else config.encode())

    def start(self, config, *flags):
        self.write(config)
        self.process = self.serve("--web.config.file", self.config, *flags)
        self.port = self.process.port

    def reload(self, config):
        self.write(config)
        self.process.send_signal(signal.SIGHUP)
        return next(line for line in self.process.stderr
                    if "level=warn" not in line and "collector=" not in line)

    def stop(self):
        """Returns the rest of the log."""
        self.process.terminate()
        return self.process.stderr.read()

    def context(self, client=None, version=None, ciphers=None):
        context = ssl.create_default_context(cafile=self.ca.file)
        context.set_ciphers(ciphers or "ALL:@SECLEVEL=0")
        if version:
            context.minimum_version = context.maximum_version = version
        if client:
            context.load_cert_chain(client.file, client.key)
        return context

    def get(self, path="/metrics", login=None, header=None, method="GET", tls=True, **options):
        """Gives the status, or REFUSED if there was no answer in HTTP."""
        address = f"127.0.0.1:{self.port}"
        connection = (http.client.HTTPSConnection(address, context=self.context(**options))
                      if tls else http.client.HTTPConnection(address))
        header = header or login and "Basic " + base64.b64encode(login.encode()).decode()
        try:
            connection.request(method, path, headers={"Authorization": header} if header else {})
            self.peer = connection.sock.getpeercert() if tls else None
            self.response = connection.getresponse()
            body = self.response.read()
        except (ssl.SSLError, ConnectionError, http.client.BadStatusLine):
            return REFUSED
        finally:
            connection.close()
        assert self.response.status == 200 or b"rdma_" not in body
        return self.response.status


@pytest.fixture
def site(tmp_path, serve):
    return Site(tmp_path, serve)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("limits, statuses", [
    ("", [REFUSED, 200, 200]),
    ("  min_version: TLS13\n", [REFUSED, REFUSED, 200]),
    ("  max_version: TLS12\n", [REFUSED, 200, REFUSED])])
def test_versions(site, limits, statuses):
    site.start(TLS + limits)
    assert [site.get(version=version) for version in (
        ssl.TLSVersion.TLSv1_1, ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3)] == statuses
    assert site.get(tls=False) == REFUSED


def test_cipher_suites_curves_and_headers(site):
    site.start(TLS + "  cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384]\n"
               "  curve_preferences: [CurveP256]\n  prefer_server_cipher_suites: no\n"
               "http_server_config:\n  http2: false\n  headers: {X-Frame-Options: deny}\n")
    old = ssl.TLSVersion.TLSv1_2
    assert site.get(version=old, ciphers="ECDHE-ECDSA-AES128-GCM-SHA256") == REFUSED
    assert site.get(version=old, ciphers="ECDHE-ECDSA-AES256-GCM-SHA384") == 200
    assert site.response.getheader("X-Frame-Options") == "deny"
    for curve, status in (("P-256", 0), ("X25519", 1)):
        assert subprocess.run(
            ["openssl", "s_client", "-connect", f"127.0.0.1:{site.port}", "-groups", curve],
            input=b"", capture_output=True).returncode == status


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("policy, statuses", [
    ("RequireAndVerifyClientCert\n  client_ca_file: ca.crt", [200, REFUSED, REFUSED, REFUSED]),
    ("VerifyClientCertIfGiven\n  client_ca_file: ca.crt", [200, REFUSED, REFUSED, 200]),
    ("RequireAnyClientCert", [200, 200, 200, REFUSED]),
    ("RequireAnyClientCert\n  client_ca_file: ca.crt", [200, REFUSED, REFUSED, REFUSED]),
    ("RequestClientCert\n  client_ca_file: ca.crt", [200, REFUSED, REFUSED, 200]),
    ("RequestClientCert", [200, 200, 200, 200])])
def test_client_certificates(site, policy, statuses, version):
    clients = [site.ca.issue("ours", "DNS:a"), site.ca.issue("expired", "DNS:a", days=0),
               Certificate(site.folder, "other").issue("theirs", "DNS:a"), None]
    site.start(f"{TLS}  client_auth_type: {policy}\n")
    for path in ROUTES_WITH_DATA:
        assert [site.get(path, client=client, version=version) for client in clients] == statuses


def test_allowed_names_of_clients(site):
    site.start(MUTUAL + "  client_allowed_sans: [a.test, 192.0.2.7, 'spiffe://x/y', a@b.test]\n")
    statuses = {"DNS:b.test,DNS:a.test": 200, "IP:192.0.2.7": 200, "URI:spiffe://x/y": 200,
                "email:a@b.test": 200, "DNS:a.test.other": REFUSED, "DNS:*.test": REFUSED}
    assert {names: site.get(client=site.ca.issue("a.test", names))
            for names in statuses} == statuses
    assert site.get(client=Certificate(site.folder, "forged", names="DNS:a.test")) == REFUSED


@pytest.mark.parametrize("tls", [False, True])
def test_passwords(site, tls):
    site.start(TLS * tls + USERS + f"  second: {bcrypt('2')}\n")
    wrong = [None, "scraper:", "scraper", ":", RIGHT + "x", RIGHT + "\0", "scraper:2",
             "nobody:pa:ss wörd", "second:pa:ss wörd", f"scraper:{HASH}"]
    for path in ROUTES_WITH_DATA:
        for method in ("GET", "HEAD"):
            assert site.get(path, RIGHT, method=method, tls=tls) == 200
            assert {site.get(path, login, method=method, tls=tls) for login in wrong} == {401}
    assert site.response.getheader("WWW-Authenticate").startswith("Basic ")
    assert site.get(login="second:2", tls=tls) == 200
    for header in ("Basic", "Basic =", "Basic ====", "Basic !!!!", "Bearer c2Vjb25kOjI="):
        assert site.get(header=header, tls=tls) == 401
    assert site.get(header="basic c2Vjb25kOjI=", tls=tls) == 200
    assert site.get("/-/healthy", tls=tls) == site.get("/-/ready", tls=tls) == 200


def test_sighup_renews_certificates_authorities_and_passwords(site):
    old_client = site.ca.issue("old", "DNS:a")
    site.start(MUTUAL + USERS)
    assert site.get(login=RIGHT, client=old_client) == 200
    # Another kind of key, and an issuer that the client learns of only from the server.
    issuer = site.ca.issue("issuer")
    renewed = issuer.issue("server", LOOPBACK, key=["rsa:2048"])
    renewed.file.write_text(renewed.file.read_text() + issuer.file.read_text())
    new_client = Certificate(site.folder, "ca2").issue("new", "DNS:a")
    assert "msg=reloaded" in site.reload(
        MUTUAL.replace("ca.crt", "ca2.crt") + USERS.replace(HASH, bcrypt("new")))
    assert site.get(login="scraper:new", client=old_client) == REFUSED
    assert site.get(login=RIGHT, client=new_client) == 401
    assert site.get(login="scraper:new", client=new_client) == 200
    assert site.peer["issuer"] == ((("commonName", "issuer"),),)


def test_bad_reload_changes_nothing(site):
    whole = MUTUAL + "  client_allowed_sans: [a]\n"
    client, other = site.ca.issue("a", "DNS:a"), site.ca.issue("b", "DNS:b")
    site.ca.issue("expired", LOOPBACK, days=0)
    site.start(USERS + whole)
    for config in ("", "{", ",", whole, USERS, USERS + TLS, USERS + MUTUAL,
                   USERS + whole.replace("server.key", "ca.key"), "basic_auth_users:\n" + whole,
                   USERS + MUTUAL + "  client_allowed_sans:\n",
                   USERS + whole.replace("ca.crt", ""),
                   USERS + whole.replace("server.", "expired.")):
        assert "level=error" in site.reload(config)
        assert [site.get(login=RIGHT, client=client), site.get(client=client),
                site.get(login=RIGHT, client=other), site.get(login=RIGHT), site.get(tls=False)
                ] == [200, 401, REFUSED, REFUSED, REFUSED]


def test_passwords_can_be_changed_after_the_certificate_has_expired(site):
    expiry = site.server.expire_in(3)
    site.start(TLS + USERS)
    eventually(lambda: time.time() > expiry + 1)
    assert "msg=reloaded" in site.reload(TLS + USERS.replace(HASH, bcrypt("new")))


def test_sighup_without_a_config_is_harmless(serve):
    exporter = serve()
    exporter.send_signal(signal.SIGHUP)
    assert "no web config" in exporter.stderr.readline()


@pytest.mark.parametrize("save", [
    lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: text.rstrip(),
    lambda text: "%YAML 1.1\n%TAG ! tag:example.test,2000:\n---\n" + text,
    lambda text: "---\n# ours\n" + text.replace("\n", "  # why\n\n") + "...\n",
    lambda text: text.replace("server.crt", '"./server.crt"').replace(HASH, f"'{HASH}'"),
    lambda text: text + "http_server_config: {}\n"])
def test_config_as_people_save_it(site, save):
    for file in (site.server.file, site.server.key):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    site.start(save(TLS + USERS))
    assert (site.get(login=RIGHT), site.get()) == (200, 401)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_break", ["\r", "\r\n", "\x85", "\u2028", "\u2029"], ids=ascii)
def test_every_line_break_ends_a_comment(site, line_break, encoding):
    text = "\ufeff" + ("# ours\n" + TLS).replace("\n", line_break) + "\n" + USERS
    site.start(text.encode(encoding))
    assert (site.get(login=RIGHT), site.get(), site.get(tls=False)) == (200, 401, REFUSED)


@pytest.mark.parametrize("config, said", [
    ("", "neither TLS nor passwords"),
    ("# nothing\n---\n", "neither TLS nor passwords"),
    (b"# caf\xe9\n", "neither TLS nor passwords"),
    ("tls_server_config:\nbasic_auth_users:\nhttp_server_config:\nrate_limit:\n", "neither TLS"),
    ("tls_server_config: {cert_file: '', key_file: ~, cipher_suites: []}\n", "neither TLS"),
    ("http_server_config: {http2: true, headers: }\n", "line 1: http_server_config.http2: HTTP/2"),
    ("rate_limit: {burst: 1}\n", "limits nothing"),
    ("rate_limit: {burst: 1, interval: 5}\n", "read as nanoseconds"),
    (TLS + "basic_auth_users:\n", "no password is required"),
    (TLS + "  key: hunter2\n", "is not used, because key_file is set"),
    (TLS + "  min_version: TLS10\n", "TLS 1.2 is the oldest"),
    (TLS + "  cipher_suites: [TLS_RSA_WITH_AES_128_GCM_SHA256]\n", "lacks forward secrecy"),
    (TLS + '  client_auth_type: ""\n  client_ca_file: ""\n  client_allowed_sans: []\n'
     "  cipher_suites:\n  min_version: null\n  cert: ''\n", None),
    ("tls_server_config:\n  <<: {cert_file: server.crt}\n  key_file: server.key\n", None),
], ids=lambda value: ascii(value)[-30:])
def test_config_of_node_exporter_starts(site, config, said):
    site.start(config)
    assert site.get(tls="server.crt" in str(config)) == 200
    log = site.stop()
    assert said in log if said else "web config" not in log
    assert "hunter2" not in log


def test_empty_flag_means_no_config(site, serve):
    site.process = serve("--web.config.file=")
    site.port = site.process.port
    assert site.get(tls=False) == 200
    assert "flag=--web.config.file" in site.stop()


@pytest.mark.parametrize("suite", ["AES_128_GCM_SHA256", "ECDHE_RSA_WITH_AES_128_GCM_SHA256"])
def test_without_a_usable_suite_only_tls_13_is_served(site, suite):
    site.start(TLS + f"  cipher_suites: [TLS_{suite}]\n")
    assert (site.get(version=ssl.TLSVersion.TLSv1_2), site.get()) == (REFUSED, 200)
    assert "only TLS 1.3 is served" in site.stop()


def test_certificate_out_of_date_is_a_warning(site):
    site.ca.issue("expired", LOOPBACK, days=0)
    site.ca.issue("early", LOOPBACK).postdate()
    for name, said in (("expired.", "has expired"), ("early.", "not valid yet")):
        site.start(TLS.replace("server.", name))
        assert said in site.stop()


def test_system_cas_are_trusted_only_without_a_client_ca(site, monkeypatch):
    system = Certificate(site.folder, "system")
    monkeypatch.setenv("SSL_CERT_FILE", str(system.file))
    clients = [system.issue("public", "DNS:a"), site.ca.issue("ours", "DNS:a"), None]
    site.start(MUTUAL)
    assert [site.get(client=client) for client in clients] == [REFUSED, 200, REFUSED]
    site.start(MUTUAL.replace("ca.crt", ""))
    assert [site.get(client=client) for client in clients] == [200, REFUSED, REFUSED]
    assert "any CA of the system" in site.stop()


def test_allowed_names_apply_to_unverified_certificates(site):
    site.start(TLS + "  client_auth_type: RequireAnyClientCert\n  client_allowed_sans: [a]\n")
    clients = [site.ca.issue("a", "DNS:a"), site.ca.issue("b", "DNS:b"), None]
    assert [site.get(client=client) for client in clients] == [200, REFUSED, REFUSED]
    assert "anybody can put these names" in site.stop()


def test_header_that_spans_lines_is_sent_as_one(site):
    site.start("http_server_config:\n  headers:\n    X-XSS-Protection:\n"
               "    Content-Security-Policy: |\n      a;\n      b: c\n")
    assert site.get(tls=False) == 200
    assert site.response.getheader("Content-Security-Policy") == "a; b: c"


def test_rate_limit(site):
    site.start(USERS + LIMIT)
    assert "does not apply to /-/healthy" in site.process.stderr.readline()
    assert [site.get(login=login, tls=False) for login in (None, RIGHT, RIGHT, None)
            ] == [401, 200, 429, 429]
    assert site.get("/-/healthy", tls=False) == site.get("/-/ready", tls=False) == 200
    assert "turning rate_limit off takes a restart" in site.reload(USERS)
    assert site.get("/", RIGHT, tls=False) == 429
    assert "msg=reloaded" in site.reload(USERS + LIMIT.replace("1h30m", "1us"))
    assert {site.get(login=RIGHT, tls=False) for _ in range(5)} == {200}


def test_certificate_inside_the_config(site):
    def block(file):
        return "|\n" + "".join(f"    {line}\n" for line in file.read_text().splitlines())
    site.start(f"tls_server_config:\n  cert: {block(site.server.file)}"
               f"  key: {block(site.server.key)}")
    assert site.get() == 200


@pytest.mark.parametrize("config, said", [
    ("# ours\f" + TLS.replace("\n", "\f") + "\n" + USERS, "line 1: is not text"),
    (USERS + "\x04" + TLS, "line 3: is not text"),
    ((USERS + "\0" + TLS).encode("utf-16"), "line 3: is not text"),
    (TLS.encode("utf-32"), "is not text"),
    (TLS.encode("utf-16")[:-1], "cannot be read as UTF-16"),
    (USERS.replace("  scraper", "%  scraper"), "line 2: a setting cannot start with %"),
    ("%" + LIMIT + "---\n" + USERS, "line 1: rate_limit is not read as a key"),
    (OPEN_HEADER + "'deny\n" + TLS + "# the admins'\n", "line 4: tls_server_config is not read as"),
    ("a: [", "not valid YAML"),
    ("[" * 100_000, "not valid YAML"),
    (",", "not valid YAML"),
    ('{"basic_auth_users": {}},\n', "not valid YAML"),
    (OPEN_HEADER + '"deny\n' + TLS + USERS, "not valid YAML"),
    (OPEN_HEADER + "'deny\n" + TLS + USERS, "not valid YAML"),
    ((OPEN_HEADER + "'deny\n" + TLS).encode("utf-16"), "not valid YAML"),
    ("- a\n", "expected keys"),
    (TLS + "---\n" + USERS, "more than one"),
    ("tls_server_config: {min_version: TLS13}\n", "needs cert_file"),
    ("tls_server_config: {max_version: TLS13}\n", "needs cert_file"),
    (TLS.replace("server.key", "|\n    -----BEGIN-----\n" + "    hunter2\n" * 9), "under key"),
    (TLS.replace("server.crt", "hunter2/" * 8), "under cert"),
    ('tls_server_config: {cert_file: server.crt, key:"hunter2"}\n', "key:...: is not supported"),
    ("basic_auth_users: {a:hunter2}\n", "basic_auth_users.a:..."),
    ("tls_server_config: {client_allowed_sans: [a]}\n", "needs cert_file"),
    ("basic_auth_users: {a: }\n", "basic_auth_users.a: expected a value"),
    (TLS + USERS + TLS, "line 6: tls_server_config: is given twice"),
    (TLS + "rate_limit: {interval: often}\n", "line 4: rate_limit.interval: expected a duration"),
    (TLS.replace("cert_file", "certfile"), "tls_server_config.certfile: is not supported"),
    (TLS.replace("  key_file: server.key\n", ""), "needs key_file"),
    (TLS.replace("server.crt", "absent.crt"), "absent.crt"),
    (TLS.replace("server.crt", "server.key"), "no PEM certificate"),
    (TLS.replace("server.crt", "damaged.crt"), "a certificate is damaged"),
    (TLS.replace("server.key", "server.crt"), "no unencrypted PEM key"),
    (TLS.replace("server.key", "locked.key"), "no unencrypted PEM key"),
    (TLS.replace("server.key", "ca.key"), "not the key of the certificate"),
    (TLS + "  max_version: TLS11\n", "max_version: TLS 1.2 is the oldest"),
    (TLS + "  min_version: TLS13\n  max_version: TLS12\n", "is below min_version"),
    (TLS + "  cipher_suites: [TLS_RSA_WITH_NULL_SHA]\n", "TLS_RSA_WITH_NULL_SHA is not supported"),
    (TLS + "  max_version: TLS12\n  cipher_suites: [TLS_AES_128_GCM_SHA256]\n", "no TLS 1.2 suite"),
    (TLS + "  client_ca_file: ca.crt\n", "needs a client_auth_type"),
    (MUTUAL.replace("ca.crt", "ca.key"), "no PEM certificate"),
    (TLS + "  client_allowed_sans: [a]\n", "needs client_auth_type"),
    (MUTUAL + "  client_allowed_sans: []\n", "would let no client in"),
    ("basic_auth_users: {a: hunter2}\n", "basic_auth_users.a: expected a bcrypt hash"),
    ("http_server_config: {headers: {Server: x}}\n", "headers.Server: is not supported"),
    ('http_server_config: {headers: {X-Frame-Options: "a\\eb"}}\n', "a control character"),
], ids=lambda value: ascii(value[-30:]))
def test_bad_config_stops_the_start(site, run, config, said):
    pem = site.server.file.read_text()
    (site.folder / "damaged.crt").write_text(pem + pem[:200])
    subprocess.run(["openssl", "pkey", "-in", site.server.key, "-aes128", "-passout", "pass:abcd",
                    "-out", site.folder / "locked.key"], check=True)
    site.write(config)
    result = run("--web.listen-address=127.0.0.1:0", "--web.config.file", site.config)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert said in line and str(site.config) in line and "hunter2" not in line


def test_prometheus_scrapes_only_with_both_credentials(site):
    client = site.ca.issue("prometheus", "DNS:prometheus")
    site.start(MUTUAL + USERS)
    anonymous = {"ca_file": str(site.ca.file)}
    known = {**anonymous, "cert_file": str(client.file), "key_file": str(client.key)}
    login = {"username": "scraper", "password": "pa:ss wörd"}
    jobs = {"both": {"tls_config": known, "basic_auth": login},
            "no certificate": {"tls_config": anonymous, "basic_auth": login},
            "no password": {"tls_config": known},
            "wrong password": {"tls_config": known, "basic_auth": {**login, "password": "x"}}}
    with Monitoring(site.folder) as monitoring:
        monitoring.start_prometheus({"scrape_configs": [
            {"job_name": name, "scheme": "https", "scrape_interval": "1s", **settings,
             "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}]}
            for name, settings in jobs.items()]})
        eventually(lambda: len(monitoring.by_label("up", "job")) == len(jobs))
        assert monitoring.by_label("up", "job") == {name: int(name == "both") for name in jobs}
        assert monitoring.by_label("rdma_exporter_devices", "job") == {"both": 0}
