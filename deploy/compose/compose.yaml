# The exporter, Prometheus and Grafana on one RDMA host:
#
#   GRAFANA_PASSWORD=... docker compose up -d --build
#
# RDMA devices belong to the host's network namespace, so the exporter runs in it. Prometheus and
# Grafana do too, and all three listen on loopback only.
name: rdma-monitoring

services:
  exporter:
    build: ../..
    environment:
      RDMA_EXPORTER_WEB_LISTEN_ADDRESS: 127.0.0.1:10879
      RDMA_EXPORTER_STATE_DIRECTORY: /var/tmp
    network_mode: host
    # Without the host's pid namespace every owner is [unknown]; without its cgroup namespace no
    # owner has a job label.
    pid: host
    cgroup: host
    devices: [/dev/infiniband]
    # Keeps object ages when the container is replaced. A new volume takes the mode of the image's
    # directory, and the exporter's user can write to this one.
    volumes: ["state:/var/tmp"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/rdma/compose/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    network_mode: host
    volumes:
      - ./prometheus.yml:/etc/rdma/compose/prometheus.yml:ro
      - ../prometheus:/etc/rdma/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the Grafana user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/rdma/dashboards/rdma-fleet.json
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/rdma.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/rdma.yml:ro
      - ../../dashboards/grafana:/etc/rdma/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  state:
  prometheus:
  grafana:
