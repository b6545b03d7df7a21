{{- if .Values.podMonitor.enabled }}
{{- $endpoint := .Values.podMonitor.endpoint | default dict }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "rdma.metadata" (list . "" .Values.podMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "rdma.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      honorLabels: true
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        # Otherwise processes outside any pod would get the labels of the exporter's pod.
        - {action: labeldrop, regex: namespace|pod|container}
        {{- range $endpoint.relabelings }}
        - {{ toJson . }}
        {{- end }}
      {{- range $key, $value := omit $endpoint "relabelings" }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
{{- end }}
