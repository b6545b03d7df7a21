"""The image, run by buildah on the host without a guest."""

import json
import subprocess

from exposition import fetch, scrape
from tools import eventually, free_ports


def test_the_image_serves_and_checks_its_health(images):
    config = json.loads(images.buildah("inspect", "--type=image", "ours"))["Docker"]["config"]
    (port,) = free_ports(1)
    run = [*images.command, "run", "--isolation=chroot",
           f"--env=RDMA_EXPORTER_WEB_LISTEN_ADDRESS=127.0.0.1:{port}",
           images.buildah("from", "--pull-never", "ours"), "--"]
    health_check = [*run, *config["Healthcheck"]["Test"][1:]]
    facts = subprocess.check_output(
        [*run, "sh", "-c", "id -u; ls /etc/libibverbs.d; command -v c++ || true"], text=True)
    assert facts.startswith("65534\n") and "mlx5.driver" in facts and "c++" not in facts
    assert subprocess.run(health_check).returncode != 0
    with subprocess.Popen([*run, "timeout", "30", *config["Entrypoint"]]):
        eventually(lambda: fetch(port, "/-/ready"))
        assert scrape(port).labels("rdma_exporter_info")["source"] == "live"
        assert subprocess.run(health_check).returncode == 0
