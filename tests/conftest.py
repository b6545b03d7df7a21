import pathlib
import sys

import pytest

sys.path.insert(0, str(pathlib.Path(__file__).parent / "support"))
pytest.register_assert_rewrite("exposition", "guest", "healthy_jobs", "healthy_programs",
                               "no_alarms", "slurm_job", "slurm_node", "tools")
