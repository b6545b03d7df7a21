"""Healthy programs as jobs of a no_alarms.Watch. Each function checks that they did their work."""

import re

from healthy_programs import ucx_settings
from tools import REPOSITORY


def python_program(watch, path):
    """Copied, since an unprivileged user may not be able to reach the checkout."""
    watch.lab.run(f"install -m 644 {REPOSITORY / path} /run/tmp")
    return f"/usr/bin/python3 /run/tmp/{path.rpartition('/')[2]}"


def list_devices(watch):
    """Each library probes every device as it starts, and shrugs off what fails."""
    verbs, fabric, ucx = map(watch.start, ["ibv_devinfo -v", "fi_info", "ucx_info -d"])
    for device in watch.devices:
        assert f"hca_id:\t{device}\n" in verbs.output()
        assert re.search(rf"provider: verbs\n.*\n +domain: {device}\b", fabric.output())
        assert re.search(rf"Transport: rc_verbs\n# +Device: {device}:1\n", ucx.output())


def libfabric_pingpong(watch, endpoint="msg", port=47592):
    # For the default number of peers, RxM asks for a larger CQ than Soft-RoCE has.
    program = f"FI_UNIVERSE_SIZE=4 fi_pingpong -p verbs -e {endpoint} -d rxe0 -I 5 -S 4096 -c"
    server = watch.start(f"{program} -B {port}").until_listening(port)
    client = watch.start(f"{program} -P {port} 192.0.2.1")
    for end in (client, server):
        assert re.search(r"^4k +5 +=5 ", end.output(), re.MULTILINE), end.log()


def ucx_perftest(watch, port=13337):
    # Debian 13's build expects to be an MPI rank unless its input is a terminal.
    program = f"{ucx_settings('rxe0')} ucx_perftest -p {port}"
    terminal = "exec </dev/console"
    server = watch.start(program, before=terminal).until_listening(port)
    client = watch.start(f"{program} 127.0.0.1 -t tag_bw -s 65536 -O 4 -w 2 -n 20", before=terminal)
    assert re.search(r"^Final: +20 ", client.output(), re.MULTILINE), client.log()
    server.output()


def open_devices_on_threads(watch):
    """Gives two pids. Both leave a context on the second device, and the second also a PD."""
    program = python_program(watch, "tests/healthy/opening_thread.py")
    jobs = [watch.start_resident(f"{program} {kind}") for kind in ("contexts", "pds")]
    pids = [int(job.until_ready().log().split()[-1]) for job in jobs]
    # `rdma` leaves out the pid once the thread that made the object is gone.
    contexts = watch.lab.guest.rdma(f"resource show ctx dev {watch.devices[1]}")
    assert [context.get("pid", 0) for context in contexts] == [0, 0]
    return pids


def hold_verbs_objects(watch):
    for steps in ("qp=2 mr=4 srq=1", "open"):
        watch.start_resident(f"rdma-workload {watch.devices[0]} {steps}").until_ready()
