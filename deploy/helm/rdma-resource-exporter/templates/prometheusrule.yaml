{{- if .Values.prometheusRule.enabled }}
{{- $groups := list }}
{{- range $path, $_ := .Files.Glob "files/rules/*.rules.yml" }}
{{- $text := $.Files.Get $path | replace ":10879{{" (print ":" $.Values.port "{{") }}
{{- with $.Values.prometheusRule.runbookUrl }}
{{- $text = regexReplaceAllLiteral "runbook_url: .*#" $text (print "runbook_url: " . "#") }}
{{- end }}
{{- $groups = concat $groups (fromYaml $text).groups }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "rdma.metadata" (list . "" .Values.prometheusRule.labels) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
