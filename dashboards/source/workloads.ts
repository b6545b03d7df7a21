// Tables of leaks and workloads, which every dashboard shows for its own choice of hosts.

import { Column, Panel, table } from './panels';
import { HOST, WORKLOAD } from './queries';

const HOST_WORKLOAD = `${HOST}, workload=~"$workload"`;

/** The values of the label `limit`, and their names in a cell. */
const LIMITS = { device: 'device', mr_bytes: 'byte ceiling', memlock: 'memlock', cgroup: 'cgroup' };

/** A cell holds a number, so each limit gets one. */
function limitColumn(selector: string): Column {
  return {
    title: 'Limit',
    unit: 'none',
    query: Object.keys(LIMITS)
      .map((limit, at) => `${at} + 0 * rdma_process_leak_exhaustion_seconds{${selector}, limit="${limit}"}`)
      .join(' or '),
    names: Object.fromEntries(Object.values(LIMITS).map((name, at) => [at, [name, 'text']])),
  };
}

export function leaks(selector: string): Panel {
  const bytes = `label_replace(rdma_process_leak_bytes_per_second{${selector}}, "resource", "mr", "", "")`;
  return table({
    title: 'Leaks',
    description:
      "The exporter's verdicts. Time left is to the limit that the leak will reach first, if one is known. " +
      'For the evidence, run on the host: rdma-resource-exporter show leaks',
    empty: 'No leak verdict. The findings say what is not judged',
    width: 24,
    height: 5,
    labels: ['instance', 'device', 'workload', 'comm', 'pid', 'resource'],
    rows: 50,
    rowsOfEach: 'resource',
    columns: [
      { title: 'Leaked', unit: 'locale', query: `rdma_process_leaked_resources{${selector}}` },
      { title: 'Objects an hour', unit: 'locale', query: `rdma_process_leak_objects_per_second{${selector}} * 3600` },
      { title: 'Bytes an hour', unit: 'bytes', query: `${bytes} * 3600` },
      { title: 'Time left', unit: 's', query: `rdma_process_leak_exhaustion_seconds{${selector}}` },
      limitColumn(selector),
    ],
  });
}

/** Each workload's totals, over all chosen hosts or for each of them. */
export function workloads(labels: ['workload'] | ['instance', 'workload']): Panel {
  const sum = (selector: string): string => `sum by (${labels.join(', ')}) (${selector})`;
  const used = (resources: string): string => sum(`rdma_workload:used:sum{${WORKLOAD}, resource${resources}}`);
  return table({
    title: 'Workloads',
    description:
      'Jobs, pods, services and kernel modules, with the processes that are folded into [other]. Click one ' +
      'for its processes. Processes and pinned bytes count for all devices of a host.',
    width: 24,
    height: 6,
    labels,
    rows: 50,
    columns: [
      { title: 'Objects', unit: 'locale', query: used('!="mr_bytes"') },
      { title: 'QPs', unit: 'locale', query: used('="qp"') },
      { title: 'MRs', unit: 'locale', query: used('="mr"') },
      { title: 'Registered', unit: 'bytes', query: used('="mr_bytes"') },
      { title: 'Pinned', unit: 'bytes', query: sum(`rdma_workload:pinned_bytes:sum{${HOST_WORKLOAD}}`) },
      { title: 'Processes', unit: 'locale', query: sum(`rdma_workload_processes{${HOST_WORKLOAD}}`) },
    ],
  });
}
