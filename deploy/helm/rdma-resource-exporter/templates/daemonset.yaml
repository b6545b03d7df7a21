{{- $enters := .Values.allNetworkNamespaces }}
{{- $traces := dig "enabled" false (.Values.trace | default dict) }}
{{- $isRoot := or $enters $traces }}
{{- $annotations := .Values.podAnnotations | default dict | deepCopy }}
{{- $hasAppArmorField := semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
{{- if and $isRoot (not $hasAppArmorField) }}
{{- $annotations = merge $annotations (dict "container.apparmor.security.beta.kubernetes.io/exporter" "unconfined") }}
{{- end }}
{{- $mounts := dict "sys" "/sys" }}
{{- if .Values.podNames.enabled }}
{{- $mounts = merge $mounts (dict "pods" "/var/log/pods" "containers" "/var/log/containers") }}
{{- end }}
{{- $resources := .Values.resources | default dict | deepCopy }}
{{- with .Values.verbs.resource }}
{{- $resources = merge $resources (dict "limits" (dict . 1)) }}
{{- end }}
{{- $image := printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- $stateDirectory := include "rdma.stateDirectory" . }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "rdma.metadata" (list . "" dict) }}
spec:
  selector:
    matchLabels: {{- include "rdma.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels: {{- include "rdma.selector" . | nindent 8 }}
      annotations: {{ toJson $annotations }}
    spec:
      # The kernel reports only pids visible in the caller's pid namespace, and the counters are in
      # the node's network namespace.
      hostPID: true
      hostNetwork: true
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      securityContext:
        # In Kubernetes, added capabilities take effect only for root.
        runAsNonRoot: {{ not $isRoot }}
        runAsUser: {{ ternary 0 65534 $isRoot }}
        runAsGroup: 65534
        fsGroup: 65534
        supplementalGroups: {{ toJson .Values.podNames.supplementalGroups }}
        seccompProfile:
          type: RuntimeDefault
      {{- if and $stateDirectory (not $isRoot) }}
      # The kubelet creates a hostPath as root:root, and fsGroup does not apply to it. Its owner needs
      # no capability to give it to the pod's group. If that fails, the exporter runs without state.
      initContainers:
        - name: prepare-state
          image: {{ quote $image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - sh
            - -c
            - chgrp 65534 /state && chmod 0775 /state || echo "object ages will not survive a restart" >&2
          resources: {{ toJson (.Values.resources | default dict) }}
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /state}
      {{- end }}
      containers:
        - name: exporter
          image: {{ quote $image }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --web.listen-address=:{{ .Values.port }}
            - --path.sysfs=/host/sys
            - --path.pod-logs=/host/var/log/pods
            {{- if $enters }}
            - --netns.all
            {{- end }}
            {{- if $traces }}
            - --trace
            {{- end }}
            {{- if .Values.webConfigSecret }}
            - --web.config.file=/etc/rdma-resource-exporter/web.yml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          # Variables, so that `kubectl exec` sees them too and an older image ignores the new ones.
          env:
            - {name: RDMA_EXPORTER_WEB_LISTEN_ADDRESS, value: ":{{ .Values.port }}"}
            {{- with $stateDirectory }}
            - {name: RDMA_EXPORTER_STATE_DIRECTORY, value: {{ quote . }}}
            {{- end }}
            {{- if not (or .Values.verbs.resource .Values.verbs.privileged) }}
            - {name: RDMA_EXPORTER_COLLECTOR_LIMITS_OPTIONAL, value: "true"}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          {{- range $probe, $path := dict "livenessProbe" "/-/healthy" "readinessProbe" "/-/ready" }}
          {{ $probe }}:
            timeoutSeconds: 10
            {{- if $.Values.webConfigSecret }}
            # The kubelet has no client certificate.
            tcpSocket: {port: metrics}
            {{- else }}
            httpGet: {port: metrics, path: {{ $path }}}
            {{- end }}
          {{- end }}
          resources: {{ toJson $resources }}
          securityContext:
            privileged: {{ .Values.verbs.privileged }}
            allowPrivilegeEscalation: {{ or .Values.verbs.privileged $isRoot }}
            readOnlyRootFilesystem: true
            {{- if and $isRoot $hasAppArmorField }}
            # The runtime's default profile denies access to other processes' namespaces and files.
            appArmorProfile: {type: Unconfined}
            {{- end }}
            capabilities:
              drop: [ALL]
              {{- if $traces }}
              add: [SYS_ADMIN, BPF, SYS_PTRACE, DAC_READ_SEARCH]
              {{- else if $enters }}
              add: [SYS_ADMIN, SYS_PTRACE]
              {{- end }}
          volumeMounts:
            {{- range $name, $path := $mounts }}
            - {name: {{ $name }}, mountPath: /host{{ $path }}, readOnly: true}
            {{- end }}
            {{- if .Values.webConfigSecret }}
            - {name: web-config, mountPath: /etc/rdma-resource-exporter, readOnly: true}
            {{- end }}
            {{- with $stateDirectory }}
            - {name: state, mountPath: {{ quote . }}}
            {{- end }}
      volumes:
        {{- if $stateDirectory }}
        - name: state
          hostPath:
            # An exporter that runs as root must not use a directory that others could write to.
            path: /run/rdma-resource-exporter{{ if $isRoot }}-root{{ end }}.{{ .Release.Namespace }}.{{ .Release.Name }}
            type: DirectoryOrCreate
        {{- end }}
        {{- range $name, $path := $mounts }}
        - name: {{ $name }}
          hostPath: {path: {{ $path }}}
        {{- end }}
        {{- with .Values.webConfigSecret }}
        - name: web-config
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
