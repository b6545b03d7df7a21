"""The package: made in one clean root, installed in another, and booted with systemd."""

import re
import shlex
import shutil
import subprocess

import pytest

from exposition import fetch, scrape
from guest import NOBODY, SYSTEM, USER, Lab, booted_system
from roots import clean_root
from privileges import FOR_CALL_SITES, attacher_of, capabilities
from slurm_job import SlurmJob
from tools import REPOSITORY, eventually, free_ports
from tracing import FEATURES, LEAKING_FUNCTION, attached, leaking_sites

NAME = "rdma-resource-exporter"
STATE = f"/run/{NAME}"
CURL = "curl -s --noproxy '*'"
UID = "0f6b3c1e-8a2d-4c57-9e10-3b5a7d9c2e41"


@pytest.fixture(scope="module")
def root():
    with clean_root("bookworm") as builder, clean_root("bookworm") as target:
        builder.add_checkout()
        builder.run("/source/scripts/package")
        (package,) = (builder.path / "source/dist").iterdir()
        shutil.copy(package, target.path / "package.deb")
        target.install("/package.deb ibverbs-providers")
        yield target


def test_it_serves_with_nothing_but_what_it_asks_for(root):
    (port,) = free_ports(1)
    with subprocess.Popen(root.command(
            "exec setpriv --reuid rdma-exporter --regid rdma-exporter --clear-groups "
            f"{NAME} --web.listen-address 127.0.0.1:{port}")) as server:
        try:
            eventually(lambda: fetch(port, "/-/ready"))
            version = scrape(port).labels("rdma_exporter_info")["version"]
        finally:
            server.terminate()
    assert root.run(f"dpkg-query -W -f '${{Version}}' {NAME}") == version


def test_contents(root):
    for file in (f"man/man1/{NAME}.1.gz", f"bash-completion/completions/{NAME}",
                 f"{NAME}/prometheus/leaks.rules.yml", f"{NAME}/grafana/rdma-fleet.json",
                 f"doc/{NAME}/docs/alerts.md"):
        assert (root.path / "usr/share" / file).stat().st_size > 0
    notices = (root.path / f"usr/share/doc/{NAME}/copyright").read_text()
    assert "== civetweb " in notices and "Permission is hereby granted" in notices
    assert root.run(f"dpkg --verify {NAME}") == ""


@pytest.fixture(scope="module")
def booted(root):
    root.install("systemd iproute2 openssl kmod")
    (root.path / "usr/sbin/policy-rc.d").unlink()
    with booted_system(root.path, NAME) as guest:
        yield guest


@pytest.fixture
def lab(booted):
    with Lab(booted) as made:
        yield made


def restart_with(lab, flags):
    port = lab.guest.spare_ports[0]
    lab.run(f"echo 'ARGS=\"--web.listen-address=:{port} {flags}\"' | "
            f"{SYSTEM} tee /etc/default/{NAME} && {SYSTEM} systemctl restart {NAME}")
    eventually(lambda: lab.run("ss -Hltn").count(f":{port} "))
    return port


def has_restored_its_state(lab):
    """Reads only the log of the service's current run."""
    run = lab.run(f"{SYSTEM} systemctl show -P InvocationID {NAME}").strip()
    return 'msg="state restored"' in lab.run(
        f"{SYSTEM} journalctl -o cat _SYSTEMD_INVOCATION_ID={run}")


def main_pid(lab):
    return int(lab.run(f"{SYSTEM} systemctl show -P MainPID {NAME}"))


def test_it_starts_at_boot_without_privileges(lab):
    eventually(lambda: "rxe0" in lab.guest.attempt(f"{CURL} 127.0.0.1:10879/metrics")[1])
    status = lab.run(f"cat /proc/{main_pid(lab)}/status")
    assert capabilities(lab.guest, main_pid(lab)) == set()
    assert re.search(r"Uid:\t[1-9].*CapBnd:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2", status, re.DOTALL)
    assert lab.run(f"{SYSTEM} systemd-analyze verify --man=no {NAME}.service "
                   "rdma-process-counters.service") == ""
    lab.run(f"{SYSTEM} systemd-analyze security --threshold=25 {NAME}")


def test_the_restrictions_hide_nothing(lab):
    lab.run(f"{SYSTEM} mkdir -p /var/log/pods/ml_train-0_{UID}")
    lab.device("wired", "veth")
    job = SlurmJob(lab)
    pod = lab.workload("rxe1", "mr=1", before=lab.cgroup(f"/kubepods/pod{UID}"))
    metrics = scrape(restart_with(lab, "--collector.netdev.include=.*"))
    job.check_that_nothing_is_hidden(metrics)
    assert metrics.select("rdma_process_info", pid=pod.pid, namespace="ml", pod="train-0")
    assert metrics.select("rdma_netdev_stat_total", device="wired")


def test_the_manuals_drop_in_reaches_other_namespaces(lab):
    manual = (REPOSITORY / "docs/install.md").read_text()
    drop_in = shlex.quote(re.search("```ini\n(.*?)```", manual, re.DOTALL)[1])
    folder = f"/etc/systemd/system/{NAME}.service.d"
    lab.undo_with(f"{SYSTEM} rm -r {folder}; {SYSTEM} systemctl daemon-reload")
    lab.run(f"{SYSTEM} groupadd proc && {SYSTEM} mkdir {folder} && echo {drop_in} | "
            f"{SYSTEM} tee {folder}/a.conf && {SYSTEM} systemctl daemon-reload")
    lab.device_in_unnamed_namespace("hw_moved")
    metrics = scrape(restart_with(lab, "--netns.all"))
    assert capabilities(lab.guest, main_pid(lab)) == {"sys_admin", "sys_ptrace"}
    assert metrics.failed() == set()
    assert metrics.value("rdma_resource_max", device="hw_moved", resource="mr") > 0
    assert metrics.labels("rdma_port_info", device="hw_moved")["link_layer"] == "Ethernet"


