image:
  # Where you pushed the image built from the Dockerfile.
  repository: rdma-resource-exporter
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Listens on the node's own address, since the pod shares the node's network.
port: 10879
extraArgs: []

# Device limits (rdma_resource_max) are read through /dev/infiniband. Set one of these to open it.
verbs:
  # A shared RDMA resource of a device plugin, such as rdma/hca_shared_devices_a.
  resource: ""
  # Or a privileged container, which still runs as nobody.
  privileged: false

# Also collect from devices that were moved into pods. Runs as root, with SYS_ADMIN and SYS_PTRACE
# and without an AppArmor profile.
allNetworkNamespaces: false

# Trace failed calls and the code that leaks, with eBPF. Runs as root without an AppArmor profile. It
# keeps SYS_PTRACE and DAC_READ_SEARCH, and only a child that attaches the probes keeps SYS_ADMIN.
trace:
  enabled: false

# Pod and container names come from the names of the kubelet's log files.
podNames:
  enabled: true
  # Needed only for nested containers, or where /var/log/containers is not world-readable: the group
  # that owns /var/log/pods. That group may be able to read the logs too.
  supplementalGroups: []

# Keeps object ages when the pod is replaced, until the node reboots, in the node's directory
# /run/rdma-resource-exporter.NAMESPACE.RELEASE. An init container makes that writable; it runs as
# root with no capabilities. A --state.directory in extraArgs changes where the pod mounts it.
state:
  enabled: true

# The name of a Secret that holds web.yml (TLS and passwords) and the files that web.yml refers to.
webConfigSecret: ""

# No CPU limit: a throttled thread may hold a kernel lock that applications need.
resources:
  requests:
    cpu: 20m
    memory: 64Mi
  limits:
    memory: 512Mi

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
affinity: {}
priorityClassName: ""
podAnnotations: {}

# These two need the Prometheus operator, and the labels by which its Prometheus selects them.
podMonitor:
  enabled: false
  labels: {}
  # Further settings of the endpoint, such as scheme, tlsConfig and basicAuth.
  endpoint:
    interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  # The URL of your copy of docs/alerts.md, for the alerts' runbook links. By default they lead
  # to the exporter on the alert's node.
  runbookUrl: ""

# ConfigMaps for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
