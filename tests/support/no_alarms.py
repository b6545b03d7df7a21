"""Watches healthy programs with two exporters, one of which traces, and the shipped rules."""

import contextlib
import datetime
import itertools
import time

import pytest

from guest import NOBODY, USER, Guest, Lab
from monitoring import STALLS, Monitoring
from tools import eventually
from tracing import FEATURES, TRACER, attached

SPEED = 15  # of the rules
LEAK_WINDOW = 30
# The exporter takes up to 12 seconds to decide whether a failed call mattered.
DECISION_SECONDS = 14
INSTANCES = ["plain", "traced"]
JOBS = "/sys/fs/cgroup/slurm"
OTHER_JOB = 999
# The jobs that do die of a limit, by its name. Without them, a deaf exporter would pass.
VICTIMS = {"memlock": 901, "cgroup": 902}


class Job:
    """A command in a cgroup like Slurm's. Its exit status is kept in a file."""

    def __init__(self, lab, number, command, before=":", launcher=USER):
        self.lab = lab
        self.id = number
        self.command = command
        self.cgroup = f"{JOBS}/job_{number}"
        self.file = f"/run/tmp/job{number}"
        lab.run(f"mkdir -p {self.cgroup}; : >{self.file}.log; "
                f"( (echo 0 >{self.cgroup}/cgroup.procs; {before}; exec {launcher} env {command}); "
                f"echo $? >{self.file}.status) >>{self.file}.log 2>&1 &")

    def log(self):
        return self.lab.run(f"cat {self.file}.log")

    def status(self):
        """None while it runs."""
        text = self.lab.run(f"[[ ! -e {self.file}.status ]] || echo $(<{self.file}.status)").strip()
        return int(text) if text else None

    def until(self, probe):
        def has_happened():
            assert self.status() is None, f"{self.command}: {self.log()}"
            return probe()

        eventually(has_happened, 600, pause=0.5)
        return self

    def until_ready(self, count=1):
        return self.until(lambda: self.log().count("ready ") >= count)

    def until_listening(self, port):
        return self.until(lambda: f":{port} " in self.lab.run("ss -Hltn"))

    def output(self, status=0):
        """Waits for its end."""
        eventually(lambda: self.status() is not None, 600, pause=0.5)
        assert self.status() == status, f"{self.command}: {self.log()}"
        return self.log()


class Watch:
    def __init__(self, lab, monitoring):
        self.lab = lab
        self.monitoring = monitoring
        self.devices = lab.run("ls /sys/class/infiniband").split()
        self.numbers = itertools.count(101)
        self.commands = {}
        self.residents = []
        lab.run(f"mkdir -p /dev/shm {JOBS} && mount -t tmpfs shm /dev/shm && "
                f"echo +rdma | tee {JOBS}/{{..,.}}/cgroup.subtree_control")
        flags = f"--leak.window {LEAK_WINDOW}s"
        self.exporters = {"plain": lab.exporter(flags),
                          "traced": lab.exporter(f"{flags} --trace", TRACER)}
        monitoring.start_without_alertmanager(
            {name: exporter.port for name, exporter in self.exporters.items()}, SPEED)

    def start(self, command, **options):
        job = Job(self.lab, next(self.numbers), command, **options)
        self.commands[f"job/{job.id}"] = command
        return job

    def start_resident(self, command, **options):
        """One that holds objects to the end, so that both exporters must see it."""
        self.residents.append(self.start(command, **options))
        return self.residents[-1]

    def ask(self, instance, command, launcher=NOBODY):
        at = f"--web.listen-address :{self.exporters[instance].port}"
        return self.lab.command(f"{command} {at} 2>&1", launcher)

    def alerts(self):
        """All that were ever pending or firing."""
        return [alert for alert in self.monitoring.ever_stored("ALERTS")
                if alert["alertname"] not in STALLS]

    def failed_calls(self, comm):
        return self.exporters["traced"].scrape(timeout=60).sum_by(
            "rdma_verbs_failures_total", "verb", "errno", comm=comm).keys()

    def kill_victims(self):
        workload = f"rdma-workload {self.devices[0]}"
        limit = f"echo {self.devices[0]} hca_object=8 >{JOBS}/job_{VICTIMS['cgroup']}/rdma.max"
        for job in (Job(self.lab, VICTIMS["memlock"], f"{workload} mr=1 mr=1,4194304",
                        before="ulimit -l 1024"),
                    Job(self.lab, VICTIMS["cgroup"], f"{workload} mr=20", before=limit)):
            assert "ibv_reg_mr" in job.output(status=1)

    def until_judged(self, moment):
        """Waits until the rules have seen what each exporter collected after that moment."""
        def is_scraped():
            age = "rdma_collector_age_seconds"
            oldest = self.monitoring.by_label(f"min by (instance) (timestamp({age}) - {age})",
                                              "instance")
            return all(oldest.get(instance, 0) > moment for instance in INSTANCES)

        def is_evaluated():
            return all(datetime.datetime.fromisoformat(group["lastEvaluation"]).timestamp() > now
                       for group in self.monitoring.api("rules")["groups"])

        eventually(is_scraped, 300, pause=0.5)
        now = time.time()
        eventually(is_evaluated, 300, pause=0.5)

    def conclude(self):
        """Comes after the programs have done their work, and while the residents still run."""
        ended = time.time()
        self.kill_victims()
        self.until_judged(ended + DECISION_SECONDS)
        self.answers = {}
        for instance in INSTANCES:
            self.answers[instance, "show leaks"] = self.ask(instance, "show leaks")
        # An epilog runs as root, and a health check may not.
        for instance, launcher in (("plain", NOBODY), ("traced", "")):
            self.answers[instance, "check"] = self.ask(instance, f"check --job {OTHER_JOB}",
                                                       launcher)