def test_the_drop_in_for_tracing_is_enough(lab):
    folder = f"/etc/systemd/system/{NAME}.service.d"
    lab.undo_with(f"{SYSTEM} rm -r {folder}; {SYSTEM} systemctl daemon-reload")
    lab.run(f"{SYSTEM} install -D -t {folder} /usr/share/{NAME}/trace.conf && "
            f"{SYSTEM} systemctl daemon-reload")
    port = restart_with(lab, "--leak.window=5s")
    assert attached(scrape(port)) == FEATURES
    pid = main_pid(lab)
    assert capabilities(lab.guest, pid) == FOR_CALL_SITES
    assert capabilities(lab.guest, attacher_of(lab.guest, pid)) == {"sys_admin", "bpf"}
    lab.start(f"exec {USER} rdma-leaky-server rxe0 10 20000").until_ready()
    assert eventually(lambda: leaking_sites(scrape(port)), 120, 0.5) == {LEAKING_FUNCTION}

    # OFED's service unloads the modules when it stops, which fails if they are traced.
    lab.run("xz -dcf $(modprobe --show-depends rdma_ucm | awk 'END {print $2}') | "
            f"{SYSTEM} dd of=/run/rdma_ucm.ko status=none")
    lab.guest.write_in_system("/run/systemd/system/openibd.service", (
        "[Service]\nType=oneshot\nRemainAfterExit=yes\n"
        "ExecStart=sh -c 'test -d /sys/module/rdma_ucm || insmod /run/rdma_ucm.ko'\n"
        "ExecStop=sh -c 'rmmod rdma_ucm && touch /run/unloaded'"))
    lab.run(f"{SYSTEM} sh -c 'systemctl daemon-reload && systemctl start openibd && "
            "systemctl restart openibd && test -e /run/unloaded'")
    eventually(lambda: main_pid(lab) not in (0, pid) and f":{port} " in lab.run("ss -Hltn"), 120)
    assert attached(scrape(port)) == FEATURES


def test_the_optional_unit_gives_counters_by_process(lab):
    lab.device("hw0")
    lab.set_parameter("set_value", 5)
    lab.run(f"{SYSTEM} systemctl start rdma-process-counters")
    job = lab.workload("hw0", "qp=2")
    assert scrape(restart_with(lab, "")).select("rdma_process_hw_stat_total", pid=job.pid)
    assert "type,pid on" in lab.run("rdma statistic qp mode link hw0/1")
    job.kill()
    lab.run(f"{SYSTEM} systemctl stop rdma-process-counters")
    assert "type,pid on" not in lab.run("rdma statistic qp mode link hw0/1")


def test_tls_and_reloading_under_the_unit(lab):
    def renew(name):
        lab.run(f"{SYSTEM} openssl req -x509 -newkey ed25519 -noenc -subj /CN={name} "
                f"-out /etc/a.crt -keyout /etc/a.key && {SYSTEM} chown rdma-exporter /etc/a.key")

    def serves(name):
        return f"CN={name}" in lab.guest.attempt(f"{CURL} -kv https://[::1]:{port}/")[1]

    renew("first")
    lab.run("echo 'tls_server_config: {cert_file: a.crt, key_file: a.key}' | "
            f"{SYSTEM} tee /etc/web.yml")
    port = restart_with(lab, "--web.config.file=/etc/web.yml")
    assert serves("first")
    renew("second")
    lab.run(f"{SYSTEM} systemctl reload {NAME}")
    eventually(lambda: serves("second"))


def test_the_state_survives_a_stop_and_any_user_can_read_it(lab):
    lab.workload("rxe0", "mr=3")
    scrape(restart_with(lab, ""))
    lab.run(f"{SYSTEM} systemctl stop {NAME}")
    file = f"{STATE}/{NAME}.state"
    assert lab.run(f"{SYSTEM} stat -c %a {STATE} {file}").split() == ["755", "644"]
    lab.run(f"{SYSTEM} {NOBODY} test -r {file}")
    for action in ("start", "restart"):
        lab.run(f"{SYSTEM} systemctl {action} {NAME}")
        eventually(lambda: has_restored_its_state(lab), pause=1)


def test_upgrade_keeps_the_settings_and_state_and_purge_leaves_nothing(lab):
    port = restart_with(lab, "")
    started = scrape(port).value("process_start_time_seconds")
    lab.run(f"{SYSTEM} dpkg -i /package.deb", seconds=300)
    eventually(lambda: scrape(port).value("process_start_time_seconds") > started)
    eventually(lambda: has_restored_its_state(lab), pause=1)
    lab.run(f"{SYSTEM} dpkg --purge {NAME}", seconds=300)
    assert f":{port} " not in lab.run("ss -Hltn")
    assert lab.run(f"{SYSTEM} find /etc /usr/bin /usr/lib/systemd -name 'rdma-*'") == ""
    lab.run(f"{SYSTEM} test ! -e {STATE}")
