"""Healthy programs raise no alert: those that are too slow for tests/healthy."""

import re
import subprocess
import time

import healthy_jobs
from healthy_programs import IPV4_GID, mpirun_over_ucx, start_nvme
from no_alarms import LEAK_WINDOW, NoAlarms
from tools import REPOSITORY, eventually

PYTHON = "/usr/bin/python3"
# Installing these would start an NFS server on this machine.
NFS_PACKAGES = "nfs-kernel-server libwrap0 libtirpc3 libnsl2 libevent-core-2.1-7 libsqlite3-0"
VERBS_TESTS = "/usr/share/doc/rdma-core/tests"


def wait_in_libfabric(watch):
    program = healthy_jobs.python_program(watch, "tests/world/idle_fabric.py")
    watch.start_resident(program).until_ready()


def pass_a_ring(watch, mpirun):
    job = watch.start(f"{mpirun} --oversubscribe -n 2 {PYTHON} -m mpi4py.bench ringtest "
                      "-n 65536 -l 5")
    assert "time for 5 loops" in job.output(), job.log()


class TestMiddleware(NoAlarms):
    def run(self, watch):
        wait_in_libfabric(watch)
        healthy_jobs.libfabric_pingpong(watch, "rdm")
        healthy_jobs.ucx_perftest(watch)
        # Left to itself, Open MPI tries each of its transports, and settles on shared memory.
        pass_a_ring(watch, "mpirun")
        sent = watch.lab.guest.rdma("statistic show link rxe0/1")[0]["sent_pkts"]
        pass_a_ring(watch, mpirun_over_ucx("rxe0"))
        assert watch.lab.guest.rdma("statistic show link rxe0/1")[0]["sent_pkts"] > sent
        program = healthy_jobs.python_program(watch, "tests/world/all_to_all.py")
        watch.start_resident(f"{mpirun_over_ucx('rxe0')} --oversubscribe -n 2 nice {program}"
                             ).until_ready(2)
        time.sleep(LEAK_WINDOW)


def mount_nfs(lab):
    """Gives the folder in which /run/tmp/export is mounted."""
    tools = subprocess.check_output(
        ["bash", "-ec", f'source "$0"; unpack_packages "$cache/tools/nfs" {NFS_PACKAGES}; '
         'echo "$cache/tools/nfs"', REPOSITORY / "scripts/lib/common.sh"], text=True).strip()
    settings = (f"export PATH={tools}/usr/sbin:$PATH "
                f"LD_LIBRARY_PATH={tools}/usr/lib/x86_64-linux-gnu:{tools}/lib/x86_64-linux-gnu")
    lab.run("modprobe -a nfsd rpcrdma nfsv4 && mount -t nfsd nfsd /proc/fs/nfsd && "
            "mount -t tmpfs state /var/lib && mkdir -p /var/lib/nfs/v4recovery && "
            "touch /var/lib/nfs/etab && mkdir /run/tmp/{export,nfs} && "
            "mount -t tmpfs export /run/tmp/export")
    lab.run(f"{settings}; exportfs -i -o rw,fsid=0,insecure,no_root_squash "
            "192.0.2.1:/run/tmp/export")
    lab.start(f"{settings}; exec rpc.mountd --foreground -N 3")
    lab.run(f"{settings}; rpc.nfsd -N 3 --grace-time 10 --rdma=20049 2")
    lab.run("mount -i -t nfs4 -o vers=4.2,proto=rdma,port=20049,addr=192.0.2.1,"
            "clientaddr=192.0.2.1 192.0.2.1:/ /run/tmp/nfs", seconds=600)
    assert "proto=rdma" in lab.run("grep /run/tmp/nfs /proc/mounts")
    return "/run/tmp/nfs"


class TestStorage(NoAlarms):
    def run(self, watch):
        lab = watch.lab
        served = {start_nvme(lab): "/run/tmp/disk",
                  f"{mount_nfs(lab)}/file": "/run/tmp/export/file"}
        until = time.monotonic() + 2 * LEAK_WINDOW
        while time.monotonic() < until:
            for remote, local in served.items():
                lab.run("cd /run/tmp && head -c 256K /dev/urandom >written && "
                        f"dd if=written of={remote} bs=64k oflag=direct status=none && "
                        f"dd if={remote} bs=64k count=4 iflag=direct status=none | cmp written && "
                        f"cmp -n 256K written {local}", seconds=600)
            time.sleep(2)

    def test_the_kernels_clients_are_seen(self, watch):
        for exporter in watch.exporters.values():
            owners = exporter.scrape(timeout=60).sum_by("rdma_process_resources", "comm",
                                                        resource="qp")
            assert owners.keys() >= {"[nvme_rdma]", "[nvmet_rdma]", "[rpcrdma]"}


