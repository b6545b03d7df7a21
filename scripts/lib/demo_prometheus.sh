# shellcheck shell=bash
# For scripts/run --prometheus: a real Prometheus on loopback, with the shipped rules.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# report_alerts PORT
# Prints each alert once, when it begins to fire.
report_alerts() {
  local -A reported
  local name text
  while sleep 5; do
    while IFS=$'\t' read -r name text; do
      [[ -n ${reported[$name]:-} ]] || say "Prometheus fires $name: $text"
      reported[$name]=yes
    done < <(curl -s --noproxy '*' "http://127.0.0.1:$1/api/v1/alerts" | jq -r '.data.alerts[] |
      select(.state == "firing") | [.labels.alertname, .annotations.description] | @tsv')
  done
}

# run_with_prometheus PROMETHEUS_PORT EXPORTER_PORT COMMAND...
# Runs the command, and beside it a Prometheus whose data is deleted at the end.
run_with_prometheus() {
  local port=$1 target=$2 programs
  shift 2
  install_packages demo
  programs=$(tool_directory prometheus)
  prometheus_folder=$(mktemp -d) started=()
  trap 'kill "${started[@]}" 2>/dev/null || true; wait; rm -rf "$prometheus_folder"' EXIT
  trap 'exit 130' INT TERM
  jq -n --arg rules "$repository/deploy/prometheus/*.rules.yml" --arg target "127.0.0.1:$target" '{
    rule_files: [$rules],
    scrape_configs: [{job_name: "rdma", scrape_interval: "15s", static_configs: [{targets: [$target]}]}]
  }' >"$prometheus_folder/config.yml"
  "$programs/prometheus" --config.file="$prometheus_folder/config.yml" --log.level=warn \
    --storage.tsdb.path="$prometheus_folder/data" --web.listen-address="127.0.0.1:$port" &
  started+=("$!")
  sleep 1
  kill -0 "$!" 2>/dev/null || die "Prometheus did not start; choose another port with --prometheus=PORT"
  say "Prometheus answers at http://127.0.0.1:$port/api/v1/alerts. Its alerts are printed here."
  report_alerts "$port" &
  started+=("$!")
  "$@" &
  started+=("$!")
  wait "$!"
}
