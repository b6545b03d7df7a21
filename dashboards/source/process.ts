import { TRANSPORT_ERRORS } from './counters';
import { findings } from './findings';
import { page, variable } from './page';
import { graph, Panel, STATE_COLOURS, table, Unit } from './panels';
import { DEVICE, HOST, OWNER_KEY, rate, withWorkload, WORKLOAD } from './queries';
import { leaks, workloads } from './workloads';

const PROCESS = `${HOST}, pid=~"$pid"`;
const OWNER = `${DEVICE}, pid=~"$pid"`;
const CHOSEN = `rdma_owner:info{${PROCESS}, workload=~"$workload"}`;
const NAME = '{{comm}} {{pid}} on {{instance}}';

function chosen(expression: string): string {
  return `(${expression} and on (${OWNER_KEY}) ${CHOSEN})`;
}

function onItsDevices(expression: string): string {
  return `(${expression} and on (job, instance, device) ${chosen(`rdma_process_resources{${OWNER}}`)})`;
}

/** A whole path would leave no room for the graph. */
function lastPart(cgroups: string): string {
  const byPath = `max by (cgroup) ${cgroups}`;
  return `label_replace(${byPath}, "name", "$1", "cgroup", ".*?([^/]{0,28})")`;
}

function ages(title: string, unit: Unit, all: string, aged: string): Panel {
  return graph({
    title,
    description:
      'In a leak the lines rise in parallel. In a pool they meet, and in a busy cache the old ones stay ' +
      'low.',
    empty: 'No MRs',
    width: 12,
    unit,
    lines: {
      all: `sum${chosen(all)}`,
      'older than {{older_than}}': `sum by (older_than) ${chosen(`${aged}{${OWNER}}`)}`,
    },
  });
}

const MRS = `rdma_process_resources{${OWNER}, resource="mr"}`;
const REGISTERED = `rdma_process_mr_bytes{${OWNER}}`;
const CGROUPS = `rdma_cgroup:utilization:ratio{${DEVICE}}`;
const PINNED = `rdma_process_pinned_bytes{${PROCESS}}`;
const MEMLOCK = `rdma_process_memlock_limit_bytes{${PROCESS}}`;

const ERROR_RATES = `(${TRANSPORT_ERRORS.map(rate).join(' or ')})`;

