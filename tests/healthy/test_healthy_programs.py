"""Healthy programs raise no alert. The slow ones are in tests/world."""

import healthy_jobs
from no_alarms import NoAlarms


class TestSoftRoce(NoAlarms):
    def run(self, watch):
        watch.openers = healthy_jobs.open_devices_on_threads(watch)
        healthy_jobs.list_devices(watch)
        healthy_jobs.libfabric_pingpong(watch)

    def test_libfabrics_probes_did_fail(self, watch):
        assert watch.failed_calls("fi_info") >= {("create_qp", "EINVAL"),
                                                 ("rdma_bind_addr", "ENODEV")}

    def test_what_an_exited_thread_left_unused_is_idle(self, watch):
        metrics = watch.exporters["plain"].scrape(timeout=60)
        assert metrics.held(device="rxe1", comm="[idle]") == {"ctx": 2, "pd": 1}

    def test_with_tracing_it_has_its_process(self, watch):
        metrics = watch.exporters["traced"].scrape(timeout=60)
        assert [metrics.held(device="rxe1", pid=pid) for pid in watch.openers] == [
            {"ctx": 1}, {"ctx": 1, "pd": 1}]
