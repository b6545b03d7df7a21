"""What a node of eight adapters costs Prometheus, and what a scrape costs mlx5's firmware."""

import pathlib
import subprocess
import sys
import tempfile
import time

from guest import USER
from measure import real_scrape, row, timed_scrape
from tools import REPOSITORY, eventually

ADAPTERS = 8
INTERVAL = 30


def crowded_scrapes(lab, prefix):
    """Gives the scrapes of a job of 8 ranks and of 64, in which each rank uses every adapter."""
    devices = ",".join(f"{prefix}{number}" for number in range(ADAPTERS))
    job = lab.cgroup("/slurm/uid_1000/job_42/step_0")
    exporters = {"by default": lab.patient_exporter(),
                 "with `--owners.max 256`": lab.patient_exporter("--owners.max 256")}
    started = 0
    for ranks in 8, 64:
        lab.start(f"{job}; for _ in $(seq {ranks - started}); do "
                  f"{USER} rdma-workload {devices} qp=4 mr=8 & done; exec sleep 3600")
        started = ranks
        eventually(lambda: lab.guest.summary(f"{prefix}{ADAPTERS - 1}")["mr"] == 8 * ranks, 900, 2)
        scrapes = {flags: real_scrape(lab, exporter)[2] for flags, exporter in exporters.items()}
        pids = scrapes["by default"].sum_by("rdma_process_mr_bytes", "pid").keys() - {"0"}
        row(f"Series with {ranks} ranks on eight {lab.guest.adapter or 'Soft-RoCE'} adapters",
            "; ".join(f"{len(metrics.samples):,} {flags}" for flags, metrics in scrapes.items())
            + f"; {len(pids)} ranks have a pid by default")
        yield scrapes["by default"]


def series(lab):
    for number in range(2, ADAPTERS):
        lab.device(f"rxe{number}")
    for metrics in crowded_scrapes(lab, "rxe"):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(metrics.text)
            file.flush()
            subprocess.run([sys.executable, pathlib.Path(__file__).with_name("fleet.py"), file.name,
                            REPOSITORY / "deploy/prometheus", "--interval=15", "--seconds=120"],
                           check=True)


def mlx5_series(lab):
    list(crowded_scrapes(lab, "mlx5_"))


def firmware(lab):
    held = 0
    for count in 400, 10_000:
        lab.mlx5_workload("mlx5_0", f"rts={count - held}", seconds=1800)
        held = count
        with type(lab)(lab.guest) as brief:
            exporter = brief.exporter("--scrape.timeout 10m")
            real_scrape(lab, exporter)
            commands = []
            # The first of these make up for the time that the whole reading took.
            for _ in range(6):
                lab.firmware_counts()
                _, seconds, metrics = timed_scrape(lab, exporter)
                age = metrics.value("rdma_collector_age_seconds", collector="qp")
                sent = sum(lab.firmware_counts().values())
                commands.append(sent if age <= seconds else "(rests)")
                time.sleep(max(0, INTERVAL - seconds))
            real_scrape(lab, exporter)
            lab.firmware_counts()
            lab.run(f"curl -sf --noproxy '*' 127.0.0.1:{exporter.port}/findings.json >/dev/null")
            row(f"Firmware commands with {count:,} quiet QPs, on {lab.guest.adapter}",
                f"{' '.join(map(str, commands))} in scrapes {INTERVAL} s apart; "
                f"{sum(lab.firmware_counts().values())} for /findings.json")
