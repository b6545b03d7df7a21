"""What only Prometheus can know: failed scrapes, and what was there before a reboot."""

import pytest

LEAK = ('rdma_finding{finding="qp_leak",severity="warning",device="d0",pid="7",comm="app",'
        'workload="app",resource="qp"}')
BEFORE, AFTER = "1+0x5 stale", "_x50 1+0x10"
REBOOT = {
    'rdma_collector_success{collector="devices"}': "1+0x5 stale _x43 1+0x10",
    **{f'rdma_finding_history_start_time_seconds{{finding="{kind}"}}': "0+0x5 stale _x43 2990+0x10"
       for kind in ("port_down", "device_missing")}}


def ever_firing(minutes, by):
    return f'group by ({by}) (count_over_time(ALERTS{{alertstate="firing"}}[{minutes}m]))'


def info(device, address, more=""):
    identity = f'node_guid="{address}",pci_address="{address}"'
    return f'rdma_device_info{{device="{device}",{identity}{more}}}'


def test_down(promtool):
    promtool(15, {
        "up": "1 1 0+0x13", "rdma_exporter_info": "1 1 stale",
        'up{job="rdma",instance="never_up"}': 0,
        'up{job="rdma",instance="restarted"}': "1 0 0 1+0x12",
        'up{job="web",instance="not_ours"}': 0,
    }, {ever_firing(15, "alertname, instance"): {
        f'{{alertname="RdmaExporterDown",instance="{name}"}}': 1 for name in ("n1", "never_up")}})


@pytest.mark.parametrize("up, leak, least, most", [
    ("1+0x45", "900+0x4 stale", 3, 3), ("1+0x5 0+0x39", "900+0x4 stale", 3, 3),
    ("1+0x4 0+0x40", "900+0x4 stale", 32, 33),
    ("1+0x4 0+0x19 1+0x20", "900+0x4 stale _x19 900+0x20", 44, 44)],
    ids=["withdrawn", "withdrawn_before_an_outage", "host_is_gone", "outage"])
def test_how_long_a_leak_alert_fires(promtool, up, leak, least, most):
    lasted = 'count_over_time(ALERTS{alertname="RdmaQpLeak",alertstate="firing"}[45m])'
    promtool(45, {"up": up, LEAK: leak}, {f"count({lasted} >= {least} <= {most})": {"{}": 1}})


def test_a_failed_read_does_not_restart_the_wait_for_errors(promtool):
    errors = 'rdma_finding{finding="port_link_errors",severity="warning",device="d0"}'
    promtool(20, {errors: "6+0x9 stale 6+0x9"},
             {ever_firing(20, "alertname"): {'{alertname="RdmaPortLinkErrors"}': 1}})


def test_a_port_that_stays_down_after_a_reboot(promtool):
    def state(device, before, after):
        return {f'rdma_port_state_id{{device="{device}",port="1"}}':
                f"{before}+0x5 stale _x43 {after}"}

    promtool(60, {
        **REBOOT, **state("d0", 4, "2+0x10"), **state("came_up", 4, "2 4+0x9"),
        'rdma_finding{finding="port_not_configured",device="d0",port="1"}': AFTER,
        **state("uncabled", 1, "1+0x10"), **state("vf", 4, "1+0x10"),
        **state("representor", 4, "1+0x10"), 'rdma_device_info{device="vf",parent="d0"}': BEFORE,
        'rdma_port_representor{device="representor",port="1"}': 1,
    }, {ever_firing(60, "alertname, device, port"): {
        '{alertname="RdmaPortDown",device="d0",port="1"}': 1},
        'ALERTS{alertname="RdmaPortNotConfigured"}': {}})


def test_an_adapter_lost_in_a_reboot_is_missed_though_its_name_has_passed_on(promtool):
    promtool(60, {
        **REBOOT,
        **{f'rdma_collector_success{{collector="info",device="{name}"}}': 1
           for name in ("d1", "unreadable", "swapped")},
        info("d1", "5e:00.0"): BEFORE, info("d2", "86:00.0"): BEFORE, info("d1", "86:00.0"): AFTER,
        info("left", "3b:00.0"): BEFORE, info("right", "3b:00.1"): BEFORE,
        info("mlx5_bond_0", "3b:00.0"): AFTER, info("unreadable", "af:00.0"): BEFORE,
        info("swapped", "d8:00.0"): BEFORE,
        'rdma_device_info{device="swapped",node_guid="new",pci_address="d8:00.0"}': AFTER,
        info("vf", "5e:00.2", ',parent="d1"'): "1+0x4 stale", info("vf", "5e:00.2"): "_x5 1 stale",
        'rdma_device_info{device="rxe0"}': BEFORE,
    }, {ever_firing(60, "alertname, device"): {
        f'{{alertname="RdmaDeviceMissing",device="{name}"}}': 1 for name in ("d1", "rxe0")}})
