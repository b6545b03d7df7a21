# Alerts on the exporter's leak verdicts, and forecasts for growth that has no verdict.
# A span of seconds is written as (N * 60) or (N * 3600).
groups:
  - name: rdma-leaks
    interval: 1m
    rules:
      # Objects or bytes a second, with the workload's job and pod where they are known. The last line
      # keeps a verdict through 30 minutes of failed scrapes, so its alert does not resolve and fire again.
      - record: rdma_owner:leak:rate
        expr: |
          (
            rdma_process_leak_objects_per_second
            or label_replace(rdma_process_leak_bytes_per_second, "resource", "mr_bytes", "", "")
          ) * on (job, instance, workload) group_left (hpc_job, namespace, pod) topk by (job, instance, workload) (1,
            rdma_workload_info
            or on (job, instance, workload) last_over_time(rdma_workload_info[1h])
            or on (job, instance, workload) group by (job, instance, workload) (rdma_process_leak_objects_per_second)
          )
          or (rdma_owner:leak:rate and on (job, instance) (up == 0 and max_over_time(up[30m]) == 1))

      # Here a limit on the bytes of MRs has resource="mr_bytes", and a ceiling on them is the device's.
      - record: rdma_owner:exhaustion:seconds
        expr: |
          (
            rdma_process_leak_exhaustion_seconds{resource!="mr"}
            or rdma_process_leak_exhaustion_seconds{limit!~"memlock|mr_bytes"}
            or label_replace(label_replace(
              rdma_process_leak_exhaustion_seconds{resource="mr", limit=~"memlock|mr_bytes"},
              "resource", "mr_bytes", "", ""), "limit", "device", "limit", "mr_bytes")
          ) * on (job, instance, workload) group_left (hpc_job, namespace, pod)
            topk by (job, instance, workload) (1, group without (resource) (rdma_owner:leak:rate))
          or (rdma_owner:exhaustion:seconds and on (job, instance) (up == 0 and max_over_time(up[30m]) == 1))

      - alert: RdmaMrLeak
        expr: |
          rdma_owner:leak:rate{resource="mr"} * 3600
          or rdma_owner:leak:rate{resource="mr_bytes"} * 3600 >= 256 * 2^20
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks memory regions.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ if eq $labels.resource "mr" }}{{ $value | humanize }}{{ else }}{{ $value | humanize1024 }}B of{{ end }}
            MRs an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'mr|mr_bytes'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmamrleak

      - alert: RdmaQpLeak
        expr: rdma_owner:leak:rate{resource="qp"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks queue pairs.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} QPs an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='qp'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmaqpleak

      - alert: RdmaCqLeak
        expr: rdma_owner:leak:rate{resource="cq"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks completion queues.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} CQs an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='cq'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmacqleak

      - alert: RdmaPdLeak
        expr: rdma_owner:leak:rate{resource="pd"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks protection domains.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} PDs an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='pd'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmapdleak

      - alert: RdmaSrqLeak
        expr: rdma_owner:leak:rate{resource="srq"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks shared receive queues.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} SRQs an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='srq'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmasrqleak

      - alert: RdmaCmIdLeak
        expr: rdma_owner:leak:rate{resource="cm_id"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks connection identifiers.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} cm_ids an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='cm_id'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmacmidleak

      - alert: RdmaContextLeak
        expr: rdma_owner:leak:rate{resource="ctx"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks device contexts.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} contexts an hour on {{ $labels.device }}.
            {{- range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource='ctx'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm | query }}
            It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.
            {{- else }} No limit is known.{{ end }}
          runbook_url: docs/alerts.md#rdmacontextleak

      # Only tracing sees these kinds.
      - alert: RdmaUntrackedLeak
        expr: rdma_owner:leak:rate{resource!~"mr|mr_bytes|qp|cq|pd|srq|cm_id|ctx"} * 3600
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks objects that the kernel does not list.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $value | humanize }} {{ $labels.resource }} objects an hour on {{ $labels.device }}.
          runbook_url: docs/alerts.md#rdmauntrackedleak

      - alert: RdmaExhaustionPredicted
        expr: rdma_owner:exhaustion:seconds < (4 * 3600)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A leak will reach a limit within four hours.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks
            {{ $labels.resource }} on {{ $labels.device }}
            {{- range printf "topk(1, rdma_owner:leak:rate{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=%q}) * 3600" $labels.job $labels.instance $labels.device $labels.pid $labels.comm $labels.resource | query }}
            at {{ if eq $labels.resource "mr_bytes" }}{{ .Value | humanize1024 }}B{{ else }}{{ .Value | humanize }}{{ end }} an hour
            {{- end }}, and will reach the {{ $labels.limit }} limit in {{ $value | humanizeDuration }}.
          runbook_url: docs/alerts.md#rdmaexhaustionpredicted

  # Growth can reach a limit before it has a verdict, or be spread over many owners.
  - name: rdma-forecasts
    interval: 1m
    rules:
      # The lesser growth between the lows of the last three quarters of an hour. The present level must
      # be higher again, so that neither a short ramp nor two steps are a trend. The last line saves
      # series that no alert would use.
      - record: rdma_device:steady_growth:rate30m
        expr: |
          (
            min_over_time(rdma_device:used:sum[15m]) - min_over_time(rdma_device:used:sum[15m] offset 15m)
              < min_over_time(rdma_device:used:sum[15m] offset 15m) - min_over_time(rdma_device:used:sum[15m] offset 30m)
            or min_over_time(rdma_device:used:sum[15m] offset 15m) - min_over_time(rdma_device:used:sum[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_device:used:sum - min_over_time(rdma_device:used:sum[15m])) / (15 * 60)
          and rdma_device:utilization:ratio > 0.5

      - record: rdma_process:steady_pinning:rate30m
        expr: |
          (
            min_over_time(rdma_process_pinned_bytes[15m]) - min_over_time(rdma_process_pinned_bytes[15m] offset 15m)
              < min_over_time(rdma_process_pinned_bytes[15m] offset 15m) - min_over_time(rdma_process_pinned_bytes[15m] offset 30m)
            or min_over_time(rdma_process_pinned_bytes[15m] offset 15m) - min_over_time(rdma_process_pinned_bytes[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_process_pinned_bytes - min_over_time(rdma_process_pinned_bytes[15m])) / (15 * 60)
          and rdma_process:memlock_utilization:ratio > 0.5

      - record: rdma_cgroup:steady_growth:rate30m
        expr: |
          (
            min_over_time(rdma_cgroup_resource_current[15m]) - min_over_time(rdma_cgroup_resource_current[15m] offset 15m)
              < min_over_time(rdma_cgroup_resource_current[15m] offset 15m) - min_over_time(rdma_cgroup_resource_current[15m] offset 30m)
            or min_over_time(rdma_cgroup_resource_current[15m] offset 15m) - min_over_time(rdma_cgroup_resource_current[15m] offset 30m)
          ) / (15 * 60) > 0
          <= 2 * (rdma_cgroup_resource_current - min_over_time(rdma_cgroup_resource_current[15m])) / (15 * 60)
          and rdma_cgroup_resource_max

      # Growth in bursts looks steady only now and then, so each forecast takes the highest rate of the
      # last half hour.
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
            {{- range printf "topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource=%q})" $labels.job $labels.instance $labels.device $labels.resource | query }}
            {{ .Labels.workload }} holds the most: {{ .Value | humanize }}.
            {{- end }}
          runbook_url: docs/alerts.md#rdmadeviceexhaustionpredicted

      - alert: RdmaMemlockExhaustionPredicted
        expr: |
          (
            clamp_min(rdma_process_memlock_limit_bytes - rdma_process_pinned_bytes, 0)
            / max_over_time(rdma_process:steady_pinning:rate30m[30m]) < (4 * 3600)
            and count_over_time(rdma_process:steady_pinning:rate30m[30m]) >= 3
            and rdma_process:memlock_utilization:ratio > 0.8
            unless on (job, instance, pid, comm) rdma_owner:exhaustion:seconds{limit="memlock"} < (4 * 3600)
          ) * on (job, instance, pid, comm) group_left (workload, hpc_job, namespace, pod)
            topk by (job, instance, pid, comm) (1, rdma_owner:info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A process near its memlock limit will reach it within four hours.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} keeps pinning
            more memory, and will reach its memlock limit in {{ $value | humanizeDuration }}.
          runbook_url: docs/alerts.md#rdmamemlockexhaustionpredicted

      # PromQL cannot join a process to its cgroup's ancestors, where limits are usually set. So the
      # cgroup must grow at least half as fast as some leak on the device, or else be nearly full.
      - alert: RdmaCgroupExhaustionPredicted
        expr: |
          clamp_min(rdma_cgroup_resource_max{resource="hca_object"} - rdma_cgroup_resource_current, 0)
          / max_over_time(rdma_cgroup:steady_growth:rate30m[30m]) < (4 * 3600)
          and (
            max_over_time(rdma_cgroup:steady_growth:rate30m[30m]) >= on (job, instance, device) group_left ()
              0.5 * min by (job, instance, device) (rdma_owner:leak:rate{resource=~"mr|qp|cq|pd|srq"})
            or count_over_time(rdma_cgroup:steady_growth:rate30m[30m]) >= 3 and rdma_cgroup:utilization:ratio > 0.8
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A cgroup will reach its RDMA limit within four hours.
          description: >-
            {{ $labels.cgroup }} on {{ $labels.instance }} will reach its hca_object limit on
            {{ $labels.device }} in {{ $value | humanizeDuration }}.
            {{- range printf "topk(1, rdma_owner:leak:rate{job=%q,instance=%q,device=%q} and on (job, instance, pid) rdma_owner:info{cgroup=~%q})" $labels.job $labels.instance $labels.device (print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }}
            {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) leaks in it.
            {{- end }}
          runbook_url: docs/alerts.md#rdmacgroupexhaustionpredicted
