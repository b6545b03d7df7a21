# Ports and devices. A port is shared, so its counters are never charged to one workload.
#
# The exporter's history ends with a reboot, which is just when a port or an adapter may be lost. The
# recording rules remember for a day what was there before that history began, and a port that
# is still down for longer, unless it has been switched off.
groups:
  - name: rdma-ports
    interval: 1m
    rules:
      # Virtual functions and subfunctions come, go and change state with their pods. One that goes during
      # a scrape is last seen without its parent.
      - record: rdma_device:virtual_function
        expr: group by (job, instance, device) (last_over_time(rdma_device_info{parent!=""}[10m]))

      - record: rdma_port:last_active:timestamp_seconds
        expr: |
          timestamp(rdma_port_state_id) and rdma_port_state_id >= 4
          unless rdma_port_representor
          unless on (job, instance, device) rdma_device:virtual_function
          or last_over_time(rdma_port:last_active:timestamp_seconds[30m]) > time() - (24 * 3600)
          or last_over_time(rdma_port:last_active:timestamp_seconds[30m]) and rdma_port_state_id unless rdma_port_switched_off

      - record: rdma_port:down_since_restart
        expr: |
          rdma_port:last_active:timestamp_seconds
            < on (job, instance) group_left () rdma_finding_history_start_time_seconds{finding="port_down"}
          and rdma_port_state_id < 4
          unless on (job, instance, device) rdma_device:virtual_function

      - record: rdma_device:last_seen:timestamp_seconds
        expr: |
          timestamp(rdma_device_info{parent="", netns=""})
          unless on (job, instance, device) rdma_device:virtual_function
          or last_over_time(rdma_device:last_seen:timestamp_seconds[30m]) > time() - (24 * 3600)

      - record: rdma_device:seen_before_restart
        expr: |
          rdma_device:last_seen:timestamp_seconds
            < on (job, instance) group_left () rdma_finding_history_start_time_seconds{finding="device_missing"}
          and on (job, instance) rdma_collector_success{collector="devices"} == 1

      # Names shift when an adapter is lost, so a device with a PCI address is followed by that and its
      # GUID. It is still there if it has kept two of name, address and GUID, or has become part of a bond
      # on its card. Any other device is there if its name or its GUID is.
      - record: rdma_device:missing_since_restart
        expr: |
          group without (node_type, protocol, node_guid, firmware, driver, board_id, pci_id, pci_address, card) (
            label_replace(rdma_device:seen_before_restart{pci_address!=""}, "card", "$1", "pci_address", "(.*)[.].")
            unless on (job, instance, node_guid, pci_address) rdma_device_info{node_guid!=""}
            unless on (job, instance, device, node_guid) rdma_device_info{node_guid!=""}
            unless on (job, instance, device, pci_address) rdma_device_info
            unless on (job, instance, pci_address) rdma_pci_function_info{state=~"pod|guest"}
            unless on (job, instance, device) (
              rdma_collector_success{collector="info"} unless on (job, instance, device) rdma_device_info{pci_address!=""})
            unless on (job, instance, card) label_replace(
              rdma_device_info{device=~".*bond.*"} or rdma_device_info and on (job, instance, device) rdma_port_bonded_links,
              "card", "$1", "pci_address", "(.*)[.].")
            or (
              rdma_device:seen_before_restart{pci_address=""}
              unless on (job, instance, node_guid) rdma_device_info{node_guid!=""}
              unless on (job, instance, device) rdma_collector_success{collector="info"}
            )
          )

      # A peer's series begins with its first failure.
      - record: rdma_peer:failing:count
        expr: |
          count by (peer) (group by (peer, instance) (
            increase(rdma_connection_failures_total{peer!="[other]", reason!="rejected"}[10m]) > 0
            or (rdma_connection_failures_total{peer!="[other]", reason!="rejected"} unless rdma_connection_failures_total offset 10m)
            or changes(rdma_connection_failures_total{peer!="[other]", reason="rejected"}[10m]) >= 4
          ))

      # The same, with the host that has the address, or had it in the last hour.
      - record: rdma_peer:failing_hosts:count
        expr: |
          rdma_peer:failing:count * on (peer) group_left (peer_instance) topk by (peer) (1,
            label_replace(label_replace(
              group by (instance, address) (last_over_time(rdma_port_gid_info{roce_version="2"}[1h])),
              "peer", "$1", "address", "(.*)"), "peer_instance", "$1", "instance", "(.*)"))
          or on (peer) rdma_peer:failing:count

      # scripts/generate writes the rest from findings/kinds/.

      - alert: RdmaGidMoved
        expr: max without (finding, severity) (rdma_finding{finding="gid_moved", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A RoCE port's GID has moved to another index.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} now has its GID at index {{ $value }}.
            Let jobs choose the index themselves, or stop them and add the address again.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmagidmoved

      - alert: RdmaPortWithoutAddress
        expr: max without (finding, severity) (rdma_finding{finding="port_without_address", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An active RoCE port has no address.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is active, but lacks its routable GID.
            Give its network device its address again.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportwithoutaddress

      - alert: RdmaPortMtuLow
        expr: max without (finding, severity) (rdma_finding{finding="port_mtu_low", severity!="info"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A RoCE port's MTU has fallen, or is lower than its siblings'.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has an MTU of only {{ $value }}.
            Give its network device the MTU of the fabric.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportmtulow

      - alert: RdmaIpoibDown
        expr: max without (finding, severity) (rdma_finding{finding="ipoib_down", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: IPoIB is down on an active port.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is active, but its IPoIB interface is down.
            Bring the interface up, and check that the subnet manager admits it to its partition.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaipoibdown

      - alert: RdmaRetriesExceeded
        expr: max without (finding, severity) (rdma_finding{finding="retries_exceeded", severity!="info"})
        labels:
          severity: warning
        annotations:
          summary: A QP has run out of retries.
          description: >-
            {{ with $labels.port }}Port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }} has had QPs that ran out of retries: {{ $value }}.{{ with $labels.workload }} {{ . }} had QPs on it.{{ end }}
            See whether the peer was alive, and then check the path to it and both MTUs.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaretriesexceeded

      - alert: RdmaCompletionErrors
        expr: max without (finding, severity) (rdma_finding{finding="completion_errors", severity!="info"})
        labels:
          severity: warning
        annotations:
          summary: A work request has failed.
          description: >-
            {{ with $labels.port }}Port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }} has had completions in error: {{ $value }}.{{ with $labels.workload }} {{ . }} had QPs on it.{{ end }}
            Read the job's own log. A buffer that was deregistered while in use is the usual cause.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacompletionerrors

      - alert: RdmaAdapterNotAnswering
        expr: max without (finding, severity) (rdma_finding{finding="adapter_not_answering", severity!="info"})
        labels:
          severity: critical
        annotations:
          summary: An adapter has stopped answering its driver.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has left commands unanswered: {{ $value }}.
            Drain the node, and stop and start the instance.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaadapternotanswering

      - alert: RdmaFirmwareUnhealthy
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="firmware_unhealthy", severity!="info"}[3m]))
        labels:
          severity: critical
        annotations:
          summary: An adapter's firmware has reported a fault.
          description: >-
            The firmware of {{ $labels.device }} on {{ $labels.instance }} has reported a fault.
            Drain the node, keep the reporter's dump for the vendor, and reset the adapter.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmafirmwareunhealthy

      - alert: RdmaPortSlowerThanFleet
        expr: (((rdma_port_rate_bytes_per_second unless rdma_port_bonded_links) and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""}) < on (job, driver, board_id, pci_id, link_layer) group_left () 0.9 * quantile by (job, driver, board_id, pci_id, link_layer) (0.34, ((rdma_port_rate_bytes_per_second unless rdma_port_bonded_links) and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""}) and on (job, driver, board_id, pci_id, link_layer) count by (job, driver, board_id, pci_id, link_layer) (group by (job, driver, board_id, pci_id, link_layer, instance) (((rdma_port_rate_bytes_per_second unless rdma_port_bonded_links) and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""})) >= 3
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port is slower than its like on other hosts.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} runs at {{ $value | humanize }}B/s, which is less than most ports of the model {{ or $labels.board_id $labels.pci_id $labels.driver }}.
            Look for a lost lane, a wrong cable or a wrong switch setting.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportslowerthanfleet

      - alert: RdmaMtuLowerThanFleet
        expr: ((clamp_max(rdma_port_netdev_mtu_bytes, 4192) and on (job, instance, device, port) rdma_port_gid_info and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""}) < on (job, driver, board_id, pci_id, link_layer) group_left () 0.9 * quantile by (job, driver, board_id, pci_id, link_layer) (0.34, (clamp_max(rdma_port_netdev_mtu_bytes, 4192) and on (job, instance, device, port) rdma_port_gid_info and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""}) and on (job, driver, board_id, pci_id, link_layer) count by (job, driver, board_id, pci_id, link_layer) (group by (job, driver, board_id, pci_id, link_layer, instance) ((clamp_max(rdma_port_netdev_mtu_bytes, 4192) and on (job, instance, device, port) rdma_port_gid_info and rdma_port_state_id >= 4) * on (job, instance, device, port) group_left (link_layer) rdma_port_info * on (job, instance, device) group_left (driver, board_id, pci_id) rdma_device_info{parent="", driver!=""})) >= 3
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A RoCE port has a lower MTU than its like on other hosts.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has an MTU of {{ $value }}, which is less than most ports of the model {{ or $labels.board_id $labels.pci_id $labels.driver }}.
            Give its network device the MTU of the fabric.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmamtulowerthanfleet

      - alert: RdmaFirmwareUnlikeFleet
        expr: count by (job, instance, driver, board_id, pci_id, firmware) (rdma_device_info{parent="", driver!=""}) and on (job, driver, board_id, pci_id, firmware) ((count by (job, driver, board_id, pci_id, firmware) (rdma_device_info{parent="", driver!=""})) < on (job, driver, board_id, pci_id) group_left () (max by (job, driver, board_id, pci_id) (count by (job, driver, board_id, pci_id, firmware) (rdma_device_info{parent="", driver!=""})) >= 0.75 * sum by (job, driver, board_id, pci_id) (count by (job, driver, board_id, pci_id, firmware) (rdma_device_info{parent="", driver!=""})))) and on (job, driver, board_id, pci_id) count by (job, driver, board_id, pci_id) (count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""})) >= 3
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Adapters run other firmware than their like on other hosts.
          description: >-
            {{ $labels.instance }} runs the firmware {{ $labels.firmware }} on adapters of the model {{ or $labels.board_id $labels.pci_id $labels.driver }}, unlike most hosts.
            Bring them to the fleet's version. During a roll-out, silence the alert.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmafirmwareunlikefleet

      - alert: RdmaFewerAdaptersThanFleet
        expr: (count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""})) < on (job, driver, board_id, pci_id) group_left () floor(0.5 + quantile by (job, driver, board_id, pci_id) (0.34, count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""}))) and (count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""})) > on (job, driver, board_id, pci_id) group_left () quantile by (job, driver, board_id, pci_id) (0.5, count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""})) / 2 and on (job, driver, board_id, pci_id) count by (job, driver, board_id, pci_id) (count by (job, instance, driver, board_id, pci_id) (rdma_device_info{parent="", driver!=""})) >= 3 unless on (job, instance) rdma_pci_function_info{state=~"pod|guest"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A host has fewer adapters than its like.
          description: >-
            {{ $labels.instance }} has {{ $value }} adapters of the model {{ or $labels.board_id $labels.pci_id $labels.driver }}, which is fewer than most hosts.
            Look for an adapter that has fallen off the PCI bus.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmafeweradaptersthanfleet

      - alert: RdmaCommonPeerFailing
        expr: rdma_peer:failing_hosts:count >= 2
        labels:
          severity: warning
        annotations:
          summary: Several hosts' connections fail toward one address.
          description: >-
            Connections of {{ $value }} hosts have failed toward {{ $labels.peer }}{{ with $labels.peer_instance }}, which is {{ . }}{{ end }}.
            Look at that host, its port and its switch first.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacommonpeerfailing

      - alert: RdmaDeviceMissing
        expr: max without (finding, severity) (rdma_finding{finding="device_missing", severity!="info"}) or rdma_device:missing_since_restart
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An RDMA device has disappeared.
          description: >-
            {{ $labels.instance }} no longer has {{ $labels.device }}.
            Look for a firmware or PCIe fault. After a planned removal, silence the alert for a day; --device.exclude ends the finding.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmadevicemissing

      - alert: RdmaAdapterWithoutDevice
        expr: max without (finding, severity) (rdma_finding{finding="adapter_without_device", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An adapter on the PCI bus has no RDMA device.
          description: >-
            The adapter at {{ $labels.pci_address }} on {{ $labels.instance }} has no RDMA device.
            Read what the driver has logged, and reset the adapter or the host.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaadapterwithoutdevice

      - alert: RdmaPcieLinkDegraded
        expr: max without (finding, severity) (rdma_finding{finding="pcie_link_degraded", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An adapter's PCIe link is narrower or slower than it can be.
          description: >-
            The PCIe path of {{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of the bandwidth that its ends allow.
            Reseat the adapter, and check the riser and the BIOS's settings.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmapcielinkdegraded

      - alert: RdmaPcieErrors
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="pcie_errors", severity!="info"}[3m]))
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: An adapter reports PCIe errors.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has reported {{ $value | humanize }} PCIe errors in 30 minutes.
            Drain the node and reseat the adapter.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmapcieerrors

      - alert: RdmaPortLinkErrors
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="port_link_errors", severity!="info"}[3m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA link keeps corrupting data.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a minute on {{ with $labels.port }}port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }}.
            Suspect the cable or transceiver, and read the switch's end too.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportlinkerrors

      - alert: RdmaPortTransportErrors
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="port_transport_errors", severity!="info"}[3m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port keeps losing or resending packets.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a second on {{ with $labels.port }}port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }}.
            For out_of_buffer and RNR counters, have the receiver post more buffers. For the others, look for loss in the fabric.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaporttransporterrors

      - alert: RdmaPortPaused
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="port_paused", severity!="info"}[3m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Flow control keeps pausing an RDMA port.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a second on {{ with $labels.port }}port {{ . }} of {{ end }}{{ $labels.device }} on {{ $labels.instance }}.
            For a tx_ counter this host cannot keep up, so check its PCIe link. For rx_, look for congestion in the fabric.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportpaused

      - alert: RdmaCreationsRefused
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="creations_refused", severity!="info"}[3m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An RDMA device keeps refusing to create objects.
          description: >-
            {{ $labels.counter }} rises by {{ $value | humanize }} a minute on {{ $labels.device }} on {{ $labels.instance }}.
            A limit of the firmware is the usual cause, so see who holds the most.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmacreationsrefused

      - alert: RdmaPortCountersSaturated
        expr: max without (finding, severity) (rdma_finding{finding="port_counters_saturated", severity!="info"})
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Error counters of an RDMA port are full, and hide further errors.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has error counters that have stopped at their highest value: {{ $value }}.
            Note the values, reset them with perfquery -R, and watch whether they rise again.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportcounterssaturated

      - alert: RdmaPortSlow
        expr: max without (finding, severity) (rdma_finding{finding="port_slow", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port has a lower rate than its siblings.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} runs at {{ $value | humanizePercentage }} of the rate of the host's fastest such port.
            Look for a lost lane or link, or a wrong switch setting. If the cabling is meant so, use --finding.disable port_slow.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportslow

      - alert: RdmaBondDegraded
        expr: max without (finding, severity) (rdma_finding{finding="bond_degraded", severity!="info"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A bonded RDMA port has lost a link.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has links that are down: {{ $value }}.
            Check that link's cable and switch port.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmabonddegraded

      - alert: RdmaPortDown
        expr: max without (finding, severity) (rdma_finding{finding="port_down", severity!="info"}) or rdma_port:down_since_restart
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: An RDMA port that was active is down.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} is no longer active.{{ range printf "topk(1, rdma_workload:used:sum{job=%q,instance=%q,device=%q,resource='qp'})" $labels.job $labels.instance $labels.device | query }} {{ .Labels.workload }} has the most QPs on the device.{{ end }}
            For DOWN, check the cable, the switch and the network device. For INIT, check the subnet manager.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportdown

      - alert: RdmaPortNotConfigured
        expr: max without (finding, severity) (rdma_finding{finding="port_not_configured", severity!="info"}) unless on (job, instance, device, port) rdma_port:down_since_restart
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port has a link, but no subnet manager has configured it.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has a link, but has not become active.
            Check that a subnet manager runs on this fabric, and that it admits the host.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportnotconfigured

      - alert: RdmaPortNeverUp
        expr: max without (finding, severity) (rdma_finding{finding="port_never_up", severity!="info"}) unless on (job, instance, device, port) rdma_port:down_since_restart
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port has no link, unlike its siblings.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} has no link, unlike its siblings.
            Check the cable and the switch. If the port is not meant to be used, switch it off with ip link or ibportstate.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportneverup

      - alert: RdmaPortFlapping
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="port_flapping", severity!="info"}[3m]))
        labels:
          severity: warning
        annotations:
          summary: An RDMA port keeps going down.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} went down {{ $value }} times in 30 minutes.
            Drain the node, and reseat or replace the cable or transceiver.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportflapping

      - alert: RdmaPortUnstable
        expr: max without (finding, severity) (last_over_time(rdma_finding{finding="port_unstable", severity!="info"}[3m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: An RDMA port goes down every few hours.
          description: >-
            Port {{ $labels.port }} of {{ $labels.device }} on {{ $labels.instance }} went down {{ $value }} times in 12 hours.
            Unless the switch was being worked on, reseat or replace the cable or transceiver.
          runbook_url: http://{{ $labels.instance }}{{ if not (match ":[0-9]+$" $labels.instance) }}:10879{{ end }}/runbook#rdmaportunstable
