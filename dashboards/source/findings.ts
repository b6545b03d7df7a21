// What the exporters have found, which leads each dashboard.

import { Panel, table } from './panels';
import { HOST } from './queries';

/** Many findings have no device or workload. */
export const FOUND = `${HOST}, device=~"$device|", workload=~"$workload|"`;

const SEVERITIES: [string, string][] = [
  ['info', 'text'],
  ['warning', 'orange'],
  ['critical', 'red'],
];

export function findings(selector: string, empty: string): Panel {
  const ranks = SEVERITIES.map(
    ([severity], rank) => `${rank} + 0 * rdma_finding{${selector}, severity="${severity}"}`,
  );
  return table({
    title: 'Findings',
    description:
      "The gravest first. For the evidence and the fix, open the exporter's page, or run on the host: " +
      'rdma-resource-exporter show findings',
    empty,
    width: 24,
    height: 6,
    labels: ['instance', 'finding', 'device', 'port', 'workload', 'comm', 'resource'],
    linked: ['instance'],
    rows: 50,
    columns: [
      { title: 'Severity', unit: 'none', query: ranks.join(' or '), names: Object.fromEntries(SEVERITIES.entries()) },
    ],
  });
}

export const failingPeers = table({
  title: 'Failing peers',
  description: 'Addresses toward which connections have failed in the last ten minutes.',
  empty: 'No connection has failed',
  width: 24,
  height: 5,
  labels: ['peer', 'peer_instance'],
  rows: 20,
  columns: [{ title: 'Hosts', unit: 'none', query: 'rdma_peer:failing_hosts:count' }],
});