export const process = page({
  name: 'process',
  description: 'What a job, pod, service or single process holds, and which limit it will meet first.',
  variables: [variable('pid', 'PID', `rdma_owner:info{${HOST}, workload=~"$workload"}`)],
  rows: {
    Workload: [
      findings(
        `${HOST}, device=~"$device|", workload=~"$workload", workload!=""`,
        "None names these workloads. Those about devices and cgroups are on the host's dashboard",
      ),
      workloads(['instance', 'workload']),
      graph({
        title: 'Objects of the workload',
        description: 'Totals of all its processes, whichever PID is chosen.',
        width: 12,
        unit: 'short',
        lines: { '{{resource}}': `sum by (resource) (rdma_workload:used:sum{${WORKLOAD}, resource!="mr_bytes"})` },
      }),
      graph({
        title: 'Memory of the workload',
        description: 'Totals of all its processes, whichever PID is chosen. Pinned bytes count for all devices.',
        width: 12,
        unit: 'bytes',
        filled: 'registered',
        lines: {
          registered: `sum(rdma_workload:used:sum{${WORKLOAD}, resource="mr_bytes"})`,
          pinned: `sum(rdma_workload:pinned_bytes:sum{${HOST}, workload=~"$workload"})`,
        },
      }),
    ],
    Processes: [
      leaks(`${WORKLOAD}, pid=~"$pid"`),
      table({
        title: 'Processes',
        description:
          'Click a PID to see it alone. No memlock limit means unlimited, or CAP_IPC_LOCK. Processes past ' +
          '--owners.max are missing from here down, and count only in the totals above. On a host with many owners, ' +
          'only those with a finding have ages and unused objects.',
        width: 24,
        height: 6,
        labels: ['instance', 'workload', 'comm', 'pid'],
        rows: 50,
        columns: [
          {
            title: 'Objects',
            unit: 'locale',
            query: withWorkload(`sum without (device, resource) (rdma_process_resources{${OWNER}})`),
          },
          { title: 'Registered', unit: 'bytes', query: withWorkload(`sum without (device) (${REGISTERED})`) },
          { title: 'Pinned', unit: 'bytes', query: withWorkload(PINNED) },
          { title: 'Memlock limit', unit: 'bytes', query: withWorkload(MEMLOCK) },
          {
            title: 'Running for',
            unit: 's',
            query: withWorkload(`(time() - rdma_process_start_time_seconds{${PROCESS}})`),
          },
        ],
      }),
    ],
    'Memory and limits': [
      graph({
        title: 'Registered, pinned and the memlock limit',
        description:
          'The limit binds each process alone, so these are the largest values and the lowest limit of ' +
          'any one. Registered differs from pinned with on-demand paging, GPU memory and small regions.',
        width: 12,
        unit: 'bytes',
        filled: 'registered',
        limits: 'memlock limit',
        lines: {
          registered: `max(sum without (device) ${chosen(REGISTERED)})`,
          pinned: `max${chosen(PINNED)}`,
          'memlock limit': `min${chosen(MEMLOCK)}`,
        },
      }),
      graph({
        title: 'Which limit binds',
        description:
          "The highest line is the limit that refuses first. Devices' and cgroups' lines are the fullest " +
          'on the devices in use, and count other users too.',
        width: 12,
        unit: 'percentunit',
        lines: {
          memlock: `max${chosen(`rdma_process:memlock_utilization:ratio{${PROCESS}}`)}`,
          'device {{resource}}': `max by (resource) ${onItsDevices(`rdma_device:utilization:ratio{${DEVICE}}`)}`,
          'cgroup {{name}}': `topk(3, ${lastPart(onItsDevices(CGROUPS))})`,
        },
      }),
      ages('MRs by age', 'short', MRS, 'rdma_process_aged_mrs'),
      ages('Registered bytes by age', 'bytes', REGISTERED, 'rdma_process_aged_mr_bytes'),
    ],
    Objects: [
      graph({
        title: 'Objects',
        description: 'Totals of the chosen processes, and the PDs and CQs among them that nothing uses.',
        width: 8,
        unit: 'short',
        lines: {
          '{{resource}}': `sum by (resource) ${chosen(`rdma_process_resources{${OWNER}}`)}`,
          'unused {{resource}}': `sum by (resource) ${chosen(`rdma_process_unused_resources{${OWNER}}`)}`,
        },
      }),
      graph({
        title: 'Objects by process',
        description: 'The ten largest at each moment. One rank or replica that leaves the others is suspect.',
        width: 8,
        unit: 'short',
        lines: { [NAME]: `topk(10, sum by (instance, pid, comm) ${chosen(`rdma_process_resources{${OWNER}}`)})` },
      }),
      graph({
        title: 'QP and cm_id states',
        description: 'A rise in ERR, RESET or ADDR_BOUND suggests failed connections that are not cleaned up.',
        empty: 'None held',
        width: 8,
        unit: 'short',
        colours: STATE_COLOURS,
        lines: {
          'QP {{state}}': `sum by (state) ${chosen(`rdma_process_qps{${OWNER}}`)}`,
          'cm_id {{state}}': `sum by (state) ${chosen(`rdma_process_cm_ids{${OWNER}}`)}`,
        },
      }),
    ],
    'Hardware counters': [
      graph({
        title: 'Its own counters',
        description: 'Counters of these processes alone. They need: rdma statistic qp set link DEV/PORT auto pid on',
        empty: 'No QP counter sets by pid',
        width: 12,
        unit: 'cps',
        lines: {
          '{{counter}}': `topk(10, sum by (counter) ${chosen(rate(`rdma_process_hw_stat_total{${OWNER}}`))})`,
        },
      }),
      graph({
        title: 'Transport errors on its devices',
        description: 'These count for everyone who shares the port, not for the chosen processes alone.',
        empty: 'No such counters on these devices',
        width: 12,
        unit: 'cps',
        lines: {
          '{{instance}} {{device}}': `topk(10, sum by (instance, device) ${onItsDevices(ERROR_RATES)})`,
        },
      }),
    ],
  },
});
