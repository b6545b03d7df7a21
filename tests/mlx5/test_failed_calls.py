"""What is said of calls that the firmware refuses, and of DEVX objects in the commands."""

import pytest

from exposition import fetch
from tracing import dies, harms


def failure_of(lab, traced, comm):
    (failure,) = lab.json(f"show failures {traced.at} --comm {comm}")["failures"]
    return failure


@pytest.mark.parametrize("status, number, is_full", [("LIM_ERR", 8, True),
                                                     ("BAD_PARAM_ERR", 3, False)])
def test_a_refusal_has_the_firmwares_status_and_syndrome(lab, traced, status, number, is_full):
    lab.firmware(f"refuse CREATE_QP {status} 0x1234 1")
    dies(lab, "mlx5_0", "qp=1", f"refused{number}")
    failure = failure_of(lab, traced, f"refused{number}")
    assert (failure["verb"], failure["cause"], failure["exit_status"]) == ("create_qp", "device", 1)
    assert (failure["firmware_opcode"], failure["firmware_status"],
            failure["firmware_syndrome"]) == (0x500, number, 0x1234)
    assert "syndrome 0x1234" in failure["explanation"]
    assert ("full" in failure["explanation"]) == is_full


def test_a_request_that_the_driver_rejects_has_no_cause_made_up(lab, traced):
    dies(lab, "mlx5_0", "qp=1 rtr=99,192.0.2.9", "muddled")
    failure = failure_of(lab, traced, "muddled")
    assert (failure["verb"], failure["cause"]) == ("modify_qp", "other")
    assert "qp_state=RTR dgid=192.0.2.9 sgid_index=99 path_mtu=1024" in failure["arguments"]
    assert failure["explanation"].startswith("The reason is not known")


def test_a_uar_is_not_blamed_on_devx(lab, traced):
    lab.firmware("refuse ALLOC_UAR NO_RES_ERR 0x55")
    dies(lab, "mlx5_0", "qp=1", "plain")
    assert ("plain", "alloc_uar", "EAGAIN", "device") in harms(traced.exporter.scrape(timeout=60))
    assert "devx" not in lab.command(f"show failures {traced.at} --comm plain")[1]


def test_the_commands_show_who_holds_devx_qps(lab, traced):
    process = lab.mlx5_workload("mlx5_0", "qp=7")
    (holder,) = lab.json(f"show {traced.at} --pid {process.pid}")["holders"]
    assert holder["untracked"]["devx_qp"] == 7

    def column(command, title):
        lines = lab.command(f"{command} {traced.at} --pid {process.pid}")[1].splitlines()
        (at,) = [at for at, line in enumerate(lines) if title in line]
        return lines[at + 1].split()[lines[at].split().index(title)]

    assert column("show", "DEVX_QP") == column("top --interval 200ms", "DEVX_QP") == "7"
    assert "also holds 7 devx_qp" in lab.command(f"show qp {traced.at} 2>&1")[1]
    assert "devx_qp" in fetch(traced.exporter.port, "/").body.decode()
    assert "from an exporter with --trace" in lab.command("show")[1]
    assert "--trace" not in lab.command(f"show {traced.at}")[1]
