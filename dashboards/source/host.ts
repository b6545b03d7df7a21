import { counters, events, standard, traffic, transportErrors } from './counters';
import { findings, FOUND } from './findings';
import { page } from './page';
import { graph, Panel, STATE_COLOURS, table, Unit } from './panels';
import { CEILINGS, DEVICE, fastest, highest, HOST, top, USED, withWorkload, WORKLOAD } from './queries';
import { tracing } from './tracing';
import { leaks, workloads } from './workloads';

/** The counters see a fall that is over before the next scrape. */
const FALLS = [
  `resets((rdma_port_state_id{${DEVICE}} >= bool 4)[30m:])`,
  ...[standard('link_downed'), events('link_down')].map((one) => `${one} - min_over_time(${one}[30m])`),
].join(' or ');

/** Against the lesser of the PCIe link's two ends. */
function ofItsBest(measure: string): string {
  return `rdma_pcie_${measure}{${DEVICE}} / min without (end) (rdma_pcie_max_${measure}{${DEVICE}})`;
}

function owners(resource: string, title: string, unit: Unit): Panel {
  const used = `rdma_workload:used:sum{${WORKLOAD}, resource="${resource}"}`;
  const largest = top(
    8,
    `sum by (workload) (${used})`,
    (range) => `sum by (workload) (max_over_time(${used}${range}))`,
  );
  return graph({
    title: `${title} by workload`,
    description: 'The eight largest workloads and kernel modules, and the rest, stacked to the total.',
    empty: 'None held',
    width: 8,
    unit,
    stacked: true,
    colours: { 'the rest': 'gray' },
    lines: { '{{workload}}': largest, 'the rest': `sum(${used}) - (sum(${largest}) or vector(0))` },
  });
}

function states(metric: string, title: string, description: string): Panel {
  return graph({
    title,
    description,
    empty: 'None held',
    width: 12,
    unit: 'short',
    stacked: true,
    colours: STATE_COLOURS,
    lines: { '{{state}}': `sum by (state) (${withWorkload(`${metric}{${DEVICE}}`)})` },
  });
}

function held(resource: string): string {
  return withWorkload(`rdma_process_resources{${DEVICE}, resource="${resource}"}`);
}

function gids(type: string): string {
  return `rdma_port_gid_type_info{${DEVICE}, gid_type=~"${type}"}`;
}

export const host = page({
  name: 'host',
  description: "A host's RDMA devices: their limits, owners, traffic and errors.",
  rows: {
    Findings: [findings(FOUND, 'None, on the hosts that answer')],
    Capacity: [
      table({
        title: 'Current against max',
        description: 'Objects on each device. The ceiling is a lower limit that the operator set.',
        width: 14,
        labels: ['instance', 'device', 'resource'],
        rows: 200,
        sortBy: 'Utilisation',
        columns: [
          { title: 'Current', unit: 'locale', query: USED },
          { title: 'Max', unit: 'locale', query: `rdma_resource_max{${DEVICE}}` },
          { title: 'Ceiling', unit: 'locale', query: CEILINGS },
          { title: 'Utilisation', unit: 'percentunit', query: `rdma_device:utilization:ratio{${DEVICE}}` },
        ],
      }),
      graph({
        title: 'Utilisation',
        description: 'The ten resources that came closest to their limit or ceiling.',
        width: 10,
        unit: 'percentunit',
        lines: {
          '{{instance}} {{device}} {{resource}}': highest(10, `rdma_device:utilization:ratio{${DEVICE}}`),
        },
      }),
    ],
    Workloads: [
      leaks(WORKLOAD),
      workloads(['instance', 'workload']),
      owners('qp', 'QPs', 'short'),
      owners('mr', 'MRs', 'short'),
      owners('mr_bytes', 'Registered bytes', 'bytes'),
    ],
    Processes: [
      table({
        title: 'Who shares the devices',
        description: 'Owners by their objects of all kinds. PID 0 is a kernel module, [unknown] or [other].',
        width: 24,
        labels: ['instance', 'device', 'workload', 'comm', 'pid'],
        rows: 50,
        columns: [
          {
            title: 'Objects',
            unit: 'locale',
            query: withWorkload(`sum without (resource) (rdma_process_resources{${DEVICE}})`),
          },
          { title: 'QPs', unit: 'locale', query: held('qp') },
          { title: 'MRs', unit: 'locale', query: held('mr') },
          { title: 'Registered', unit: 'bytes', query: withWorkload(`rdma_process_mr_bytes{${DEVICE}}`) },
        ],
      }),
    ],
    'Traffic and errors': [
      ...traffic(12),
      transportErrors(12),
      counters('Link errors', 'Corrupted symbols and frames, which point to a cable or transceiver.', [
        events('link_error'),
        standard(
          'symbol_error|port_rcv_errors|link_error_recovery|local_link_integrity_errors|excessive_buffer_overrun_errors',
        ),
      ]),
    ],
    Ports: [
      table({
        title: 'Ports',
        description: 'Inactive ports first, with how often each went down in the last 30 minutes.',
        width: 12,
        labels: ['instance', 'device', 'port'],
        rows: 40,
        lowestFirst: true,
        columns: [
          {
            title: 'State',
            unit: 'none',
            query: `rdma_port_state_id{${DEVICE}}`,
            names: { 1: ['DOWN', 'red'], 2: ['INIT', 'orange'], 3: ['ARMED', 'orange'], 4: ['ACTIVE', 'green'] },
          },
          { title: 'Rate', unit: 'bps', query: `rdma_port_rate_bytes_per_second{${DEVICE}} * 8` },
          { title: 'Went down', unit: 'none', query: FALLS },
          { title: 'MTU', unit: 'none', query: `rdma_port_netdev_mtu_bytes{${DEVICE}}` },
          {
            title: 'RoCE',
            unit: 'none',
            query: `sum without (gid_type) (${gids('.*v1')} or 2 * ${gids('.*v2')})`,
            names: { 1: ['v1', 'orange'], 2: ['v2', 'text'], 3: ['v1, v2', 'text'] },
          },
        ],
      }),
      table({
        title: 'PCIe links',
        description: 'Links that trained below what the adapter and its slot allow come first.',
        empty: 'These devices have no PCIe link',
        width: 12,
        labels: ['instance', 'device'],
        rows: 40,
        lowestFirst: true,
        columns: [
          { title: 'Of its best', unit: 'percentunit', query: `${ofItsBest('lanes')} * ${ofItsBest('transfers_per_second')}` },
          { title: 'Lanes', unit: 'none', query: `rdma_pcie_lanes{${DEVICE}}` },
          { title: 'GT/s', unit: 'none', query: `rdma_pcie_transfers_per_second{${DEVICE}} / 1e9` },
          { title: 'Errors', unit: 'none', query: `sum without (severity) (rdma_pcie_errors_total{${DEVICE}})` },
          { title: 'NUMA node', unit: 'none', query: `rdma_device_numa_node{${DEVICE}}` },
        ],
      }),
    ],
  },
  collapsed: {
    'More kinds of object, and states': [
      owners('cq', 'CQs', 'short'),
      owners('pd', 'PDs', 'short'),
      owners('cm_id', 'cm_ids', 'short'),
      states('rdma_process_qps', 'QP states', 'Working QPs are in RTS. Those in ERR or RESET only take room.'),
      states('rdma_process_cm_ids', 'cm_id states', 'Working connections are in CONNECT, servers in LISTEN.'),
    ],
    'With --trace': tracing(),
    'Congestion, counter sets and ODP': [
      counters('Congestion notices', 'CNPs and ECN marks.', [events('congestion_notification|ecn_mark')]),
      counters('Pauses', "Ethernet pause frames, and InfiniBand's ticks spent waiting to send.", [
        events('pause'),
        standard('port_xmit_wait'),
      ]),
      graph({
        title: 'Sent by workload',
        description: 'The ten workloads that sent the most. Needs QP counter sets that count traffic.',
        empty: 'No counter set counts traffic',
        width: 12,
        unit: 'Bps',
        lines: {
          '{{instance}} {{device}} {{workload}}': fastest(10, `rdma_workload_transmit_bytes_total{${WORKLOAD}}`),
        },
      }),
      graph({
        title: 'ODP page faults',
        description: 'The ten processes whose on-demand paging MRs faulted the most.',
        empty: 'No MR is paged on demand',
        width: 12,
        unit: 'cps',
        lines: {
          '{{instance}} {{comm}} {{pid}}': fastest(10, `rdma_process_odp_stat_total{${DEVICE}, counter="page_faults"}`),
        },
      }),
    ],
    Collection: [
      table({
        title: 'Collectors',
        description: "Failed collectors first. A failed collector's series are absent, not zero.",
        width: 24,
        labels: ['instance', 'device', 'collector'],
        linked: [],
        rows: 200,
        lowestFirst: true,
        columns: [
          {
            title: 'State',
            unit: 'none',
            query: `rdma_collector_success{${HOST}, device=~"$device|"}`,
            names: { 0: ['Failed', 'red'], 1: ['OK', 'green'] },
          },
          { title: 'Took', unit: 's', query: `rdma_collector_duration_seconds{${HOST}}` },
          { title: 'Age', unit: 's', query: `rdma_collector_age_seconds{${HOST}}` },
        ],
      }),
    ],
  },
});