class TestRdmaCoresOwnTests(NoAlarms):
    """They make every kind of object, and many calls that are meant to fail."""

    def run(self, watch):
        lab = watch.lab
        # Debian compresses some of the files. Those left out need other adapters.
        lab.run(f"cp -r {VERBS_TESTS} /run/tmp && cd /run/tmp/tests && gunzip *.gz && "
                "rm test_{mlx5,efa,cuda}*")
        # A few, such as test_resize_cq, race with Soft-RoCE, so not every one has to pass.
        lab.run("sed -i 's/unittest.main(/&exit=False, /' /run/tmp/tests/run_tests.py")
        job = watch.start(f"PYTHONPATH=/run/tmp {PYTHON} /run/tmp/tests/run_tests.py -v "
                          f"--dev rxe0 --gid {IPV4_GID}")
        watch.workload, watch.kinds, watch.difference = f"job/{job.id}", set(), None
        while job.status() is None and not watch.difference:
            lab.run(f"echo 1 >{job.cgroup}/cgroup.freeze")
            eventually(lambda: "frozen 1" in lab.run(f"cat {job.cgroup}/cgroup.events"))
            watch.difference = self.compare(watch)
            lab.run(f"echo 0 >{job.cgroup}/cgroup.freeze")
            time.sleep(1)
        assert len(re.findall(r"\bok$", job.output(), re.MULTILINE)) >= 50, job.log()

    @staticmethod
    def compare(watch):
        """Gives what the job holds by `rdma` and by each exporter, unless they come to agree."""
        def held(counts):
            return {key: count for key, count in counts.items() if count}

        # A scrape may serve a reading from before the freeze, and the kernel frees late.
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            listed = held({(device, kind): count - (kind in ("pd", "cq", "qp"))  # ib_core's own
                           for device in watch.devices
                           for kind, count in watch.lab.guest.summary(device).items()})
            exported = [held(exporter.scrape(timeout=60).sum_by(
                "rdma_workload_resources", "device", "resource", workload=watch.workload))
                for exporter in watch.exporters.values()]
            if exported == [listed, listed]:
                watch.kinds |= {kind for _, kind in listed}
                return None
        return listed, exported

    def test_the_frozen_jobs_objects_agree_with_rdma(self, watch):
        assert watch.difference is None
        assert watch.kinds >= {"ctx", "pd", "cq", "qp", "mr"}

    def test_tracing_counts_every_kind_that_they_make(self, watch):
        made = watch.exporters["traced"].scrape(timeout=60).sum_by(
            "rdma_workload_created_resources_total", "resource", workload=watch.workload)
        assert {kind for kind, count in made.items() if count} >= {
            "ctx", "pd", "cq", "qp", "mr", "srq", "ah", "mw"}


class TestMlx5InfiniBand(NoAlarms):
    """With DEVX, UCX makes most of its objects behind the kernel's back."""

    guest_options = {"adapter": "ib", "adapters": 2}

    def run(self, watch):
        healthy_jobs.open_devices_on_threads(watch)
        healthy_jobs.hold_verbs_objects(watch)
        healthy_jobs.list_devices(watch)
        worker = watch.start("UCX_TLS=ib,self ucx_info -w -u t")
        assert "UCP worker" in worker.output(), worker.log()


class TestMlx5Roce(TestMlx5InfiniBand):
    guest_options = {"adapter": "roce", "adapters": 2}


class TestMlx5WithoutDevx(NoAlarms):
    """libmlx5 asks for DEVX whenever it opens a device, and falls back."""

    guest_options = {"adapter": "roce", "capabilities": ("log_max_uctx=0",)}

    def run(self, watch):
        healthy_jobs.hold_verbs_objects(watch)
        healthy_jobs.list_devices(watch)

    def test_the_request_for_devx_did_fail(self, watch):
        assert ("open_device", "EINVAL") in watch.failed_calls("ibv_devinfo")
