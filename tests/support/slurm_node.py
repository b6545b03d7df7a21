"""A one-node cluster of Debian's Slurm in the guest, with the shipped epilog."""

import contextlib
import re
import shlex
import shutil
import subprocess

from guest import SYSTEM, USER, booted_system
from roots import clean_root
from tools import BUILD, REPOSITORY, eventually, write_tree

NODE = "virtual-host"
EPILOG = "/usr/local/share/rdma-resource-exporter/slurm/epilog"
AS_USER = f"{SYSTEM} {USER} env HOME=/home/user XDG_RUNTIME_DIR=/run/user/1000"
PACKAGES = "systemd dbus libpam-systemd munge slurmctld slurmd slurm-client ibverbs-providers"
FILES = {
    "etc/hostname": NODE,
    "etc/hosts": f"127.0.0.1 localhost {NODE}",
    # Slurm 22.05 cannot start a step without this file.
    "etc/slurm/cgroup.conf": "CgroupPlugin=cgroup/v2",
    "etc/slurm/slurm.conf": "\n".join([
        "ClusterName=test", f"SlurmctldHost={NODE}(127.0.0.1)", "SlurmUser=slurm",
        "StateSaveLocation=/var/lib/slurm/slurmctld", "SlurmdSpoolDir=/var/lib/slurm/slurmd",
        "SlurmdLogFile=/var/log/slurm/slurmd.log", "ProctrackType=proctrack/cgroup",
        "TaskPlugin=task/cgroup", "MpiDefault=none", f"Epilog={EPILOG}",
        "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU",
        "SchedulerParameters=batch_sched_delay=0",
        # The emulator is slow, and has fewer CPUs than the jobs ask for.
        "MessageTimeout=60", "BatchStartTimeout=120", "SlurmdParameters=config_overrides",
        f"NodeName={NODE} NodeAddr=127.0.0.1 CPUs=8", "PartitionName=all Nodes=ALL Default=YES"]),
    # The user's own systemd runs from the boot on, and is the way out of a job.
    "var/lib/systemd/linger/user": "",
}
# These would only take the emulator's time.
MASKED = ("ldconfig.service systemd-journal-catalog-update.service systemd-sysusers.service "
          "e2scrub_reap.service getty.target timers.target")


def install_programs(root):
    """They were built outside `root`, so the libraries that it lacks go with them."""
    for name in ("rdma-resource-exporter", "rdma-workload"):
        shutil.copy(BUILD / name, root.path / "usr/local/bin")
        linked = subprocess.check_output(["ldd", BUILD / name], text=True)
        for library in re.findall(r"=> /(\S+)", linked):
            if not (root.path / library).exists():
                shutil.copy(f"/{library}", root.path / "usr/local/lib")
    (root.path / EPILOG[1:]).parent.mkdir(parents=True)
    shutil.copy(REPOSITORY / "deploy/slurm/epilog", root.path / EPILOG[1:])
    root.run("ldconfig")


@contextlib.contextmanager
def slurm_node(suite, packages):
    with clean_root(suite) as root:
        root.install(f"{PACKAGES} {packages}")
        root.run(f"useradd --create-home --uid 1000 user && systemctl mask {MASKED}")
        install_programs(root)
        write_tree(root.path, FILES)
        with booted_system(root.path, "user@1000", seconds=2400) as guest:
            node = SlurmNode(guest)
            eventually(lambda: guest.attempt(f"{SYSTEM} sinfo -h -o %T") == (0, "idle\n"), 300, 2)
            yield node


class SlurmNode:
    def __init__(self, guest):
        self.guest = guest

    def run(self, command):
        return self.guest.run(f"{SYSTEM} {command}").strip()

    def drain_reason(self):
        """Empty while the node takes jobs."""
        return self.run("sinfo --noheader --list-reasons --format=%E")

    def state_of(self, job_id):
        """A job is COMPLETING until slurmd has reported the epilog's status."""
        return self.run(f"squeue --noheader --states=all --jobs={job_id} --format=%T")

    def submit(self, lab, script, flags=""):
        job = Job(self, script, flags)
        lab.callback(job.cancel)
        return job


class Job:
    def __init__(self, node, script, flags):
        self.node = node
        self.id = int(node.guest.run(
            f"{AS_USER} PATH=/usr/local/bin:/usr/bin sbatch --parsable --chdir=/home/user "
            f"--output=%j.out {flags} --wrap={shlex.quote(script)}"))

    def output(self):
        return self.node.guest.attempt(f"cat /proc/1/root/home/user/{self.id}.out 2>/dev/null")[1]

    def until_ready(self, count=1):
        """Gives the pids of the programs that have printed "ready PID"."""
        def announced():
            pids = re.findall(r"ready (\d+)\n", self.output())
            assert len(pids) >= count or not self.has_ended(), self.output()
            return list(map(int, pids)) if len(pids) >= count else None

        return eventually(announced, 300, pause=1)

    def has_ended(self):
        return self.node.state_of(self.id) not in ("PENDING", "RUNNING", "COMPLETING")

    def until_ended(self):
        eventually(self.has_ended, 300, pause=1)

    def cancel(self):
        # Slurm forgets a job some minutes after its end, so only the present jobs are asked for.
        def is_listed():
            return str(self.id) in self.node.run("squeue --noheader --format=%A").split()

        if is_listed():
            self.node.run(f"scancel --quiet {self.id}")
            eventually(lambda: not is_listed(), 300, pause=1)
