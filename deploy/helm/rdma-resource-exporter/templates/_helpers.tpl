{{- define "rdma.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "rdma.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/*
The path at which the pod mounts its state directory, or nothing if it has none.
.Values.state is absent after `helm upgrade --reuse-values` from a chart that did not have it.
*/}}
{{- define "rdma.stateDirectory" -}}
{{- $directory := "/run/rdma-resource-exporter" -}}
{{- $previous := "" -}}
{{- range .Values.extraArgs -}}
{{- $argument := toString . -}}
{{- if eq $previous "--state.directory" -}}
{{- $directory = $argument -}}
{{- else if hasPrefix "--state.directory=" $argument -}}
{{- $directory = trimPrefix "--state.directory=" $argument -}}
{{- end -}}
{{- $previous = $argument -}}
{{- end -}}
{{- if and (dig "enabled" true (.Values.state | default dict)) (isAbs $directory) -}}
{{- $directory -}}
{{- end -}}
{{- end -}}

{{/* Takes the root context, a suffix for the name, and further labels. */}}
{{- define "rdma.metadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ include "rdma.name" $root }}{{ index . 1 }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "rdma.selector" $root | nindent 4 }}
    app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ $root.Release.Service }}
    {{- range $name, $value := index . 2 }}
    {{ $name }}: {{ $value | quote }}
    {{- end }}
{{- end -}}
