// What shows only across hosts, and so only in Prometheus.

#include "findings/subjects.hpp"

namespace rdma {
namespace {

constexpr std::string_view kPhysical = R"(rdma_device_info{parent="", driver!=""})";

// The series that are well below what two thirds of their group have, in groups of three hosts or
// more.
std::string below_the_rest(const std::string& series, std::string_view group) {
  return fmt::format(
      "({0}) < on ({1}) group_left () 0.9 * quantile by ({1}) (0.34, {0}) and on ({1}) count by "
      "({1}) (group by ({1}, instance) ({0})) >= 3",
      series, group);
}

std::string ports_below_the_rest(std::string_view figure) {
  return below_the_rest(fmt::format("({} and rdma_port_state_id >= 4) * on (job, instance, device, "
                                    "port) group_left (link_layer) rdma_port_info * on (job, "
                                    "instance, device) group_left (driver, board_id, pci_id) {}",
                                    figure, kPhysical),
                        "job, driver, board_id, pci_id, link_layer");
}

}  // namespace

FindingKinds kinds_of_fleet() {
  const std::string adapters =
      fmt::format("count by (job, instance, driver, board_id, pci_id) ({})", kPhysical);
  const std::string versions =
      fmt::format("count by (job, driver, board_id, pci_id, firmware) ({})", kPhysical);
  const std::string model = "job, driver, board_id, pci_id";
  return {
      {.name = "port_slower_than_fleet",
       .severity = Severity::warning,
       .meaning = "An active port has a lower rate than two thirds of the ports of its model and "
                  "link layer, on three hosts or more.",
       .fix = "Look for a lost lane, a wrong cable or a wrong switch setting.",
       .commands = "grep . /sys/class/infiniband/*/ports/*/rate",
       .alert = {"ports", "30m", "An RDMA port is slower than its like on other hosts.",
                 joined(kPortOnHost,
                        " runs at {{ $value | humanize }}B/s, which is less than most ports of the "
                        "model {{ or $labels.board_id $labels.pci_id $labels.driver }}."),
                 ports_below_the_rest(
                     "(rdma_port_rate_bytes_per_second unless rdma_port_bonded_links)")}},
      {.name = "mtu_lower_than_fleet",
       .severity = Severity::warning,
       .meaning =
           "A RoCE port with an address has a lower MTU than two thirds of the ports of its model, "
           "on three hosts or more. All MTUs that allow packets of 4,096 bytes count as equal.",
       .fix = "Give its network device the MTU of the fabric.",
       .commands = "grep . /sys/class/infiniband/*/device/net/*/mtu",
       .alert = {"ports", "30m", "A RoCE port has a lower MTU than its like on other hosts.",
                 joined(kPortOnHost,
                        " has an MTU of {{ $value }}, which is less than most ports of the model "
                        "{{ or $labels.board_id $labels.pci_id $labels.driver }}."),
                 ports_below_the_rest("clamp_max(rdma_port_netdev_mtu_bytes, 4192) and on (job, "
                                      "instance, device, port) rdma_port_gid_info")}},
      {.name = "firmware_unlike_fleet",
       .severity = Severity::warning,
       .meaning = "Three quarters of the adapters of one model run one version of the firmware, "
                  "and these run another.",
       .fix = "Bring them to the fleet's version. During a roll-out, silence the alert.",
       .commands = "grep . /sys/class/infiniband/*/fw_ver",
       .alert =
           {"ports", "30m", "Adapters run other firmware than their like on other hosts.",
            "{{ $labels.instance }} runs the firmware {{ $labels.firmware }} on adapters of "
            "the model {{ or $labels.board_id $labels.pci_id $labels.driver }}, unlike most hosts.",
            fmt::format(
                "count by (job, instance, driver, board_id, pci_id, firmware) ({0}) and on ({1}, "
                "firmware) (({2}) < on ({1}) group_left () (max by ({1}) ({2}) >= 0.75 * sum "
                "by ({1}) ({2}))) and on ({1}) count by ({1}) ({3}) >= 3",
                kPhysical, model, versions, adapters)}},
      {.name = "fewer_adapters_than_fleet",
       .severity = Severity::warning,
       .meaning = "A host has fewer adapters of one model than two thirds of the hosts with that "
                  "model. A host with half as many or fewer is taken to be of another design, and "
                  "one that has handed an adapter over is exempt.",
       .fix = "Look for an adapter that has fallen off the PCI bus.",
       .commands = "lspci | grep -iE 'infiniband|ethernet'",
       .alert =
           {"ports", "30m", "A host has fewer adapters than its like.",
            "{{ $labels.instance }} has {{ $value }} adapters of the model {{ or "
            "$labels.board_id $labels.pci_id $labels.driver }}, which is fewer than most hosts.",
            fmt::format("({0}) < on ({1}) group_left () floor(0.5 + quantile by ({1}) (0.34, {0})) "
                        "and ({0}) > on ({1}) group_left () quantile by ({1}) (0.5, {0}) / 2 and "
                        "on ({1}) count by ({1}) ({0}) >= 3 "
                        R"(unless on (job, instance) rdma_pci_function_info{{state=~"pod|guest"}})",
                        adapters, model)}},
      {.name = "common_peer_failing",
       .severity = Severity::warning,
       .meaning =
           "In ten minutes, connections of two hosts or more have failed toward one address. "
           "`peer_instance` is the host that has that address on a RoCE port. Rejections count "
           "only if they go on, since a client may be earlier than its server.",
       .fix = "Look at that host, its port and its switch first.",
       .commands =
           "rdma-resource-exporter explain --since 30m   # on that host, and on one of the others",
       .alert = {"ports", "", "Several hosts' connections fail toward one address.",
                 "Connections of {{ $value }} hosts have failed toward {{ $labels.peer }}{{ with "
                 "$labels.peer_instance }}, which is {{ . }}{{ end }}.",
                 "rdma_peer:failing_hosts:count >= 2"}},
  };
}

}  // namespace rdma
