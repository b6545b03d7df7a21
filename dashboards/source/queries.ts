// PromQL that more than one dashboard uses.

export const HOST = 'instance=~"$instance"';
export const DEVICE = `${HOST}, device=~"$device"`;
export const WORKLOAD = `${DEVICE}, workload=~"$workload"`;
export const OWNER_KEY = 'job, instance, pid, comm';

function asBytes(expression: string): string {
  return `label_replace(${expression}, "resource", "mr_bytes", "", "")`;
}

/** Each device's figures, with its registered bytes as resource="mr_bytes". */
export const USED = `rdma_resource_current{${DEVICE}} or ${asBytes(`sum without (pid, comm) (rdma_process_mr_bytes{${DEVICE}})`)}`;
export const CEILINGS = `rdma_resource_ceiling{${DEVICE}} or ${asBytes(`rdma_mr_ceiling_bytes{${DEVICE}}`)}`;
export const LIMITS = `rdma_resource_ceiling{${DEVICE}} < rdma_resource_max or rdma_resource_max{${DEVICE}} or ${CEILINGS}`;

export function rate(selector: string): string {
  return `rate(${selector}[$__rate_interval])`;
}

/**
 * The `count` series of `expression` that `rank` puts first. A plain topk would choose anew at each
 * step, and so draw any number of broken lines.
 */
export function top(count: number, expression: string, rank: (range: string) => string): string {
  return `${expression} and topk(${count}, ${rank('[$__range] @ end()')})`;
}

/** The series of a gauge that reached the highest values in the time range. */
export function highest(count: number, selector: string): string {
  return top(count, selector, (range) => `max_over_time(${selector}${range})`);
}

/** The rates of the counters that rose the most in the time range. */
export function fastest(count: number, selector: string): string {
  return top(count, rate(selector), (range) => `increase(${selector}${range})`);
}

/** Adds the label `workload` to an owner's series, and keeps the chosen workloads. */
export function withWorkload(expression: string): string {
  const info = `rdma_owner:info{${HOST}, workload=~"$workload"}`;
  return `${expression} * on (${OWNER_KEY}) group_left (workload) topk by (${OWNER_KEY}) (1, ${info})`;
}
