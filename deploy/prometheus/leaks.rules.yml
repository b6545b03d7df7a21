# The exporter's leak verdicts, and its forecasts for growth that has no verdict.
groups:
  - name: rdma-leaks
    interval: 1m
    rules:
      # Objects or bytes a second, with the workload's job and pod where they are known. The last line
      # keeps a verdict through 30 minutes of failed scrapes.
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
            or rdma_process_leak_exhaustion_seconds{limit!~"memlock|memory|mr_bytes"}
            or label_replace(label_replace(
              rdma_process_leak_exhaustion_seconds{resource="mr", limit=~"memlock|memory|mr_bytes"},
              "resource", "mr_bytes", "", ""), "limit", "device", "limit", "mr_bytes")
          ) * on (job, instance, workload) group_left (hpc_job, namespace, pod)
            topk by (job, instance, workload) (1, group without (resource) (rdma_owner:leak:rate))
          or (rdma_owner:exhaustion:seconds and on (job, instance) (up == 0 and max_over_time(up[30m]) == 1))

      # So that a leak's alert does not resolve and fire again for some failed scrapes.
      - record: rdma_finding:held
        expr: |
          rdma_finding{finding=~".*_leak|exhaustion_predicted"}
          or (rdma_finding:held and on (job, instance) (up == 0 and max_over_time(up[30m]) == 1))

      # scripts/generate writes the rest from findings/kinds/.

      - alert: RdmaExhaustionPredicted
        expr: max without (finding, severity) (rdma_finding:held{finding="exhaustion_predicted", severity!="info"})
        labels:
          severity: critical
        annotations:
          summary: A leak will soon reach a limit.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} keeps adding {{ $labels.resource }} on {{ $labels.device }}, and will reach the {{ $labels.limit }} limit in {{ $value | humanizeDuration }}.
            Checkpoint and restart the process. If it is a registration cache, cap it. A higher limit buys time.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaexhaustionpredicted

      - alert: RdmaGrowthTowardLimit
        expr: max without (finding, severity) (rdma_finding{finding="growth_toward_limit", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A process grows toward a limit.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} keeps adding {{ $labels.resource }} on {{ $labels.device }}, and will reach the {{ $labels.limit }} limit in {{ $value | humanizeDuration }}.
            See whether the growth will end in time. Otherwise cap it, or raise the limit.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmagrowthtowardlimit

      - alert: RdmaDeviceExhaustionPredicted
        expr: max without (finding, severity) (rdma_finding{finding="device_exhaustion_predicted", severity!="info"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A nearly full RDMA device will soon reach its limit.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} will reach its {{ $labels.resource }} limit in {{ $value | humanizeDuration }}.{{ range printf "topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource=%q})" $labels.job $labels.instance $labels.device $labels.resource | query }} {{ .Labels.workload }} holds the most: {{ .Value | humanize }}.{{ end }}
            Start no more jobs there, and see who grows.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmadeviceexhaustionpredicted

      - alert: RdmaMemlockExhaustionPredicted
        expr: max without (finding, severity) (rdma_finding{finding="memlock_exhaustion_predicted", severity!="info"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A process near its memlock limit will soon reach it.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} keeps pinning more memory, and will reach its memlock limit in {{ $value | humanizeDuration }}.
            Cap its registration cache, or raise the limit.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmamemlockexhaustionpredicted

      - alert: RdmaCgroupExhaustionPredicted
        expr: max without (finding, severity) (rdma_finding{finding="cgroup_exhaustion_predicted", severity!="info"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A cgroup will soon reach its RDMA limit.
          description: >-
            {{ $labels.cgroup }} on {{ $labels.instance }} will reach its hca_object limit on {{ $labels.device }} in {{ $value | humanizeDuration }}.{{ range printf "topk(1, rdma_owner:leak:rate{job=%q,instance=%q,device=%q} and on (job, instance, pid) rdma_owner:info{cgroup=~%q})" $labels.job $labels.instance $labels.device (print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }} {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) leaks in it.{{ end }}
            Restart the process that grows, or raise the cgroup's rdma.max.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacgroupexhaustionpredicted

      - alert: RdmaMrLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="mr_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks memory regions.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} MRs an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            If it is a registration cache, cap it with UCX_RCACHE_MAX_REGIONS or UCX_RCACHE_MAX_SIZE, with FI_MR_CACHE_MAX_COUNT, or on EFA with FI_EFA_MR_MAX_CACHED_COUNT. Otherwise restart the process before the time left runs out.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmamrleak

      - alert: RdmaQpLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="qp_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks queue pairs.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} QPs an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaqpleak

      - alert: RdmaCqLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="cq_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks completion queues.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} CQs an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacqleak

      - alert: RdmaPdLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="pd_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks protection domains.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} PDs an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmapdleak

      - alert: RdmaSrqLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="srq_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks shared receive queues.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} SRQs an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmasrqleak

      - alert: RdmaCmIdLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="cm_id_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks connection identifiers.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} cm_ids an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacmidleak

      - alert: RdmaContextLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="context_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks device contexts.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ if eq $labels.resource "mr_bytes" }}{{ $value | humanize1024 }}B of{{ else }}{{ $value | humanize }}{{ end }} contexts an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacontextleak

      - alert: RdmaUntrackedLeak
        expr: max without (finding, severity) (rdma_finding:held{finding="untracked_leak", severity!="info"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A process leaks objects that the kernel does not list.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} leaks {{ $value | humanize }} {{ $labels.resource }} objects an hour on {{ $labels.device }}.{{ range printf "bottomk(1, rdma_owner:exhaustion:seconds{job=%q,instance=%q,device=%q,pid=%q,comm=%q,resource=~'%s(_bytes)?'})" $labels.job $labels.instance $labels.device $labels.pid $labels.comm (reReplaceAll "_bytes" "" $labels.resource) | query }} It will reach the {{ .Labels.limit }} limit in {{ .Value | humanizeDuration }}.{{ else }} No limit is known.{{ end }}
            Restart the process before the time left runs out, and report the leak to its authors.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmauntrackedleak
