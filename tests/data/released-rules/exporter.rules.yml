# Whether the exporter's silence can be trusted.
groups:
  - name: rdma-exporter
    interval: 1m
    rules:
      # When this run of the exporter last named a process.
      - record: rdma_host:owner_seen:timestamp_seconds
        expr: |
          max without (device, pid, comm, resource) (timestamp(rdma_process_resources{pid!="0", comm!=""}))
          or last_over_time(rdma_host:owner_seen:timestamp_seconds[1d]) > process_start_time_seconds

      # hidepid leaves pids without names. A foreign pid namespace leaves no pids at all, which
      # differs from a few orphans in that this run of the exporter has never named a process.
      - record: rdma_host:blind_objects:sum
        expr: |
          sum without (device, pid, comm, resource) (rdma_process_resources{pid!="0", comm=""})
          or (
            sum without (device, pid, comm, resource) (rdma_process_resources{comm="[unknown]"}) > 0
            unless rdma_host:owner_seen:timestamp_seconds
          )

      - alert: RdmaExporterDown
        expr: |
          up{job=~".*rdma.*"} == 0
          or (up == 0 and on (job, instance) last_over_time(rdma_exporter_info[1d]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter cannot be scraped.
          description: Prometheus cannot scrape {{ $labels.instance }}, so no other RDMA alert covers it.
          runbook_url: docs/alerts.md#rdmaexporterdown

      - alert: RdmaExporterBlind
        expr: rdma_host:blind_objects:sum > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter cannot see who owns objects.
          description: The exporter on {{ $labels.instance }} cannot name the owners of {{ $value | humanize }} objects.
          runbook_url: docs/alerts.md#rdmaexporterblind

      - alert: RdmaOrphanedObjects
        expr: |
          sum without (pid, comm, resource) (rdma_process_resources{comm="[unknown]"}) > 0
          unless on (job, instance) rdma_host:blind_objects:sum
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: RDMA objects stay without an owner.
          description: '{{ $value | humanize }} objects on {{ $labels.device }} on {{ $labels.instance }} have no known owner.'
          runbook_url: docs/alerts.md#rdmaorphanedobjects

      # The average also catches a collector that fails on most scrapes but not on all.
      - alert: RdmaCollectorFailing
        expr: 1 - avg_over_time(rdma_collector_success[10m]) > 0.5 and rdma_collector_success
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A collector of the RDMA exporter fails.
          description: >-
            The {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on
            {{ $labels.instance }} fails in {{ $value | humanizePercentage }} of scrapes.
          runbook_url: docs/alerts.md#rdmacollectorfailing

      - alert: RdmaCollectorTruncated
        expr: increase(rdma_collector_errors_total{reason="limit"}[15m]) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter keeps passing one of its own limits.
          description: >-
            The {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on
            {{ $labels.instance }} passed a limit {{ $value | printf "%.0f" }} times in 15 minutes.
          runbook_url: docs/alerts.md#rdmacollectortruncated

      # An expensive collector rests for nine times its cost, so its values reach eleven times that
      # age before the next run ends.
      - alert: RdmaCollectorStale
        expr: |
          rdma_collector_age_seconds > (5 * 60)
          unless rdma_collector_age_seconds < 12 * rdma_collector_duration_seconds
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter serves old values.
          description: >-
            The values of the {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on
            {{ $labels.instance }} are {{ $value | humanizeDuration }} old.
          runbook_url: docs/alerts.md#rdmacollectorstale
