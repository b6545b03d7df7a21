# Finds owners whose holdings keep growing. docs/alerts.md explains the method.
# A span of seconds is written as (N * 60), (N * 3600) or (N * 86400).
groups:
  - name: rdma-leaks
    interval: 1m
    rules:
      # MRs count once they are old, which hides churn. A new exporter reports no old MRs until it
      # has watched them for long enough: that is a gap in the history, not a fall.
      - record: rdma_owner:retained:sum
        expr: |
          rdma_process_resources{resource=~"qp|cq|pd|cm_id", comm!="[other]"}
          or (
            sum without (older_than) (
              label_replace(rdma_process_aged_mrs{older_than="10m", comm!="[other]"}, "resource", "mr", "", "")
              or label_replace(rdma_process_aged_mr_bytes{older_than="10m", comm!="[other]"}, "resource", "mr_bytes", "", "")
            )
            unless ignoring (resource, older_than) (
              rdma_process_aged_mrs{older_than="10m"} == 0
              and on (job, instance) time() - process_start_time_seconds < (30 * 60)
            )
          )

      # The most that the owner has ever retained. A cache that refills stays below it. An owner that
      # is no process has no start time, so a fall by half stands for a reboot or a module's reload.
      - record: rdma_owner:retained:peak
        expr: |
          (
            last_over_time(rdma_owner:retained:peak[1h]) > rdma_owner:retained:sum
            unless on (job, instance, pid) time() - rdma_process_start_time_seconds < (5 * 60)
            unless 2 * rdma_owner:retained:sum{pid="0"} < last_over_time(rdma_owner:retained:peak{pid="0"}[1h])
          )
          or rdma_owner:retained:sum
          or (rdma_owner:retained:peak and ignoring (resource) rdma_owner:present)

      # A process younger than the window has a reused pid, and the history is another's.
      - record: rdma_owner:retained:growth45m
        expr: |
          rdma_owner:retained:peak - last_over_time(rdma_owner:retained:peak[30m] offset 45m) > 0
          unless on (job, instance, pid) time() - rdma_process_start_time_seconds < (45 * 60)

      # Every third of the window must have its share of the growth. That rules out a step, a short
      # ramp and a curve that flattens. Lows must stay above earlier peaks, which rules out a load
      # that wanders. Once found, a leak stays found while it keeps growing.
      - record: rdma_owner:leak:rate45m
        expr: |
          (
            (
              rdma_owner:retained:growth45m{resource!="mr_bytes"} >= 30
              or rdma_owner:retained:growth45m{resource="mr_bytes"} >= 256 * 2^20
            ) >= 0.02 * rdma_owner:retained:peak
            and rdma_owner:retained:peak offset 30m - rdma_owner:retained:peak offset 45m
              >= 0.25 * rdma_owner:retained:growth45m
            and rdma_owner:retained:peak offset 15m - rdma_owner:retained:peak offset 30m
              >= 0.15 * rdma_owner:retained:growth45m
            and rdma_owner:retained:peak - rdma_owner:retained:peak offset 15m
              >= 0.3 * rdma_owner:retained:growth45m
            and min_over_time(rdma_owner:retained:sum[15m] offset 15m) - rdma_owner:retained:peak offset 45m
              >= 0.1 * rdma_owner:retained:growth45m
            and min_over_time(rdma_owner:retained:sum[15m]) - rdma_owner:retained:peak offset 30m
              >= 0.1 * rdma_owner:retained:growth45m
            or
            (
              rdma_owner:retained:growth45m{resource!="mr_bytes"} >= 10
              or rdma_owner:retained:growth45m{resource="mr_bytes"} >= 64 * 2^20
            ) and rdma_owner:leak:rate45m
          ) / (45 * 60)

      - record: rdma_owner:retained:growth3d
        expr: |
          last_over_time(rdma_owner:retained:min1d[1h]) - last_over_time(rdma_owner:retained:min1d[1h] offset 3d) > 0
          and ignoring (resource) rdma_owner:present
          unless on (job, instance, pid) time() - rdma_process_start_time_seconds < (3 * 86400)

      # The same over three days, on each day's minimum, which the daily load does not move.
      - record: rdma_owner:leak:rate3d
        expr: |
          (
            (
              rdma_owner:retained:growth3d{resource!="mr_bytes"} >= 30
              or rdma_owner:retained:growth3d{resource="mr_bytes"} >= 256 * 2^20
            ) >= 0.05 * last_over_time(rdma_owner:retained:min1d[1h])
            and last_over_time(rdma_owner:retained:min1d[1h] offset 2d) - last_over_time(rdma_owner:retained:min1d[1h] offset 3d)
              >= 0.2 * rdma_owner:retained:growth3d
            and last_over_time(rdma_owner:retained:min1d[1h] offset 1d) - last_over_time(rdma_owner:retained:min1d[1h] offset 2d)
              >= 0.2 * rdma_owner:retained:growth3d
            and last_over_time(rdma_owner:retained:min1d[1h]) - last_over_time(rdma_owner:retained:min1d[1h] offset 1d)
              >= 0.25 * rdma_owner:retained:growth3d
            or
            rdma_owner:retained:growth3d and rdma_owner:leak:rate3d
            and last_over_time(rdma_owner:retained:min1d[1h]) > last_over_time(rdma_owner:retained:min1d[1h] offset 1d)
          ) / (3 * 86400)

      # Objects or bytes a second. One series for both windows, so one leak is one alert.
      - record: rdma_owner:leak:rate
        expr: |
          (rdma_owner:leak:rate45m or rdma_owner:leak:rate3d)
          * on (job, instance, pid, comm) group_left (workload, hpc_job, namespace, pod)
            topk by (job, instance, pid, comm) (1, rdma_owner:info)

      # The lesser growth between the lows of the last three quarters of an hour. The present level must
      # be higher again, so that neither a short ramp nor two steps are a trend.
      - record: rdma_device:steady_growth:rate30m
        expr: |
          (
            min_over_time(rdma_device:used:sum[15m]) - min_over_time(rdma_device:used:sum[15m] offset 15m)
              < min_over_time(rdma_device:used:sum[15m] offset 15m) - min_over_time(rdma_device:used:sum[15m] offset 30m)
            or min_over_time(rdma_device:used:sum[15m] offset 15m) - min_over_time(rdma_device:used:sum[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_device:used:sum - min_over_time(rdma_device:used:sum[15m])) / (15 * 60)

      - record: rdma_process:steady_pinning:rate30m
        expr: |
          (
            min_over_time(rdma_process_pinned_bytes[15m]) - min_over_time(rdma_process_pinned_bytes[15m] offset 15m)
              < min_over_time(rdma_process_pinned_bytes[15m] offset 15m) - min_over_time(rdma_process_pinned_bytes[15m] offset 30m)
            or min_over_time(rdma_process_pinned_bytes[15m] offset 15m) - min_over_time(rdma_process_pinned_bytes[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_process_pinned_bytes - min_over_time(rdma_process_pinned_bytes[15m])) / (15 * 60)

      - record: rdma_cgroup:steady_growth:rate30m
        expr: |
          (
            min_over_time(rdma_cgroup_resource_current[15m]) - min_over_time(rdma_cgroup_resource_current[15m] offset 15m)
              < min_over_time(rdma_cgroup_resource_current[15m] offset 15m) - min_over_time(rdma_cgroup_resource_current[15m] offset 30m)
            or min_over_time(rdma_cgroup_resource_current[15m] offset 15m) - min_over_time(rdma_cgroup_resource_current[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_cgroup_resource_current - min_over_time(rdma_cgroup_resource_current[15m])) / (15 * 60)

      # All leaks on a device share its headroom. Memlock is charged for pinned pages and not for
      # MR lengths, so that forecast follows the pinned memory itself. Growth in bursts looks steady
      # only now and then, so each forecast takes the highest rate of the last half hour.
      - record: rdma_owner:exhaustion:seconds
        expr: |
          label_replace(
            group without () (rdma_owner:leak:rate)
            * on (job, instance, device, resource) group_left () (
              max by (job, instance, device, resource) (clamp_min(rdma_device:limit:min - rdma_device:used:sum, 0))
              / sum by (job, instance, device, resource) (rdma_owner:leak:rate)
            ),
            "limit", "device", "", "")
          or label_replace(label_replace(
            group without (resource) (rdma_owner:leak:rate{resource=~"mr|mr_bytes"})
            * on (job, instance, pid, comm) group_left () max by (job, instance, pid, comm) (
              clamp_min(rdma_process_memlock_limit_bytes - rdma_process_pinned_bytes, 0)
              / max_over_time(rdma_process:steady_pinning:rate30m[30m])
            ),
            "limit", "memlock", "", ""), "resource", "mr_bytes", "", "")

      - alert: RdmaMrLeak
        expr: rdma_owner:leak:rate{resource=~"mr|mr_bytes"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process keeps gaining old memory regions.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} gains
            {{ if eq $labels.resource "mr" }}{{ $value | humanize }}{{ else }}{{ $value | humanize1024 }}B of{{ end }}
            old MRs an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmamrleak

      - alert: RdmaQpLeak
        expr: rdma_owner:leak:rate{resource="qp"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process keeps gaining queue pairs.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} gains
            {{ $value | humanize }} QPs an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmaqpleak

      - alert: RdmaCqLeak
        expr: rdma_owner:leak:rate{resource="cq"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process keeps gaining completion queues.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} gains
            {{ $value | humanize }} CQs an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmacqleak

      - alert: RdmaPdLeak
        expr: rdma_owner:leak:rate{resource="pd"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process keeps gaining protection domains.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} gains
            {{ $value | humanize }} PDs an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmapdleak

      - alert: RdmaCmIdLeak
        expr: rdma_owner:leak:rate{resource="cm_id"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process keeps gaining connection identifiers.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} gains
            {{ $value | humanize }} cm_ids an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmacmidleak

      - alert: RdmaExhaustionPredicted
        expr: rdma_owner:exhaustion:seconds < (4 * 3600)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A leak will reach a limit within four hours.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $labels.resource }} on {{ $labels.device }}, and will reach the {{ $labels.limit }} limit
            in {{ $value | humanizeDuration }}.
          runbook_url: docs/alerts.md#rdmaexhaustionpredicted

      # Growth that is small beside its pool, or spread over many owners, is not found as a leak.
      - alert: RdmaDeviceExhaustionPredicted
        expr: |
          clamp_min(rdma_device:limit:min - rdma_device:used:sum, 0)
          / max_over_time(rdma_device:steady_growth:rate30m[30m]) < (4 * 3600)
          and count_over_time(rdma_device:steady_growth:rate30m[30m]) >= 3
          and rdma_device:utilization:ratio > 0.8
          unless on (job, instance, device, resource) rdma_owner:exhaustion:seconds{limit="device"} < (4 * 3600)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A nearly full RDMA device will reach its limit within four hours.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} will reach its {{ $labels.resource }} limit
            in {{ $value | humanizeDuration }}.
            {{- range printf "topk(1, rdma_owner:used:sum{job=%q,instance=%q,device=%q,resource=%q}) * on (job, instance, pid, comm) group_left (workload) topk by (job, instance, pid, comm) (1, rdma_owner:info)" $labels.job $labels.instance $labels.device $labels.resource | query }}
            {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) holds the most: {{ .Value | humanize }}.
            {{- end }}
          runbook_url: docs/alerts.md#rdmadeviceexhaustionpredicted

      # PromQL cannot join a process to its cgroup's ancestors, where limits are usually set. So the
      # cgroup must grow at least half as fast as some leak on the device.
      - alert: RdmaCgroupExhaustionPredicted
        expr: |
          clamp_min(rdma_cgroup_resource_max{resource="hca_object"} - rdma_cgroup_resource_current, 0)
          / (
            max_over_time(rdma_cgroup:steady_growth:rate30m[30m])
            >= on (job, instance, device) group_left ()
              0.5 * min by (job, instance, device) (rdma_owner:leak:rate{resource=~"mr|qp|cq|pd"})
          ) < (4 * 3600)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A leak will reach a cgroup's limit within four hours.
          description: >-
            {{ $labels.cgroup }} on {{ $labels.instance }} will reach its hca_object limit on
            {{ $labels.device }} in {{ $value | humanizeDuration }}.
            {{- range printf "topk(1, rdma_owner:leak:rate{job=%q,instance=%q,device=%q} and on (job, instance, pid) rdma_owner:info{cgroup=~%q})" $labels.job $labels.instance $labels.device (print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }}
            {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) leaks in it.
            {{- end }}
          runbook_url: docs/alerts.md#rdmacgroupexhaustionpredicted

  # The one leak rule that reads a day of samples, so it runs less often.
  - name: rdma-leaks-daily
    interval: 10m
    rules:
      - record: rdma_owner:retained:min1d
        expr: min_over_time(rdma_owner:retained:sum[1d]) and ignoring (resource) rdma_owner:present
