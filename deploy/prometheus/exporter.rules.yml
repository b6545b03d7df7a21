# Whether the exporter's silence can be trusted.
groups:
  - name: rdma-exporter
    interval: 1m
    rules:
      # scripts/generate writes the rest from findings/kinds/.

      - alert: RdmaExporterDown
        expr: up{job=~".*rdma.*"} == 0 or (up == 0 and on (job, instance) last_over_time(rdma_exporter_info[1d]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter cannot be scraped.
          description: >-
            Prometheus cannot scrape {{ $labels.instance }}, so no other RDMA alert covers it.
            Read the exporter's log on that host.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaexporterdown

      - alert: RdmaCollectorFailing
        expr: max without (finding, severity) (rdma_finding{finding="collector_failing", severity!="info"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A collector of the RDMA exporter fails.
          description: >-
            The {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on {{ $labels.instance }} fails in {{ $value | humanizePercentage }} of scrapes.
            The exporter's log and its page name the cause.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacollectorfailing

      - alert: RdmaCollectorTruncated
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="collector_truncated", severity!="info"}[3m]))
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter keeps passing one of its own limits.
          description: >-
            The {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on {{ $labels.instance }} passed a limit {{ $value }} times in 15 minutes.
            Raise that limit, unless the counts are themselves the fault.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacollectortruncated

      - alert: RdmaCollectorStale
        expr: max without (finding, severity) (rdma_finding{finding="collector_stale", severity!="info"})
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter serves old values.
          description: >-
            The values of the {{ $labels.collector }} collector {{ with $labels.device }}of {{ . }} {{ end }}on {{ $labels.instance }} are {{ $value | humanizeDuration }} old.
            Look for a table that has grown suddenly, or an adapter that has become slow.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacollectorstale

      - alert: RdmaExporterBlind
        expr: max without (finding, severity) (rdma_finding{finding="exporter_blind", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The RDMA exporter cannot see who owns objects.
          description: >-
            The exporter on {{ $labels.instance }} cannot name the owners of {{ $value | humanize }} objects.
            Give the exporter the host's pid namespace, and a /proc without hidepid.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaexporterblind

      - alert: RdmaOrphanedObjects
        expr: max without (finding, severity) (rdma_finding{finding="orphaned_objects", severity!="info"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: RDMA objects stay without an owner.
          description: >-
            {{ $value | humanize }} objects on {{ $labels.device }} on {{ $labels.instance }} have no known owner.
            Find who still has the device open, with fuser -v /dev/infiniband/* as root, and end it or drain the node.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaorphanedobjects
