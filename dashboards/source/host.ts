import { page } from './page';
import { graph, Panel, STATE_COLOURS, table, Unit } from './panels';
import { DEVICE, fastest, highest, HOST, top, withWorkload, WORKLOAD } from './queries';
import { tracing } from './tracing';
import { leaks, workloads } from './workloads';

const PORT = '{{instance}} {{device}}/{{port}}';
const CEILINGS =
  `rdma_resource_ceiling{${DEVICE}} or ` +
  `label_replace(rdma_mr_ceiling_bytes{${DEVICE}}, "resource", "mr_bytes", "", "")`;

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

function counters(title: string, description: string, query: string): Panel {
  return graph({
    title,
    description: `${description} They count for the whole port, whoever uses it.`,
    empty: 'No such counters on these devices',
    width: 12,
    unit: 'cps',
    lines: { [`${PORT} {{counter}}`]: query },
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
    Capacity: [
      table({
        title: 'Current against max',
        description: 'Objects on each device. The ceiling is a lower limit that the operator set.',
        width: 14,
        labels: ['instance', 'device', 'resource'],
        rows: 200,
        sortBy: 'Utilisation',
        columns: [
          { title: 'Current', unit: 'locale', query: `rdma_device:used:sum{${DEVICE}}` },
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
      owners('cq', 'CQs', 'short'),
      owners('pd', 'PDs', 'short'),
      owners('cm_id', 'cm_ids', 'short'),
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
      states('rdma_process_qps', 'QP states', 'Working QPs are in RTS. Those in ERR or RESET only take room.'),
      states('rdma_process_cm_ids', 'cm_id states', 'Working connections are in CONNECT, servers in LISTEN.'),
    ],
    'With --trace': tracing(),
    'Traffic, errors and congestion': [
      ...(['transmit', 'receive'] as const).map((direction) =>
        graph({
          title: direction === 'transmit' ? 'Sent' : 'Received',
          description: 'RDMA traffic of the ten busiest ports.',
          empty: 'These devices do not count bytes',
          width: 12,
          unit: 'Bps',
          lines: { [PORT]: fastest(10, `rdma_port_${direction}_bytes_total{${DEVICE}}`) },
        }),
      ),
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
      counters(
        'Transport errors',
        'Retransmissions, sequence errors, timeouts and missing receive buffers.',
        highest(10, `rdma_port:transport_errors:rate5m{${DEVICE}}`),
      ),
      counters(
        'Link errors',
        'Corrupted symbols and frames, which point to a cable or transceiver.',
        highest(10, `rdma_port:link_errors:rate5m{${DEVICE}}`),
      ),
      counters(
        'Congestion notices',
        'CNPs and ECN marks.',
        fastest(10, `rdma_hw_events_total{${DEVICE}, event=~"congestion_notification|ecn_mark"}`),
      ),
      counters(
        'Pauses',
        "Ethernet pause frames, and InfiniBand's ticks spent waiting to send.",
        `(${highest(10, `rdma_port:pauses:rate5m{${DEVICE}}`)}) or ` +
          `(${fastest(10, `rdma_port_stat_total{${DEVICE}, counter="port_xmit_wait"}`)})`,
      ),
    ],
    'Ports and collection': [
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
          { title: 'Went down', unit: 'none', query: `rdma_port:link_downs:increase30m{${DEVICE}}` },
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
          { title: 'Of its best', unit: 'percentunit', query: `rdma_device:pcie_bandwidth:ratio{${DEVICE}}` },
          { title: 'Lanes', unit: 'none', query: `rdma_pcie_lanes{${DEVICE}}` },
          { title: 'GT/s', unit: 'none', query: `rdma_pcie_transfers_per_second{${DEVICE}} / 1e9` },
          { title: 'Errors', unit: 'none', query: `sum without (severity) (rdma_pcie_errors_total{${DEVICE}})` },
          { title: 'NUMA node', unit: 'none', query: `rdma_device_numa_node{${DEVICE}}` },
        ],
      }),
      table({
        title: 'Collectors',
        description: "Failed collectors first. A failed collector's series are absent, not zero.",
        width: 24,
        labels: ['instance', 'device', 'collector'],
        unlinked: true,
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
