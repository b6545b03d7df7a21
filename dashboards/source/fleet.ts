import { traffic, transportErrors } from './counters';
import { failingPeers, findings, FOUND } from './findings';
import { page } from './page';
import { graph, Panel, stat, table, Unit } from './panels';
import { DEVICE, highest, HOST, LIMITS, USED, WORKLOAD } from './queries';
import { failedCalls } from './tracing';
import { leaks, workloads } from './workloads';

const EXPORTERS = `rdma_exporter_info{${HOST}}`;

/** Zero only while some exporter answers, so that silence does not look like health. */
function tally(title: string, description: string, expression: string): Panel {
  const query = `count(${expression}) or 0 * count(${EXPORTERS})`;
  return stat({ title, description, query, width: 4, unit: 'none', alarm: 1 });
}

function firing(alerts: string, selector: string): string {
  return `ALERTS{alertstate="firing", alertname=~"${alerts}", ${selector}}`;
}

function utilisation(resource: string, name: string): Panel {
  return graph({
    title: `${name} utilisation`,
    description: `The five devices that came closest to their ${name} limit or ceiling.`,
    width: 6,
    unit: 'percentunit',
    lines: {
      '{{instance}} {{device}}': highest(5, `rdma_device:utilization:ratio{${DEVICE}, resource="${resource}"}`),
    },
  });
}

function holders(resource: string, title: string, unit: Unit): Panel {
  return table({
    title: `${title} by workload`,
    description: 'Workloads and kernel modules by their total over the chosen hosts and devices.',
    width: 8,
    height: 6,
    labels: ['workload'],
    rows: 10,
    columns: [
      { title, unit, query: `sum by (workload) (rdma_workload:used:sum{${WORKLOAD}, resource="${resource}"})` },
    ],
  });
}

const PORT_ALERTS = firing(
  'Rdma(Port|Pcie|Gid|Ipoib|Mtu|Adapter|Firmware).*|RdmaDeviceMissing|RdmaRetriesExceeded|RdmaCompletionErrors',
  DEVICE,
);

export const fleet = page({
  name: 'fleet',
  description: 'Which RDMA devices are running out, who holds their objects, and who leaks.',
  rows: {
    Overview: [
      findings(`${FOUND}, severity!="info"`, 'No warning and nothing critical. See the blind spots below'),
      stat({
        title: 'Devices',
        description: 'RDMA devices on the hosts that answer.',
        width: 4,
        unit: 'none',
        query: `sum(rdma_exporter_devices{${HOST}})`,
      }),
      stat({
        title: 'Highest utilisation',
        description: 'The fullest resource of any device, against the lower of its limit and ceiling.',
        width: 4,
        unit: 'percentunit',
        alarm: 0.8,
        query: `max(rdma_device:utilization:ratio{${DEVICE}})`,
      }),
      tally(
        'Leaking owners',
        'Processes and kernel modules that the exporter judges to leak.',
        `group by (instance, pid, comm) (rdma_process_leaked_resources{${WORKLOAD}})`,
      ),
      tally(
        'Ports in trouble',
        'Ports and devices with a firing alert.',
        `group by (instance, device, port) (${PORT_ALERTS})`,
      ),
      tally(
        'Failing collectors',
        'Collectors whose values are missing from the last scrape.',
        `rdma_collector_success{${HOST}} == 0`,
      ),
      tally(
        'Exporters down or blind',
        'Hosts that cannot be scraped, or whose owners cannot be named.',
        firing('RdmaExporterDown|RdmaExporterBlind', HOST),
      ),
      leaks(WORKLOAD),
    ],
    'Traffic and errors': [...traffic(8), transportErrors(8), failedCalls()],
    Workloads: [
      workloads(['workload']),
      holders('qp', 'QPs', 'locale'),
      holders('mr', 'MRs', 'locale'),
      holders('mr_bytes', 'Registered bytes', 'bytes'),
    ],
    Headroom: [
      table({
        title: 'Least headroom',
        description: 'The fullest resources. The limit is the lower of the advertised one and the ceiling.',
        width: 24,
        labels: ['instance', 'device', 'resource'],
        rows: 20,
        columns: [
          { title: 'Utilisation', unit: 'percentunit', query: `rdma_device:utilization:ratio{${DEVICE}}` },
          { title: 'Used', unit: 'locale', query: USED },
          { title: 'Limit', unit: 'locale', query: LIMITS },
        ],
      }),
      utilisation('qp', 'QP'),
      utilisation('cq', 'CQ'),
      utilisation('pd', 'PD'),
      utilisation('mr', 'MR'),
    ],
    'Ports and collection': [
      failingPeers,
      table({
        title: 'Ports in trouble',
        description: 'Firing alerts about ports and devices.',
        empty: 'No port alerts',
        width: 14,
        height: 6,
        labels: ['instance', 'device', 'port', 'alertname'],
        rows: 20,
        columns: [{ title: 'State', unit: 'none', query: PORT_ALERTS, names: { 1: ['Firing', 'red'] } }],
      }),
      table({
        title: 'Blind spots and advice',
        description: 'Findings that are only information, such as what an exporter cannot see.',
        empty: 'None',
        width: 10,
        height: 6,
        labels: ['finding'],
        rows: 20,
        columns: [
          {
            title: 'Hosts',
            unit: 'locale',
            query: `count by (finding) (group by (instance, finding) (rdma_finding{${FOUND}, severity="info"}))`,
          },
        ],
      }),
      table({
        title: 'Collection health',
        description:
          "Hosts by their exporter's alerts, with the share of collectors that fail and the objects whose " +
          'owners cannot be named. Trust a zero elsewhere only if this is clean.',
        width: 24,
        height: 6,
        labels: ['instance'],
        rows: 20,
        columns: [
          {
            title: 'Alerts',
            unit: 'none',
            query: `count by (instance) (${firing('RdmaExporter.*|RdmaCollector.*', HOST)}) or 0 * ${EXPORTERS}`,
          },
          { title: 'Failing', unit: 'percentunit', query: `1 - avg by (instance) (rdma_collector_success{${HOST}})` },
          {
            title: 'Unnamed',
            unit: 'locale',
            query: `rdma_finding{${HOST}, finding="exporter_blind"} or 0 * ${EXPORTERS}`,
          },
          { title: 'Oldest value', unit: 's', query: `rdma_collector_age_seconds{${HOST}}` },
          { title: 'Folded owners', unit: 'none', query: `rdma_exporter_folded_owners{${HOST}}` },
        ],
      }),
    ],
  },
});