@contextlib.contextmanager
def watching(folder, **options):
    """Whatever still runs ends with the guest, which is quicker than taking it down."""
    with contextlib.closing(Guest("6.12", 2400, with_module=False, **options)) as guest, \
            Monitoring(folder) as monitoring:
        yield Watch(Lab(guest), monitoring)


class NoAlarms:
    """What must hold for any programs. A subclass gives `run`, and options for the guest."""

    guest_options = {}

    @pytest.fixture(scope="class")
    def watch(self, tmp_path_factory):
        with watching(tmp_path_factory.mktemp("monitoring"), **self.guest_options) as watch:
            self.run(watch)
            watch.conclude()
            yield watch

    @pytest.mark.parametrize("limit", VICTIMS)
    def test_a_process_that_dies_of_a_limit_raises_an_alert(self, watch, limit):
        expected = {"alertname": "RdmaCallFailed", "alertstate": "firing", "instance": "traced",
                    "workload": f"job/{VICTIMS[limit]}", "device": watch.devices[0],
                    "verb": "reg_mr", "cause": limit}
        eventually(lambda: any(expected.items() <= alert.items() for alert in watch.alerts()),
                   pause=1)

    @pytest.mark.parametrize("instance", INSTANCES)
    def test_nothing_else_is_ever_pending_or_firing(self, watch, instance):
        def is_true(alert):
            return (alert["alertname"], alert.get("workload"), alert.get("cause")) in {
                ("RdmaCallFailed", f"job/{job}", limit) for limit, job in VICTIMS.items()}

        false = [f"{alert} {watch.commands.get(alert.get('workload'), '')}"
                 for alert in watch.alerts()
                 if alert["instance"] == instance and not is_true(alert)]
        if false:
            pytest.fail("\n".join([*false, watch.ask(instance, "show failures")[1]]), pytrace=False)

    @pytest.mark.parametrize("command", ["show leaks", "check"])
    @pytest.mark.parametrize("instance", INSTANCES)
    def test_the_commands_find_nothing_wrong(self, watch, instance, command):
        status, text = watch.answers[instance, command]
        assert status == 0, text

    def test_the_exporters_and_the_rules_were_watching(self, watch):
        assert attached(watch.exporters["traced"].scrape(timeout=60)) >= FEATURES
        assert [rule["name"] for group in watch.monitoring.api("rules")["groups"]
                for rule in group["rules"] if rule["health"] != "ok"] == []
        known = {(one["instance"], one["workload"])
                 for one in watch.monitoring.ever_stored("rdma_owner:info")}
        for job in watch.residents:
            assert job.status() is None, f"{job.command}: {job.log()}"
            assert {(instance, f"job/{job.id}") for instance in INSTANCES} <= known, job.command
