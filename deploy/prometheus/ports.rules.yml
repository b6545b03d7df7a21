# Ports and devices. A port is shared, so its counters are never charged to one workload.
groups:
  - name: rdma-ports
    interval: 1m
    rules:
      - record: rdma_port:active
        expr: rdma_port_state_id >= bool 4

      # Virtual functions come, go and change state with their pods. One that goes during a scrape is
      # last seen without its parent. A name that stays without one has passed to another device.
      - record: rdma_device:virtual_function
        expr: |
          group by (job, instance, device) (
            rdma_device_info{parent!=""}
            or last_over_time(rdma_device_info{parent!=""}[1d])
              unless on (job, instance, device) count_over_time(rdma_device_info{parent=""}[1d]) > 10
          )

      # The counters see a fall that is over before the next scrape. VictoriaMetrics's increase() would
      # count a new series from zero, and take the falls before the first scrape for recent ones.
      - record: rdma_port:link_downs:increase30m
        expr: |
          max without (counter, netdev) (
            resets(rdma_port:active[30m])
            or last_over_time(rdma_port_stat_total{counter="link_downed"}[30m])
              - min_over_time(rdma_port_stat_total{counter="link_downed"}[30m])
            or last_over_time(rdma_netdev_stat_total{counter=~"link_down_events.*"}[30m])
              - min_over_time(rdma_netdev_stat_total{counter=~"link_down_events.*"}[30m])
          )

      # Siblings are a host's active ports on the same model of adapter and the same link layer.
      - record: rdma_port:rate_of_siblings:ratio
        expr: |
          (rdma_port_rate_bytes_per_second and rdma_port:active == 1)
          * on (job, instance, device, port) group_left (link_layer)
            topk by (job, instance, device, port) (1, rdma_port_info)
          * on (job, instance, device) group_left (driver, board_id)
            topk by (job, instance, device) (1, rdma_device_info)
          / on (job, instance, link_layer, driver, board_id) group_left ()
          max by (job, instance, link_layer, driver, board_id) (
            (rdma_port_rate_bytes_per_second > 0 and rdma_port:active == 1)
            * on (job, instance, device, port) group_left (link_layer)
              topk by (job, instance, device, port) (1, rdma_port_info)
            * on (job, instance, device) group_left (driver, board_id)
              topk by (job, instance, device) (1, rdma_device_info)
          )

      - record: rdma_port:link_errors:rate5m
        expr: |
          rate(rdma_port_stat_total{counter=~"symbol_error|port_rcv_errors|link_error_recovery|local_link_integrity_errors|excessive_buffer_overrun_errors"}[5m])
          or rate(rdma_netdev_stat_total{counter=~"rx_(crc_errors|symbol_err)_phy|rx_fec_uncorrectable_blocks"}[5m])

      # By line: mlx5, bnxt_re, EFA, irdma and cxgb4, Soft-RoCE.
      - record: rdma_port:transport_errors:rate5m
        expr: |
          rate(rdma_hw_stat_total{counter=~"out_of_buffer|out_of_sequence|packet_seq_err|local_ack_timeout_err|rnr_nak_retry_err|roce_adp_retrans"}[5m])
          or rate(rdma_hw_stat_total{counter=~"to_retransmits|seq_err_naks_rcvd|max_retry_exceeded|rnr_naks_rcvd"}[5m])
          or rate(rdma_hw_stat_total{counter=~"rx_drops|retrans_pkts|retrans_timeout_events"}[5m])
          or rate(rdma_hw_stat_total{counter=~".*RetransSegs"}[5m])
          or rate(rdma_hw_stat_total{counter=~"out_of_seq_request|rcvd_seq_err|rcvd_rnr_err|retry_exceeded_err"}[5m])

      # Frames only: the counters of durations and transitions have other units.
      - record: rdma_port:pauses:rate5m
        expr: rate(rdma_netdev_stat_total{counter=~"[rt]x_(prio[0-7]_pause|pause_ctrl_phy|pause_frames|pfc_ena_frames_pri[0-7])|.*xoff.*"}[5m])

      - alert: RdmaPortDown
        expr: |
          rdma_port:active == 0 and max_over_time(rdma_port:active[1d]) == 1
          unless on (job, instance, device) rdma_device:virtual_function
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: An RDMA port that was active is down.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is no longer active.
            {{- range printf "topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource='qp'})" $labels.job $labels.instance $labels.device | query }}
            {{ .Labels.workload }} has the most QPs on the device.
            {{- end }}
          runbook_url: docs/alerts.md#rdmaportdown

      - alert: RdmaPortFlapping
        expr: rdma_port:link_downs:increase30m >= 3 unless on (job, instance, device) rdma_device:virtual_function
        labels:
          severity: warning
        annotations:
          summary: An RDMA port keeps going down.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} went down
            {{ $value }} times in 30 minutes.
          runbook_url: docs/alerts.md#rdmaportflapping

      - alert: RdmaPortSlow
        expr: rdma_port:rate_of_siblings:ratio < 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port has a lower rate than its siblings.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} runs at
            {{ $value | humanizePercentage }} of the rate of the host's fastest such port.
          runbook_url: docs/alerts.md#rdmaportslow

      - alert: RdmaPortLinkErrors
        expr: rdma_port:link_errors:rate5m * 60 > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA link keeps corrupting data.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a minute on port {{ $labels.port }} of
            {{ $labels.device }} on {{ $labels.instance }}.
          runbook_url: docs/alerts.md#rdmaportlinkerrors

      - alert: RdmaPortTransportErrors
        expr: rdma_port:transport_errors:rate5m > 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port keeps losing or resending packets.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a second on
            {{ with $labels.port }}port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }}.
          runbook_url: docs/alerts.md#rdmaporttransporterrors

      - alert: RdmaPortPaused
        expr: rdma_port:pauses:rate5m > 1000
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Flow control keeps pausing an RDMA port.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a second on port {{ $labels.port }} of
            {{ $labels.device }} on {{ $labels.instance }}.
          runbook_url: docs/alerts.md#rdmaportpaused

      # A device that is there has some collector's status, even when its identity cannot be read.
      - alert: RdmaDeviceMissing
        expr: |
          group without (node_type, protocol, node_guid, firmware, driver, board_id, pci_address) (
            last_over_time(rdma_device_info{parent="", netns=""}[1d])
          )
          unless on (job, instance, device) rdma_device:virtual_function
          unless on (job, instance, device) rdma_collector_success
          and on (job, instance) rdma_collector_success{collector="devices"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An RDMA device has disappeared.
          description: '{{ $labels.instance }} no longer has {{ $labels.device }}.'
          runbook_url: docs/alerts.md#rdmadevicemissing
