"""The verdicts of `check`, and the advice of `doctor`."""

import contextlib

from guest import NOBODY, Guest, Lab, after_mounting
from tools import REPOSITORY, eventually

JOB = "/system.slice/slurmstepd.scope/job_78/step_0/user/task_0"
FOREIGN_PIDS = f"unshare --pid --fork --mount-proc {NOBODY}"

WITHOUT_NODES = after_mounting("-t tmpfs none /dev/infiniband")
HIDEPID = after_mounting("-t proc -o hidepid=2 proc /proc")


def advice(lab, status, launcher=NOBODY, flags=""):
    """By subject, for all that is not well."""
    return {finding["subject"]: finding["mend"] for finding in
            lab.json(f"doctor {flags}", launcher, status)["findings"] if finding["level"] != "ok"}


def failures(lab, command):
    status, text = lab.command(command)
    return status, "".join(line for line in text.splitlines(True) if line.startswith("FAILED"))


def test_check_of_limits(lab):
    lab.workload("rxe1", "mr=9,1048576")
    check = "check --device rxe1"
    assert lab.command(f"{check} --ceiling mr=11")[0] == 0
    assert failures(lab, f"{check} --ceiling mr=10 --ceiling mr_bytes=9MiB") == (
        1, "FAILED: rxe1: mr is at 90.0% of its ceiling (9 of 10)\n"
           "FAILED: rxe1: mr_bytes is at 100.0% of its ceiling (9437184 of 9437184)\n")
    assert failures(lab, f"{check} --threshold 0.001%") == (
        1, "FAILED: rxe1: mr is at <0.1% of its max (9 of 524287)\n")
    assert lab.command(check, WITHOUT_NODES)[0] == 3
    assert lab.command(f"{check} --ceiling mr=9", WITHOUT_NODES)[0] == 1
    assert lab.command(f"{check} --no-collector.limits", WITHOUT_NODES)[0] == 0


def test_check_of_a_job(lab):
    job = lab.workload("rxe1", "open gone:mr=2", name="left", before=lab.cgroup(JOB))
    held = (1, f"FAILED: rxe1: left (pid {job.pid}, job 78) still holds 1 pd, 2 mr, 1 ctx\n")
    assert failures(lab, "check --job 78") == failures(lab, f"check --pid {job.pid}") == held
    assert lab.command("check --job 79")[0] == 0
    assert lab.command("check --job 78", HIDEPID)[0] == 3
    assert lab.command(f"check --pid {job.pid}", FOREIGN_PIDS)[0] == 3
    job.kill()
    assert lab.command("check --job 78")[0] == 0
    lab.workload("rxe1", "mr=1 orphan")
    assert lab.json("check --job 78", status=3)["unknowns"][0].startswith("rxe1: [unknown] holds")


def test_the_epilog_drains_only_for_what_the_job_left(lab):
    def epilog():
        return lab.guest.attempt(
            f"env SLURM_JOB_ID=78 SLURM_JOB_UID=1000 SLURM_JOB_START_TIME={began} "
            f"{REPOSITORY}/deploy/slurm/epilog 2>&1")

    lab.workload("rxe1", "mr=1", name="earlier")
    began = int(lab.run("date +%s; sleep 2.1")) + 1
    lab.workload("rxe1", "mr=1", name="other_user", launcher=NOBODY)
    lab.workload("rxe1", "mr=1", name="other_job", before=lab.cgroup("/slurm/uid_1000/job_5"))
    assert epilog() == (0, "")
    for name, before in [("unkillable", lab.cgroup(JOB)), ("escaped", "")]:
        left = lab.workload("rxe1", "mr=1", name=name, before=before)
        status, text = epilog()
        assert status == 1 and f"FAILED: rxe1: {name} (pid {left.pid}" in text
        left.kill()
    lab.workload("rxe1", "mr=1 orphan")
    status, text = epilog()
    assert status == 0 and "UNKNOWN" in text


def test_check_of_devices_and_ports(lab):
    link = lab.device("rxe2")
    check = "check --device.include 'rxe.'"
    assert lab.command(f"{check} --expect-devices 3 --expect-active")[0] == 0
    assert failures(lab, f"{check} --expect-devices 4") == (1, "FAILED: 3 devices, expected 4\n")
    assert failures(lab, "check --device rxe9") == (1, "FAILED: rxe9: no such device\n")
    lab.run(f"ip link set {link} down")
    assert eventually(lambda: lab.json(f"{check} --expect-active 3", status=1)["failures"]) == [
        "2 active ports, expected 3", "rxe2: port 1 is DOWN"]
    assert lab.command(f"{check} --expect-active 2")[0] == 0
    assert failures(lab, f"{check} --expect-active") == (1, "FAILED: rxe2: port 1 is DOWN\n")


def test_doctor(lab):
    assert advice(lab, 0) == {}
    for launcher, subject, words in [
            (FOREIGN_PIDS, "pid namespace", "hostPID"), (HIDEPID, "hidepid", "gid="),
            (WITHOUT_NODES, "uverbs", "pass /dev/infiniband"),
            (after_mounting("-t tmpfs none /etc/libibverbs.d"), "uverbs", "ibverbs-providers")]:
        given = advice(lab, 1, launcher)
        assert list(given) == [subject] and words in given[subject]


def test_doctors_commands_for_counters_work_and_it_runs_none_itself(guest, lab):
    lab.device("hw_doctor")
    lab.run("rdma statistic qp set link hw_doctor/1 auto type on")
    before = guest.rdma("statistic qp mode")
    findings = lab.json("doctor", launcher="")["findings"]
    assert guest.rdma("statistic qp mode") == before
    commands = [finding["mend"] for finding in findings if finding["level"] != "ok"]
    assert len(commands) == 2
    for command in commands:
        lab.run(command)
    assert advice(lab, 0) == {}


def test_host_without_an_rdma_stack_that_gets_one_later(guest):
    # The test module cannot be unloaded, so this needs a guest of its own.
    with contextlib.closing(Guest(guest.kernel, with_module=False)) as bare, Lab(bare) as lab:
        lab.run("rdma link delete rxe0 && rdma link delete rxe1 && "
                "rmmod rdma_ucm rdma_cm iw_cm ib_cm rdma_rxe ib_uverbs ib_core")
        given = advice(lab, 1)
        assert list(given) == ["netlink", "devices"] and "modprobe ib_core" in given["netlink"]
        assert lab.command("show") == (0, "No RDMA devices.\n")
        assert lab.command("check --expect-devices 1")[0] == 1
        exporter = lab.exporter()
        assert exporter.scrape().value("rdma_exporter_devices") == 0
        lab.run("modprobe rdma_rxe")
        lab.device("late")
        assert exporter.scrape().value("rdma_resource_max", device="late", resource="mr") == 524287
