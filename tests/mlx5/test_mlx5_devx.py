"""DEVX objects, which only tracing sees."""

import collections

from tools import assert_settles
from tracing import MLX5_FEATURES, attached

# The firmware's kind for each of the exporter's.
KINDS = {"uar": "UAR", "devx_umem": "UMEM", "devx_other": "PD", "devx_cq": "CQ",
         "devx_mkey": "MKEY", "devx_qp": "QP", "pd": "PD", "cq": "CQ"}


def in_firmware(lab):
    rows = map(str.split, lab.firmware("objects users").splitlines())
    return collections.Counter({kind: int(n) for kind, n in rows if kind in KINDS.values()})


def test_untracked_objects_agree_with_the_firmware(lab, traced):
    exporter = traced.exporter
    assert attached(exporter.scrape()) == MLX5_FEATURES
    before = in_firmware(lab)
    process = lab.mlx5_workload("mlx5_0", "umem=3 pd=4 cq=5 mkey=6 qp=7 wait free=9")
    other = lab.mlx5_workload("mlx5_1", "qp=1")
    # Beside these, each holds a PD and a CQ of verbs, and libmlx5 takes a UAR for its context.
    verbs = {"pd": 1, "cq": 1}
    made = {"uar": 1, "devx_umem": 3, "devx_other": 4, "devx_cq": 5, "devx_mkey": 6, "devx_qp": 7}
    left = {"uar": 1, "devx_umem": 3, "devx_other": 4, "devx_cq": 5, "devx_mkey": 4}

    def untracked(holder, device):
        return exporter.scrape().sum_by("rdma_process_untracked_resources", "resource",
                                        pid=holder.pid, device=device)

    def assert_holds(expected):
        assert_settles(lambda: untracked(process, "mlx5_0"), expected)
        assert in_firmware(lab) - before == collections.Counter(
            KINDS[resource] for resource in collections.Counter(expected | verbs).elements())

    assert_holds(made)
    assert_settles(lambda: exporter.scrape().held(pid=process.pid), {"ctx": 1, **verbs})
    process.resume()
    assert_holds(left)
    process.kill()
    assert_settles(lambda: untracked(process, "mlx5_0"), {})
    assert untracked(other, "mlx5_1") == {"uar": 1, "devx_qp": 1}
