#include <cerrno>

#include "findings/kind.hpp"
#include "findings/subjects.hpp"
#include "model/object_store.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

void find_no_netlink(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  const Fault* const fault = view.found_devices ? nullptr : view.fault_of(collector::kDevices, "");
  const auto error = fault != nullptr ? fault->error : view.surroundings.netlink_error;
  if (!error) return;
  BlindSpot spot{Finding::Level::problem, "RDMA netlink does not answer: ", error->message,
                 "object counts, limits and owners"};
  if (error->reason == Reason::unsupported) {
    spot.seen = "the kernel has no RDMA stack (" + spot.seen + ")";
    spot.fix = "modprobe ib_core, and the adapter's driver, such as mlx5_ib";
  } else if (error->reason == Reason::denied) {
    spot.fix =
        "allow AF_NETLINK sockets in the unit's RestrictAddressFamilies, seccomp profile or "
        "security policy";
  }
  inquiry.report_blind_spot({}, std::move(spot));
}

void find_no_devices(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  if (!view.devices.empty()) return;
  BlindSpot spot{Finding::Level::problem,
                 "RDMA devices: ", view.found_devices ? "none found" : "they cannot be listed",
                 "all metrics of devices, until one appears"};
  if (!view.excluded_devices.empty()) {
    spot = {Finding::Level::problem, spot.lead,
            fmt::format("all are excluded: {}", fmt::join(view.excluded_devices, ", ")),
            "all metrics of devices", "widen --device.include, or narrow --device.exclude"};
  }
  inquiry.report_blind_spot({}, std::move(spot));
}

void find_unlisted_tables(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  std::set<std::string_view> lacking;
  for (const Fault& fault : view.faults) {
    const bool is_table =
        nldev::find_table(fault.collector) != nullptr || fault.collector == kCounterSets;
    if (fault.is_absent_feature() && is_table) lacking.insert(fault.collector);
  }
  if (lacking.empty()) return;
  const std::string kernel = view.surroundings.kernel_name();
  const std::string tables = fmt::format("{}", fmt::join(lacking, ", "));
  BlindSpot spot{Finding::Level::note,
                 "Some objects are not listed: ", kernel + " or a driver cannot list " + tables,
                 "the owners of those objects"};
  if (view.is_replay) {
    spot.seen = "the capture of " + kernel + " has no list of " + tables;
    spot.fix = "capture with all collectors on, on Linux 5.13 or later";
  }
  inquiry.report_blind_spot({}, std::move(spot));
}

void find_foreign_pid_namespace(Inquiry& inquiry) {
  const Result<bool>& is_hosts = inquiry.view.surroundings.is_in_hosts_pid_namespace;
  if (is_hosts == true) return;
  inquiry.report_blind_spot({}, {Finding::Level::problem, "The exporter's pid namespace: ",
                                 is_hosts ? "not the host's" : is_hosts.error().message,
                                 "owners: the objects of processes outside it are [unknown]"});
}

void find_hidden_proc(Inquiry& inquiry) {
  const auto is_nameless = [](const Owner* one) { return one->comm.empty(); };
  if (inquiry.view.surroundings.sees_other_users &&
      std::ranges::none_of(processes_of(inquiry.view), is_nameless))
    return;
  inquiry.report_blind_spot(
      {},
      {Finding::Level::problem, "", "/proc hides other users' processes, or is another namespace's",
       "comm, jobs, pods, memlock and cgroup limits: owners have only a pid"});
}

void find_foreign_cgroup_namespace(Inquiry& inquiry) {
  if (inquiry.view.surroundings.is_in_hosts_cgroup_namespace) return;
  inquiry.report_blind_spot(
      {}, {Finding::Level::note, "The exporter's cgroup namespace is ", "not the host's",
           "cgroup limits, and Slurm job ids behind opaque ids"});
}

// What is wrong, and its fix.
std::pair<std::string, std::string> explain_missing_limits(const Fault& fault,
                                                           const Surroundings& surroundings) {
  const Error& error = fault.error;
  if (error.code == ELIBACC) {
    return {error.message,
            "install libibverbs (on Debian and Ubuntu, ibverbs-providers), or your vendor's build "
            "of it"};
  }
  const auto node = surroundings.verbs_nodes.find(fault.device);
  if (node == surroundings.verbs_nodes.end())
    return {"it has no uverbs device", "modprobe ib_uverbs"};
  const std::string file = "/dev/infiniband/" + node->second.name;
  if (!node->second.is_in_dev) {
    return {file + " is missing",
            "pass /dev/infiniband into the container; under systemd, set PrivateDevices=no"};
  }
  if (error.reason == Reason::denied) {
    return {file + " cannot be opened",
            "allow reading and writing it: its mode (usually 0666), and the device cgroup"};
  }
  if (error.reason == Reason::failed && error.code == 0)
    return {"libibverbs has no provider for its driver", "install ibverbs-providers"};
  return {error.message, error.code == EAGAIN ? "raise hca_handle in this cgroup's rdma.max" : ""};
}

void find_unknown_limits(Inquiry& inquiry) {
  for (const Fault& fault : inquiry.view.faults) {
    if (fault.collector != collector::kLimits) continue;
    auto [seen, fix] = explain_missing_limits(fault, inquiry.view.surroundings);
    inquiry.report_blind_spot(
        {{Part::device, fault.device}},
        {Finding::Level::problem, "No limits are known for ", fault.device + ": " + seen,
         "rdma_resource_max, and with it utilisation", std::move(fix)});
  }
}

void find_hidden_namespaces(Inquiry& inquiry) {
  if (inquiry.view.netns_mode != "exclusive" || inquiry.view.has_result(collector::kNetns, ""))
    return;
  inquiry.report_blind_spot(
      {}, {Finding::Level::note, "The kernel's mode for RDMA in network namespaces is ",
           "exclusive", "devices that were moved into pods"});
}

}  // namespace

FindingKinds kinds_of_sight() {
  return {
      {.name = "no_netlink",
       .find = find_no_netlink,
       .meaning = "RDMA netlink does not answer, so only what sysfs has is known.",
       .fix = "look for a hung or failed driver in the kernel log (dmesg)",
       .topic = "netlink"},
      {.name = "no_devices",
       .find = find_no_devices,
       .meaning = "The exporter finds no RDMA device, cannot list them, or excludes them all.",
       .fix =
           "load the adapter's RDMA driver, such as mlx5_ib, efa or irdma; `rdma dev` must list it",
       .topic = "devices"},
      {.name = "tables_not_listed",
       .find = find_unlisted_tables,
       .meaning = "The kernel or a driver does not list some kind of object.",
       .fix = "Linux 5.13 or later lists every kind",
       .topic = "kernel"},
      {.name = "foreign_pid_namespace",
       .find = find_foreign_pid_namespace,
       .meaning = "The exporter is not in the host's pid namespace, so it cannot tell owners.",
       .fix = "share the host's: hostPID: true, or --pid=host. Mounting its /proc is not enough",
       .topic = "pid namespace"},
      {.name = "proc_hidden",
       .find = find_hidden_proc,
       .meaning = "`/proc` hides other users' processes.",
       .fix = "join the group of the mount's gid= option; under systemd, set ProtectProc=default",
       .topic = "hidepid"},
      {.name = "foreign_cgroup_namespace",
       .find = find_foreign_cgroup_namespace,
       .meaning =
           "The exporter is not in the host's cgroup namespace, so it cannot read cgroups' limits.",
       .fix = "share the host's: --cgroupns=host, or a privileged container in Kubernetes",
       .topic = "cgroup namespace"},
      {.name = "limits_unknown",
       .find = find_unknown_limits,
       .meaning = "A device cannot be opened, so its limits are not known.",
       .fix = "see whether ibv_devinfo can open it",
       .topic = "uverbs"},
      {.name = "namespaces_hidden",
       .find = find_hidden_namespaces,
       .meaning = "Devices that are moved into other network namespaces cannot be seen.",
       .fix = "run with --netns.all, CAP_SYS_ADMIN and CAP_SYS_PTRACE",
       .topic = "netns mode"},
  };
}

}  // namespace rdma
