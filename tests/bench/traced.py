"""What --trace costs applications and the exporter."""

import statistics
import time

from guest import USER, Lab
from measure import memory_row, row
from tools import eventually
from tracing import FEATURES, TRACER, attached, failures

ROUNDS = 7


def start_tracer(lab):
    exporter = lab.exporter("--trace", TRACER)
    assert attached(exporter.scrape()) == FEATURES
    return exporter


def pairs_per_second(lab, step="race"):
    with Lab(lab.guest) as run:
        racer = run.workload("rxe0", step)
        time.sleep(6)
        reports = [tuple(map(float, line.split()[1:])) for line in racer.log().splitlines()
                   if line.startswith("pairs")][5:]
    return statistics.median((later[1] - earlier[1]) / (later[0] - earlier[0])
                             for earlier, later in zip(reports, reports[1:]))


def messages_per_second(lab):
    program = f"{USER} ib_write_bw -d rxe0 -x 1 -F -s 4096 -t 4 -D 4"
    with Lab(lab.guest) as run:
        run.start(f"exec {program}")
        eventually(lambda: ":18515 " in lab.run("ss -ltn"))
        return float(lab.run(f"{program} 127.0.0.1").splitlines()[-2].split()[-1]) * 1e6


def trace(lab):
    """The emulator's speed drifts, so each traced run is compared with the plain ones around it."""
    def rates():
        return (pairs_per_second(lab), messages_per_second(lab),
                pairs_per_second(lab, "race=1,192.0.2.2"))

    plain, traced = [rates()], []
    for number in range(ROUNDS):
        exporter = start_tracer(lab)
        traced.append(rates())
        assert exporter.scrape().value("rdma_trace_lost_events_total") == 0
        if number == ROUNDS - 1:
            memory_row("with `--trace`", exporter)
        exporter.kill()
        time.sleep(3)
        plain.append(rates())

    def shares(column):
        return [2 * one[column] / (before[column] + after[column])
                for before, one, after in zip(plain, traced, plain[1:])]

    def spread(column):
        return f"{statistics.median(shares(column)):.0%} ({min(shares(column)):.0%} to " \
               f"{max(shares(column)):.0%})"

    share = statistics.median(shares(0))
    pair = 1e6 / statistics.median(one[0] for one in plain)
    row("An application that registers and frees in a tight loop, with `--trace`",
        f"{spread(0)} of its rate")
    row("The cost of one traced call",
        f"{pair / 2 * (1 / share - 1):.1f} µs, on a call of {pair / 2:.0f} µs")
    row("One that connects and destroys QPs in a tight loop", f"{spread(2)} of its rate")
    row("`ib_write_bw`, with `--trace`", f"{spread(1)} of its throughput")


def storm(lab):
    """Each process has a name and a job of its own, creates a few objects and fails 50 times."""
    exporter = start_tracer(lab)
    marks, counts = [], {}
    for step in range(10):
        for batch in range(4 * step, 4 * step + 4):
            lab.run(f"for n in $(seq {batch}00 {batch}74); do "
                    "job=/sys/fs/cgroup/slurm/uid_0/job_$((10#$n + 1)); mkdir -p $job; "
                    f"(echo 0 >$job/cgroup.procs; ulimit -l 8; exec {USER} rdma-workload rxe0 "
                    "name=$n$n mr=1 $(printf 'fill=65536 %.0s' {1..50}) mr=1,65536 &>/dev/null); "
                    "rmdir $job; done", seconds=600)
            metrics = exporter.scrape()
            # A series that has been idle for 15 minutes makes room, so the last scrape lacks it.
            counts.update(failures(metrics))
        marks.append((exporter.status("RssAnon") / 1024, len(metrics.samples)))
    memory, series = zip(*marks)
    counted = sum(counts.values())
    row("3,000 short processes that fail 153,000 times; after each 300",
        f"private MiB {' '.join(f'{mib:.1f}' for mib in memory)}; "
        f"series {' '.join(map(str, series))}; {counted:,.0f} failures counted")
    memory_row("after that storm", exporter)
