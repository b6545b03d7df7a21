#include "exporter/views/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "collectors/registry.hpp"
#include "collectors/sysfs.hpp"
#include "netlink/statistics.hpp"

namespace rdma {
namespace {

using Level = Finding::Level;

// The initial namespaces have fixed inode numbers.
constexpr std::uint64_t kFirstPidNamespace = 0xEFFFFFFC;
constexpr std::uint64_t kFirstCgroupNamespace = 0xEFFFFFFB;

const char* remedy_for(const Error& error) {
  if (error.reason == Reason::limit) return "raise that limit";
  if (is_shortage(error)) return "raise the exporter's limits on open files and memory";
  return "look for the driver's messages in the kernel log (dmesg)";
}

bool is_kernel_table(std::string_view collector) {
  const CollectorSpec& spec = *find_collector(collector);
  return spec.finds_owners() && !spec.needs_tracing();
}

class Doctor {
 public:
  Doctor(Host& host, const HostView& view) : host_(host), view_(view) {}

  std::vector<Finding> examine() && {
    examine_netlink();
    examine_devices();
    examine_features();
    examine_pid_namespace();
    examine_proc();
    examine_cgroup_namespace();
    examine_verbs();
    examine_netns_mode();
    examine_counter_modes();
    examine_collectors();
    return std::move(findings_);
  }

 private:
  void add(Level level, std::string subject, std::string seen, std::string lost = "",
           std::string fix = "") {
    findings_.push_back(
        {level, std::move(subject), std::move(seen), std::move(lost), std::move(fix)});
  }

  void examine_netlink() {
    const Fault* const fault = view_.fault_of("devices", "");
    // Asking again would hang this thread too.
    const bool is_stuck = fault != nullptr && fault->error.reason == Reason::timed_out;
    auto listed = is_stuck ? fail(fault->error) : nldev::list_devices(host_);
    if (listed) {
      devices_ = std::move(*listed);
      has_netlink_ = true;
      return add(Level::ok, "netlink", "NETLINK_RDMA answers");
    }
    const char* fix = "look for a hung or failed driver in the kernel log (dmesg)";
    std::string seen = listed.error().message;
    if (listed.error().reason == Reason::unsupported) {
      seen = "the kernel has no RDMA stack (" + seen + ")";
      fix = "modprobe ib_core, and the adapter's driver, such as mlx5_ib";
    } else if (listed.error().reason == Reason::denied) {
      fix =
          "allow AF_NETLINK sockets in the unit's RestrictAddressFamilies, seccomp profile or "
          "security policy";
    }
    add(Level::problem, "netlink", seen, "object counts, limits and owners", fix);
  }

  void examine_devices() {
    std::vector<std::string> names;
    names.reserve(view_.devices.size());
    for (const DeviceView& device : view_.devices) names.push_back(device.name);
    if (!names.empty()) return add(Level::ok, "devices", fmt::format("{}", fmt::join(names, ", ")));
    if (!view_.excluded_devices.empty()) {
      return add(Level::problem, "devices",
                 fmt::format("all are excluded: {}", fmt::join(view_.excluded_devices, ", ")),
                 "all metrics of devices", "widen --device.include, or narrow --device.exclude");
    }
    add(Level::problem, "devices", "none found", "all metrics of devices, until one appears",
        "load the adapter's RDMA driver, such as mlx5_ib, efa or irdma; `rdma dev` must list it");
  }

  void examine_features() {
    const std::string release = read_sysfs_text(host_, {Root::procfs, "sys/kernel/osrelease"});
    const std::string kernel = release.empty() ? "the kernel" : "Linux " + release;
    std::set<std::string_view> tables;
    std::set<std::string_view> lacking;
    for (const CollectorView& collector : view_.collectors) {
      if (collector.success && is_kernel_table(collector.name)) tables.insert(collector.name);
    }
    for (const Fault& fault : view_.faults) {
      if (fault.is_absent_feature() && is_kernel_table(fault.collector)) {
        lacking.insert(fault.collector);
      }
    }
    if (!lacking.empty() && view_.is_replay) {
      add(Level::note, "kernel",
          fmt::format("the capture of {} has no list of {}", kernel, fmt::join(lacking, ", ")),
          "the owners of those objects", "capture with all collectors on, on Linux 5.13 or later");
    } else if (!lacking.empty()) {
      add(Level::note, "kernel",
          fmt::format("{} or a driver cannot list {}", kernel, fmt::join(lacking, ", ")),
          "the owners of those objects", "Linux 5.13 or later lists every kind");
    } else if (!tables.empty()) {
      add(Level::ok, "kernel", fmt::format("{} lists {}", kernel, fmt::join(tables, ", ")));
    }
  }

  void examine_pid_namespace() {
    const auto inode = host_.inode({Root::procfs, "self/ns/pid"});
    if (inode != kFirstPidNamespace) {
      return add(
          Level::problem, "pid namespace", inode ? "not the host's" : inode.error().message,
          "owners: the objects of processes outside it are [unknown]",
          "share the host's: hostPID: true, or --pid=host. Mounting its /proc is not enough");
    }
    add(Level::ok, "pid namespace", "the host's");
    for (const Holder* holder : view_.ranked_holders()) {
      if (!holder->owner.id.is_unknown()) continue;
      add(Level::note, "owners", holder->device + " has objects whose creator has exited",
          "their owner, which is shown as [unknown]",
          "find who still has the device open: fuser -v /dev/infiniband/*");
    }
  }

  // Process 1 belongs to root, so it is hidden whenever hidepid applies to us.
  void examine_proc() {
    const bool hides_owners = std::ranges::any_of(
        view_.ranked_holders(), [](const Holder* one) { return one->owner.comm.empty(); });
    if (host_.read_file({Root::procfs, "1/stat"}) && !hides_owners) {
      return add(Level::ok, "hidepid", "/proc shows other users' processes");
    }
    add(Level::problem, "hidepid", "/proc hides other users' processes, or is another namespace's",
        "comm, jobs, pods, memlock and cgroup limits: owners have only a pid",
        "join the group of the mount's gid= option; under systemd, set ProtectProc=default");
  }

  void examine_cgroup_namespace() {
    const auto inode = host_.inode({Root::procfs, "self/ns/cgroup"});
    if (inode.value_or(kFirstCgroupNamespace) == kFirstCgroupNamespace) {
      return add(Level::ok, "cgroup namespace", "the host's");
    }
    add(Level::note, "cgroup namespace", "not the host's",
        "cgroup limits, and Slurm job ids behind opaque ids",
        "share the host's: --cgroupns=host, or a privileged container in Kubernetes");
  }

  void examine_verbs() {
    std::map<std::string, std::string> nodes;  // by device
    const auto names = host_.list_directory({Root::sysfs, "class/infiniband_verbs"});
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const Path device = {Root::sysfs, "class/infiniband_verbs/" + name + "/ibdev"};
      if (name.starts_with("uverbs")) nodes[read_sysfs_text(host_, device)] = name;
    }
    bool has_limits = false;
    for (const DeviceView& device : view_.devices) {
      has_limits = has_limits || view_.has_result("limits", device.name);
      const Fault* const fault = view_.fault_of("limits", device.name);
      if (fault != nullptr) explain_missing_limits(*fault, nodes[device.name]);
    }
    if (has_limits && findings_.back().subject != "uverbs") {
      add(Level::ok, "uverbs", "every device's limits can be read");
    }
  }

  void explain_missing_limits(const Fault& fault, const std::string& node) {
    const std::string file = "/dev/infiniband/" + node;
    const auto problem = [&](const std::string& seen, std::string fix) {
      add(Level::problem, "uverbs", fault.device + ": " + seen,
          "rdma_resource_max, and with it utilisation", std::move(fix));
    };
    if (fault.error.code == ELIBACC) {
      return problem(fault.error.message,
                     "install libibverbs (on Debian and Ubuntu, ibverbs-providers), or your "
                     "vendor's build of it");
    }
    if (node.empty()) return problem("it has no uverbs device", "modprobe ib_uverbs");
    if (!host_.inode({Root::dev, "infiniband/" + node})) {
      return problem(
          file + " is missing",
          "pass /dev/infiniband into the container; under systemd, set PrivateDevices=no");
    }
    if (fault.error.reason == Reason::denied) {
      return problem(
          file + " cannot be opened",
          "allow reading and writing it: its mode (usually 0666), and the device cgroup");
    }
    if (fault.error.reason == Reason::failed && fault.error.code == 0) {
      return problem("libibverbs has no provider for its driver", "install ibverbs-providers");
    }
    problem(fault.error.message, fault.error.code == EAGAIN
                                     ? "raise hca_handle in this cgroup's rdma.max"
                                     : "see whether ibv_devinfo can open it");
  }

  void examine_netns_mode() {
    const std::string& mode = view_.netns_mode;
    if (mode == "shared") {
      add(Level::ok, "netns mode", "shared: every device is visible everywhere");
    } else if (mode == "exclusive" && view_.has_result("netns", "")) {
      add(Level::ok, "netns mode", "exclusive, and the other namespaces are read too");
    } else if (mode == "exclusive") {
      add(Level::note, "netns mode", "exclusive", "devices that were moved into pods",
          "run with --netns.all, CAP_SYS_ADMIN and CAP_SYS_PTRACE");
    }
  }

  void examine_counter_modes() {
    for (const DeviceView& device : view_.devices) {
      const auto described = std::find_if(devices_.begin(), devices_.end(),
                                          [&](const auto& one) { return one.name == device.name; });
      if (described == devices_.end()) continue;
      for (const PortView& port : device.ports)
        examine_counter_mode(device, described->index, port.number);
    }
    if (has_netlink_ && !view_.devices.empty() && findings_.back().subject != "counter mode") {
      add(Level::ok, "counter mode", "nothing to switch on: only mlx5 counts by process");
    }
    std::map<std::string, std::set<std::string>> switched_off;  // by link
    for (const DeviceView& device : view_.devices) {
      for (const Counter& counter : device.counters) {
        if (counter.type != Counter::Type::is_enabled || counter.value != 0) continue;
        switched_off[fmt::format("{}/{}", device.name, counter.port.value_or(0))].insert(
            counter.name);
      }
    }
    for (const auto& [link, counters] : switched_off) {
      add(Level::note, "counter mode", link + " has optional counters that are off", "their values",
          fmt::format("rdma statistic set link {} optional-counters {}", link,
                      fmt::join(counters, ",")));
    }
  }

  void examine_counter_mode(const DeviceView& device, std::uint32_t index, std::uint32_t port) {
    const auto mode = nldev::get_counter_mode(host_, index, port);
    const std::string link = fmt::format("{}/{}", device.name, port);
    if (!mode) return;
    // Netlink does not tell whether a driver has counter sets, until they are in use.
    const bool is_mlx5 = device.info && device.info->driver.starts_with("mlx5");
    if (is_mlx5 && mode->is_automatic) {
      add(Level::note, "UCX",
          link + " binds QPs to counter sets, which can break UCX 1.14 and later",
          "UCX may fail to create QPs, or its traffic be counted for another process",
          "give UCX jobs UCX_IB_COUNTER_SET_ID, with the id that UCX_LOG_LEVEL=debug prints while "
          "the mode is off; or run: rdma statistic qp set link " +
              link + " auto off");
    }
    if (mode->groups_by_pid) return add(Level::ok, "counter mode", link + " counts by process");
    if (!mode->is_automatic && !is_mlx5) return;
    add(Level::note, "counter mode",
        link + " does not count by process" +
            (is_mlx5 ? "; UCX 1.14 and later need UCX_IB_COUNTER_SET_ID once it does" : ""),
        "rdma_process_hw_stat_total", "rdma statistic qp set link " + link + " auto type,pid on");
  }

  void examine_collectors() {
    const bool is_untraceable =
        view_.trace && std::ranges::none_of(view_.trace->features, &TraceFeature::is_attached);
    for (const Fault& fault : view_.faults) {
      const bool is_explained = fault.collector == "limits" ||
                                (fault.collector == "trace" && is_untraceable) ||
                                (fault.collector == "devices" && !has_netlink_);
      if (fault.is_absent_feature() || is_explained) continue;
      add(fault.is_partial ? Level::note : Level::problem, "collector", fault.description(),
          fault.is_partial ? "single values" : "its series", remedy_for(fault.error));
    }
  }

  Host& host_;
  const HostView& view_;
  bool has_netlink_ = false;
  std::vector<nldev::Device> devices_;
  std::vector<Finding> findings_;
};

}  // namespace

std::string_view Finding::level_name() const {
  static constexpr std::array kNames = {"ok", "note", "problem"};
  return kNames.at(static_cast<std::size_t>(level));
}

std::vector<Finding> diagnose(Host& host, const HostView& view) {
  return Doctor(host, view).examine();
}

}  // namespace rdma
