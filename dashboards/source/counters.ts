// Panels and queries on ports' traffic and errors.

import { graph, Panel } from './panels';
import { DEVICE, fastest } from './queries';

const PORT = '{{instance}} {{device}}/{{port}}';

export function events(names: string): string {
  return `rdma_hw_events_total{${DEVICE}, event=~"${names}"}`;
}

export function standard(names: string): string {
  return `rdma_port_stat_total{${DEVICE}, counter=~"${names}"}`;
}

export const TRANSPORT_ERRORS = [
  events('retransmission|timeout|sequence_error|out_of_buffer|receive_drop'),
  standard('port_xmit_discards|port_(xmit|rcv)_constraint_errors'),
];

export function counters(title: string, description: string, selectors: string[], width = 12): Panel {
  return graph({
    title,
    description: `${description} They count for the whole port, whoever uses it.`,
    empty: 'No such counters on these devices',
    width,
    unit: 'cps',
    lines: { [`${PORT} {{counter}}`]: selectors.map((selector) => `(${fastest(10, selector)})`).join(' or ') },
  });
}

export function transportErrors(width: number): Panel {
  const description = 'Retransmissions, sequence errors, timeouts and missing receive buffers.';
  return counters('Transport errors', description, TRANSPORT_ERRORS, width);
}

export function traffic(width: number): Panel[] {
  return (['transmit', 'receive'] as const).map((direction) =>
    graph({
      title: direction === 'transmit' ? 'Sent' : 'Received',
      description: 'RDMA traffic of the ten busiest ports.',
      empty: 'These devices do not count bytes',
      width,
      unit: 'Bps',
      lines: { [PORT]: fastest(10, `rdma_port_${direction}_bytes_total{${DEVICE}}`) },
    }),
  );
}
