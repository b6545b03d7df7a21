"""Starts an exporter that traces, and reads what it reports."""

from guest import NOBODY, USER
from tools import REPOSITORY

# Those of deploy/systemd/trace.conf.
CAPABILITIES = "+sys_admin,+bpf,+sys_ptrace,+dac_read_search"
TRACER = f"{NOBODY} --inh-caps {CAPABILITIES} --ambient-caps {CAPABILITIES}"
FEATURES = {"verbs_failures", "cm_failures", "memory_causes", "cgroup_causes", "network_causes",
            "objects", "contexts", "cm_ids", "call_sites", "cm_events", "qp_events", "peers",
            "port_events"}
MLX5_FEATURES = FEATURES | {"firmware_causes", "devx_peers"}
LEAKING_FUNCTION = "storage::Server::register_buffer"


def attached(metrics):
    return {name for name, value in metrics.sum_by("rdma_trace_attached", "feature").items()
            if value}


def failures(metrics, **labels):
    return metrics.sum_by("rdma_verbs_failures_total", "workload", "verb", "errno", "cause",
                          **labels)


def harms(metrics, **labels):
    return set(metrics.sum_by("rdma_verbs_last_harmful_failure_timestamp_seconds", "workload",
                              "verb", "errno", "cause", **labels))


def dies(lab, device, steps, name, before=":", status=1):
    """Runs a workload to its end."""
    outcome = lab.guest.attempt(
        f"{before}; exec {USER} rdma-workload {device} name={name.encode().hex()} {steps} 2>&1")
    assert outcome[0] == status, outcome


def leaking_sites(metrics):
    """The functions alone."""
    return {site.split()[0] for site in metrics.sum_by("rdma_process_leak_site_resources", "site")}


def line_of(name, comment):
    """FILE:LINE of the line of a test program that ends with that comment."""
    lines = (REPOSITORY / "tests/tools" / name).read_text().splitlines()
    (number,) = [at for at, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return f"{name}:{number}"
