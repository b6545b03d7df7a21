import pytest

import healthy_programs
from slurm_node import slurm_node


@pytest.fixture(scope="session", params=["bookworm", "trixie"])
def node(request):
    """Debian 12 has Slurm 22.05 and Open MPI 4, and Debian 13 has Slurm 24.11 and Open MPI 5."""
    packages = f"{healthy_programs.PACKAGES} openmpi-bin python3-mpi4py"
    with slurm_node(request.param, packages) as booted:
        yield booted
