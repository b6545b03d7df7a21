# Ports and devices. A port is shared, so its counters are never charged to one workload.
groups:
  - name: rdma-ports
    interval: 1m
    rules:
      - record: rdma_port:active
        expr: (rdma_port_state_id unless rdma_port_representor) >= bool 4

      # Virtual functions and subfunctions come, go and change state with their pods. One that goes during
      # a scrape is last seen without its parent. A name that stays without one has passed to another device.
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
          max without (counter, netdev, event) (
            resets(rdma_port:active[30m])
            or last_over_time(rdma_port_stat_total{counter="link_downed"}[30m])
              - min_over_time(rdma_port_stat_total{counter="link_downed"}[30m])
            or last_over_time(rdma_hw_events_total{event="link_down"}[30m])
              - min_over_time(rdma_hw_events_total{event="link_down"}[30m])
            or last_over_time(rdma_netdev_stat_total{counter=~"link_down_events.*"}[30m])
              - min_over_time(rdma_netdev_stat_total{counter=~"link_down_events.*"}[30m])
          )

      # Siblings are a host's active ports on the same model of adapter and the same link layer. A bond
      # is compared link by link. A virtual function or a plane has only a part of its parent's rate.
      - record: rdma_port:rate_of_siblings:ratio
        expr: |
          ((rdma_port_rate_bytes_per_second / rdma_port_bonded_links or rdma_port_rate_bytes_per_second) and rdma_port:active == 1)
          * on (job, instance, device, port) group_left (link_layer)
            topk by (job, instance, device, port) (1, rdma_port_info)
          * on (job, instance, device) group_left (driver, board_id)
            topk by (job, instance, device) (1, rdma_device_info{parent=""})
          / on (job, instance, link_layer, driver, board_id) group_left ()
          max by (job, instance, link_layer, driver, board_id) (
            ((rdma_port_rate_bytes_per_second / rdma_port_bonded_links or rdma_port_rate_bytes_per_second) > 0 and rdma_port:active == 1)
            * on (job, instance, device, port) group_left (link_layer)
              topk by (job, instance, device, port) (1, rdma_port_info)
            * on (job, instance, device) group_left (driver, board_id)
              topk by (job, instance, device) (1, rdma_device_info{parent=""})
          )

      # In these three rules and in the one on falls, the last line serves hosts that still run release
      # 0.1. Add no name to it: the exporter's table gives every vendor's counters as events.
      - record: rdma_port:link_errors:rate5m
        expr: |
          rate(rdma_port_stat_total{counter=~"symbol_error|port_rcv_errors|link_error_recovery|local_link_integrity_errors|excessive_buffer_overrun_errors"}[5m])
          or max without (event) (rate(rdma_hw_events_total{event="link_error"}[5m]))
          or rate(rdma_netdev_stat_total{counter=~"rx_(crc_errors|symbol_err)_phy|rx_fec_uncorrectable_blocks"}[5m])

      - record: rdma_port:transport_errors:rate5m
        expr: |
          max without (event) (rate(rdma_hw_events_total{event=~"retransmission|timeout|sequence_error|out_of_buffer|receive_drop"}[5m]))
          or rate(rdma_port_stat_total{counter=~"port_xmit_discards|port_(xmit|rcv)_constraint_errors"}[5m])
          or rate(rdma_hw_stat_total{counter=~"out_of_buffer|out_of_sequence|packet_seq_err|local_ack_timeout_err|rnr_nak_retry_err|roce_adp_retrans|to_retransmits|seq_err_naks_rcvd|max_retry_exceeded|rnr_naks_rcvd|rx_drops|retrans_pkts|retrans_timeout_events|.*RetransSegs|out_of_seq_request|rcvd_seq_err|rcvd_rnr_err|retry_exceeded_err"}[5m])

      - record: rdma_port:pauses:rate5m
        expr: |
          max without (event) (rate(rdma_hw_events_total{event="pause"}[5m]))
          or rate(rdma_netdev_stat_total{counter=~"[rt]x_(prio[0-7]_pause|pause_ctrl_phy|pause_frames|pfc_ena_frames_pri[0-7])|.*xoff.*"}[5m])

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

      # A port that is seen coming up after a reboot has not fallen.
      - alert: RdmaPortUnstable
        expr: |
          max without (counter, netdev, event) (
            resets(rdma_port:active[12h]) - on (job, instance) group_left () changes(process_start_time_seconds[12h])
            or resets(rdma_port:active[12h])
            or last_over_time(rdma_port_stat_total{counter="link_downed"}[12h])
              - min_over_time(rdma_port_stat_total{counter="link_downed"}[12h])
            or last_over_time(rdma_hw_events_total{event="link_down"}[12h])
              - min_over_time(rdma_hw_events_total{event="link_down"}[12h])
          ) >= 3
          unless max_over_time(rdma_port:link_downs:increase30m[12h]) >= 3
          unless on (job, instance, device) rdma_device:virtual_function
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port goes down every few hours.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} went down
            {{ $value }} times in 12 hours.
          runbook_url: docs/alerts.md#rdmaportunstable

      - alert: RdmaPortNotConfigured
        expr: |
          (rdma_port_state_id == 2 or rdma_port_state_id == 3) and max_over_time(rdma_port:active[1d]) == 0
          unless on (job, instance, device) rdma_device:virtual_function
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port has a link, but no subnet manager has configured it.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has a link, but has not
            become active.
          runbook_url: docs/alerts.md#rdmaportnotconfigured

      # port_xmit_wait fills up on any busy port.
      - alert: RdmaPortCountersSaturated
        expr: |
          count without (counter) (rdma_port_stat_saturated{counter=~".*(error|errors|recovery|downed|discards|dropped)"} == 1)
          and rdma_port:active == 1
          unless on (job, instance, device) rdma_device:virtual_function
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Error counters of an RDMA port are full, and hide further errors.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has error counters that
            have stopped at their highest value: {{ $value }}.
          runbook_url: docs/alerts.md#rdmaportcounterssaturated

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

      - alert: RdmaBondDegraded
        expr: rdma_port_bonded_links - rdma_port_bonded_links_up > 0 and rdma_port:active == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A bonded RDMA port has lost a link.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has links that are down:
            {{ $value }}.
          runbook_url: docs/alerts.md#rdmabonddegraded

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

      - alert: RdmaCreationsRefused
        expr: max without (event) (rate(rdma_hw_events_total{event="refused_creation"}[5m])) * 60 > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An RDMA device keeps refusing to create objects.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a minute on {{ $labels.device }} on
            {{ $labels.instance }}.
          runbook_url: docs/alerts.md#rdmacreationsrefused

      # Against the lesser of the two ends, so an adapter in an older slot is quiet.
      - record: rdma_device:pcie_bandwidth:ratio
        expr: |
          rdma_pcie_lanes / min without (end) (rdma_pcie_max_lanes)
          * rdma_pcie_transfers_per_second / min without (end) (rdma_pcie_max_transfers_per_second)

      # An idle adapter may slow its link to save power.
      - alert: RdmaPcieLinkDegraded
        expr: rdma_device:pcie_bandwidth:ratio < 1 and on (job, instance, device) rdma_port:active == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An adapter's PCIe link is narrower or slower than it can be.
          description: >-
            The PCIe link of {{ $labels.device }} on {{ $labels.instance }} has
            {{ $value | humanizePercentage }} of the bandwidth that the adapter and its slot allow.
          runbook_url: docs/alerts.md#rdmapcielinkdegraded

      - alert: RdmaPcieErrors
        expr: |
          sum without (severity) (
            last_over_time(rdma_pcie_errors_total{severity!="correctable"}[30m]) - min_over_time(rdma_pcie_errors_total[30m]) > 0
            or last_over_time(rdma_pcie_errors_total{severity="correctable"}[30m]) - min_over_time(rdma_pcie_errors_total[30m]) > 300
          )
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: An adapter reports PCIe errors.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has reported {{ $value | humanize }} PCIe errors in
            30 minutes.
          runbook_url: docs/alerts.md#rdmapcieerrors

      # Names shift when an adapter is lost, so a device with a PCI address is followed by that and its
      # GUID. It is still there if it has kept two of name, address and GUID, or has become part of a bond
      # on its card. Any other device is there if its name has some collector's status.
      - alert: RdmaDeviceMissing
        expr: |
          group without (node_type, protocol, node_guid, firmware, driver, board_id, pci_address, card) (
            label_replace(last_over_time(rdma_device_info{parent="", netns="", pci_address!=""}[1d]), "card", "$1", "pci_address", "(.*)[.].")
            unless on (job, instance, node_guid, pci_address) rdma_device_info{node_guid!=""}
            unless on (job, instance, device, node_guid) rdma_device_info{node_guid!=""}
            unless on (job, instance, device, pci_address) rdma_device_info
            unless on (job, instance, device) (rdma_collector_success unless on (job, instance, device) rdma_device_info{pci_address!=""})
            unless on (job, instance, card) label_replace(
              rdma_device_info{device=~".*bond.*"} or rdma_device_info and on (job, instance, device) rdma_port_bonded_links,
              "card", "$1", "pci_address", "(.*)[.].")
            or (
              last_over_time(rdma_device_info{parent="", netns="", pci_address=""}[1d])
              unless on (job, instance, node_guid) rdma_device_info{node_guid!=""}
              unless on (job, instance, device) rdma_collector_success
            )
          )
          unless on (job, instance, device) rdma_device:virtual_function
          and on (job, instance) rdma_collector_success{collector="devices"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An RDMA device has disappeared.
          description: '{{ $labels.instance }} no longer has {{ $labels.device }}.'
          runbook_url: docs/alerts.md#rdmadevicemissing
