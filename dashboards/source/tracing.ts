// Panels on what only an exporter with --trace sees.

import { graph, Panel, table } from './panels';
import { DEVICE, fastest, HOST, rate, WORKLOAD } from './queries';

/** Calls of librdmacm have no device. */
const CALLS = `${HOST}, device=~"$device|", workload=~"$workload"`;

function registrationTime(quantile: number): string {
  const buckets = rate(`rdma_mr_registration_duration_seconds_bucket{${DEVICE}}`);
  return `histogram_quantile(${quantile}, sum by (le) (${buckets}))`;
}

export function failedCalls(): Panel {
  const lastFailure = `rdma_verbs_last_failure_timestamp_seconds{${CALLS}}`;
  return table({
    title: 'Failed calls',
    description:
      'The latest first. For the limit that each met, run on the host: rdma-resource-exporter show failures',
    empty: 'No call has failed, or the exporter does not trace',
    width: 24,
    height: 5,
    labels: ['instance', 'device', 'workload', 'comm', 'verb', 'errno', 'cause'],
    linked: ['instance'],
    rows: 50,
    lowestFirst: true,
    columns: [
      { title: 'Since the last', unit: 's', query: `time() - ${lastFailure}` },
      { title: 'Failures', unit: 'locale', query: `rdma_verbs_failures_total{${CALLS}}` },
    ],
  });
}

export function tracing(): Panel[] {
  return [
    failedCalls(),
    table({
      title: 'Code that leaks',
      description: 'For the whole stack, run on the host: rdma-resource-exporter show leaks',
      empty: 'No leak verdict, or the exporter does not trace',
      width: 24,
      height: 5,
      labels: ['instance', 'device', 'workload', 'comm', 'pid', 'resource', 'site'],
      rows: 50,
      columns: [{ title: 'Leaked', unit: 'locale', query: `rdma_process_leak_site_resources{${WORKLOAD}}` }],
    }),
    graph({
      title: 'Objects created',
      description: 'However briefly they lived. Many MRs a second mean that a registration cache is off.',
      empty: 'The exporter does not trace',
      width: 12,
      unit: 'cps',
      lines: {
        '{{instance}} {{device}} {{workload}} {{resource}}': fastest(
          10,
          `rdma_workload_created_resources_total{${WORKLOAD}}`,
        ),
      },
    }),
    graph({
      title: 'Registration time',
      description: 'What the kernel took to register an MR, for all workloads of the chosen devices.',
      empty: 'The exporter does not trace',
      width: 12,
      unit: 's',
      lines: { median: registrationTime(0.5), '99th percentile': registrationTime(0.99) },
    }),
  ];
}
