"""The alerts on what tracing sees."""

FAILED = {"workload": "job/42", "comm": "app", "verb": "reg_mr", "errno": "ENOMEM",
          "cause": "memlock"}


def series(name, **labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def last_failure(**labels):
    return series("rdma_verbs_last_harmful_failure_timestamp_seconds", **labels)


def test_the_first_failure_fires_at_once(promtool):
    of_cm = {**FAILED, "verb": "rdma_bind_addr", "errno": "EADDRINUSE", "cause": "other"}
    promtool(30, {last_failure(device="d0", **FAILED): "_x30 1790",
                  last_failure(**of_cm): "_x30 1790"}, [
        ("RdmaCallFailed", {"device": "d0", **FAILED},
         "reg_mr failed with ENOMEM in app (job/42) on d0 on n1. The cause is: memlock."),
        ("RdmaCallFailed", of_cm,
         "rdma_bind_addr failed with EADDRINUSE in app (job/42) on n1. The reason is not known.")])


def test_an_old_failure_is_quiet(promtool):
    promtool(30, {last_failure(device="d0", **FAILED): "_x20 60+0x10"})


def test_a_failure_that_did_no_harm_is_quiet(promtool):
    shrugged_off = series("rdma_verbs_last_failure_timestamp_seconds", device="d0", **FAILED)
    promtool(30, {shrugged_off: "_x30 1790"})


def test_a_leak_of_untracked_objects(promtool):
    owner = {"device": "d0", "pid": "7", "comm": "app", "workload": "app", "resource": "devx_qp"}
    promtool(3, {series("rdma_process_leak_objects_per_second", **owner): 0.25}, [
        ("RdmaUntrackedLeak", owner,
         "app (pid 7, app) on n1 leaks 900 devx_qp objects an hour on d0.")])
