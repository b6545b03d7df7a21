"""The alerts about the exporter itself."""

from rules import RULE_FILES

UNKNOWN = 'device="d0",pid="0",comm="[unknown]",resource="mr"'
NAMED = 'device="d0",pid="7",comm="app",resource="mr"'
QP = {"collector": "qp", "device": "d0"}


def held(instance, owner):
    return f'rdma_process_resources{{instance="{instance}",{owner}}}'


def collector(metric, name, more=""):
    return f'rdma_collector_{metric}{{collector="{name}",device="d0",{more}}}'


def test_down(promtool):
    text = "Prometheus cannot scrape {}, so no other RDMA alert covers it."
    promtool(15, {
        "up": "1 1 0+0x13", "rdma_exporter_info": "1 1 stale",
        'up{job="rdma",instance="never_up"}': 0,
        'up{job="rdma",instance="restarted"}': "1 0 0 1+0x12",
        'up{job="web",instance="not_ours"}': 0,
    }, [("RdmaExporterDown", {}, text.format("n1")),
        ("RdmaExporterDown", {"job": "rdma", "instance": "never_up"}, text.format("never_up"))])


def test_blindness_is_told_from_orphans(promtool):
    blind = "The exporter on {} cannot name the owners of 9 objects."
    orphans = "9 objects on d0 on {} have no known owner."
    promtool(45, {
        held("pid_namespace", UNKNOWN): 9,
        held("hidepid", 'device="d0",pid="7",resource="mr"'): 9,
        held("redeployed", NAMED): "9+0x4 stale", held("redeployed", UNKNOWN): "_x5 9+0x40",
        'process_start_time_seconds{instance="redeployed"}': "0+0x4 290+0x40",
        held("busy", NAMED): 5, held("busy", UNKNOWN): 9,
        held("job_ended", NAMED): "9+0x4 stale", held("job_ended", UNKNOWN): "_x5 9+0x40",
        'process_start_time_seconds{instance="job_ended"}': 0,
        held("brief", NAMED): 5, held("brief", UNKNOWN): "9+0x20 stale",
        held("idle", 'device="d0",pid="0",comm="[ib_core]",resource="qp"'): 1,
    }, [("RdmaExporterBlind", {"instance": name}, blind.format(name))
        for name in ("pid_namespace", "hidepid", "redeployed")] +
       [("RdmaOrphanedObjects", {"instance": name, "device": "d0"}, orphans.format(name))
        for name in ("busy", "job_ended")])


def test_orphans_are_no_blindness_after_a_day(promtool):
    promtool(1470, {held("n1", NAMED): "9 stale", held("n1", UNKNOWN): "_ 9+0x1470",
                    "process_start_time_seconds": -60},
             [("RdmaOrphanedObjects", {"device": "d0"},
               "9 objects on d0 on n1 have no known owner.")],
             files=[file for file in RULE_FILES if file.name == "exporter.rules.yml"])


def test_failing_and_truncated(promtool):
    promtool(40, {
        collector("success", "qp"): 0, collector("success", "mr"): "1 1 0 0 0 0 1+0x34",
        collector("errors_total", "qp", 'reason="limit"'): "0+1x40",
        collector("errors_total", "mr", 'reason="limit"'): "1 2 3+0x38",
        collector("errors_total", "cq", 'reason="vanished"'): "0+1x40",
    }, [("RdmaCollectorFailing", QP, "The qp collector of d0 on n1 fails in 100% of scrapes."),
        ("RdmaCollectorTruncated", {**QP, "reason": "limit"},
         "The qp collector of d0 on n1 passed a limit 15 times in 15 minutes.")])


def test_a_resting_collector_is_not_stale(promtool):
    promtool(12, {
        collector("age_seconds", "qp"): "0+60x12", collector("duration_seconds", "qp"): 0.1,
        collector("age_seconds", "mr"): "0+60x12", collector("duration_seconds", "mr"): 70,
    }, [("RdmaCollectorStale", QP, "The values of the qp collector of d0 on n1 are 12m 0s old.")])
