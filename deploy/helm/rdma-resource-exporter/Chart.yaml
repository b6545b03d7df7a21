apiVersion: v2
name: rdma-resource-exporter
description: Prometheus exporter for RDMA resources, by device, process and pod
type: application
version: 0.3.0
appVersion: 0.3.0
