# Who holds what, against which limit. The other rule files and the dashboards build on these.
# As in --ceiling, resource="mr_bytes" stands for registered bytes.
groups:
  - name: rdma-usage
    interval: 1m
    rules:
      - record: rdma_device:utilization:ratio
        expr: |
          (
            rdma_resource_current
            or label_replace(sum without (pid, comm) (rdma_process_mr_bytes), "resource", "mr_bytes", "", "")
          ) / ((
            rdma_resource_ceiling < rdma_resource_max
            or rdma_resource_max
            or rdma_resource_ceiling
            or label_replace(rdma_mr_ceiling_bytes, "resource", "mr_bytes", "", "")
          ) > 0)

      - record: rdma_process:memlock_utilization:ratio
        expr: rdma_process_pinned_bytes / (rdma_process_memlock_limit_bytes > 0)

      - record: rdma_cgroup:utilization:ratio
        expr: rdma_cgroup_resource_current / (rdma_cgroup_resource_max > 0)

      # A series for every owner, so that a join drops none. An owner keeps its labels for an hour while
      # the process collector fails. After a restart of Prometheus a series can overlap with the one that
      # it replaced, so every join on these labels goes through topk.
      #
      # Adds `workload`, a name that outlives the pid. The last line that matches gives it. A comm is cut
      # at a newline, which a dashboard's .* would not match. One that looks like another kind of name
      # gets process/ before it.
      - record: rdma_owner:info
        expr: |
          group by (job, instance, pid, comm, workload, cgroup, unit, container_id, container, pod, pod_uid, namespace, hpc_job) (
            label_replace(label_replace(label_replace(label_replace(label_replace(label_replace(label_replace(label_replace(label_join(label_join(
              topk by (job, instance, pid, comm) (1, timestamp(rdma_process_info))
              or on (job, instance, pid, comm) (
                topk by (job, instance, pid, comm) (1, last_over_time(rdma_process_info[1h]))
                and on (job, instance, pid, comm) rdma_process_resources
              )
              or on (job, instance, pid, comm) group by (job, instance, pid, comm) (rdma_process_resources),
              "pod_path", "/", "namespace", "pod"),
              "process", "/", "pid", "comm"),
              "workload", "[hidden]", "", ""),
              "workload", "$1", "comm", "([^\\n]+)(?s:.*)"),
              "workload", "process/$1", "process", "[1-9][0-9]*/((?:job/|pod/|container/|\\[)[^\\n]*|[^\\n]*[.]service)(?:\\n(?s:.*))?"),
              "workload", "$1", "unit", "(.+[.]service)"),
              "workload", "container/$1", "container_id", "(.{1,12}).*"),
              "workload", "pod/$1", "pod_uid", "(.+)"),
              "workload", "pod/$1", "pod_path", "(.*/.+)"),
              "workload", "job/$1", "hpc_job", "(.+)")
          )

      - record: rdma_workload:used:sum
        expr: rdma_workload_resources or label_replace(rdma_workload_mr_bytes, "resource", "mr_bytes", "", "")

      - record: rdma_workload:pinned_bytes:sum
        expr: rdma_workload_pinned_bytes

      # scripts/generate writes the rest from findings/kinds/.

      - alert: RdmaQpsInError
        expr: max without (finding, severity) (rdma_finding{finding="qps_in_error", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Queue pairs stay in the error state.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} holds {{ $value | humanize }} QPs in ERR on {{ $labels.device }}.
            Check the port and the peers. If they are well, the owner does not destroy failed QPs, and needs a restart.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaqpsinerror

      - alert: RdmaCallFailed
        expr: max without (finding, severity) (rdma_finding{finding="call_failed", severity!="info"})
        labels:
          severity: warning
        annotations:
          summary: An RDMA call has failed.
          description: >-
            {{ $labels.verb }} failed with {{ $labels.errno }} in {{ $labels.comm }} ({{ $labels.workload }}) on {{ with $labels.device }}{{ . }} on {{ end }}{{ $labels.instance }}. {{ if eq $labels.cause "other" }}The reason is not known.{{ else }}The cause is: {{ $labels.cause }}.{{ end }}
            On the host, `rdma-resource-exporter show failures` gives the arguments and, where the cause is known, the fix.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacallfailed

      - alert: RdmaDeviceNearLimit
        expr: max without (finding, severity) (rdma_finding{finding="device_near_limit", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An RDMA device is near its limit or ceiling.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} is at {{ $value | humanizePercentage }} of its {{ $labels.resource }} limit.{{ range printf "topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource=%q})" $labels.job $labels.instance $labels.device $labels.resource | query }} {{ .Labels.workload }} holds the most: {{ .Value | humanize }}.{{ end }}
            Cancel or move the largest workload, which may be a kernel module.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmadevicenearlimit

      - alert: RdmaMemlockNearLimit
        expr: max without (finding, severity) (rdma_finding{finding="memlock_near_limit", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A process is near its memlock limit.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} has pinned {{ $value | humanizePercentage }} of its memlock limit.{{ range printf "topk(1, rdma_process_mr_bytes{job=%q,instance=%q,pid=%q})" $labels.job $labels.instance $labels.pid | query }} It has registered the most on {{ .Labels.device }}: {{ .Value | humanize1024 }}B.{{ end }}
            Raise the limit where the process is started: LimitMEMLOCK=infinity for its service, slurmd or the container runtime.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmamemlocknearlimit

      - alert: RdmaProcessNearLimit
        expr: max without (finding, severity) (rdma_finding{finding="process_near_limit", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A process is near its limit on mappings or open files.
          description: >-
            {{ $labels.comm }} (pid {{ $labels.pid }}, {{ $labels.workload }}) on {{ $labels.instance }} is at {{ $value | humanizePercentage }} of its {{ $labels.limit }} limit.
            Raise vm.max_map_count or the process's limit on open files.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaprocessnearlimit

      - alert: RdmaCgroupNearLimit
        expr: max without (finding, severity) (rdma_finding{finding="cgroup_near_limit", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A cgroup is near its RDMA limit.
          description: >-
            {{ $labels.cgroup }} on {{ $labels.instance }} is at {{ $value | humanizePercentage }} of its {{ $labels.resource }} limit on {{ $labels.device }}.{{ range printf "topk(1, sum without (resource) (rdma_process_resources{job=%q,instance=%q,device=%q}) * on (job, instance, pid, comm) group_left (workload) topk by (job, instance, pid, comm) (1, rdma_owner:info{cgroup=~%q}))" $labels.job $labels.instance $labels.device (print (reReplaceAll "[[:punct:]]" "\\$0" $labels.cgroup) "(/.*)?") | query }} {{ .Labels.comm }} (pid {{ .Labels.pid }}, {{ .Labels.workload }}) holds the most objects: {{ .Value | humanize }}.{{ end }}
            Raise the cgroup's rdma.max, or restart the process that holds the most.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacgroupnearlimit
