#include "host/trace/features.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "host/files.hpp"
#include "host/privileges.hpp"
#include "host/trace/digest.hpp"

namespace rdma {
namespace {

bool exists_in_sysfs(const Roots& roots, const std::string& path) {
  return ::access(roots.resolve(Root::sysfs, path).c_str(), F_OK) == 0;
}

Result<std::string> read_in_sysfs(const Roots& roots, const std::string& path) {
  return query_file(Operation::read_file, AT_FDCWD, roots.resolve(Root::sysfs, path));
}

// The driver of each device that programs can open; empty for a software device. Unlike the class
// infiniband, this one shows the devices of all network namespaces.
std::vector<std::string> drivers_of_verbs_devices(const Roots& roots) {
  namespace fs = std::filesystem;
  std::vector<std::string> drivers;
  std::error_code error;
  fs::directory_iterator entry(roots.resolve(Root::sysfs, "class/infiniband_verbs"), error);
  for (; entry != fs::directory_iterator(); entry.increment(error)) {
    if (!entry->path().filename().string().starts_with("uverbs")) continue;
    drivers.push_back(fs::read_symlink(entry->path() / "device/driver", error).filename());
  }
  return drivers;
}

TraceFeature waiting_for(std::string obstacle) {
  return {"", std::move(obstacle), "none is needed; tracing attaches when that changes", true};
}

TraceFeature examine_module(const Roots& roots, const std::string& module) {
  // A module that is built in has no initstate, and its BTF is the kernel's.
  const auto state = read_in_sysfs(roots, "module/" + module + "/initstate");
  if (state ? !state->starts_with("live") : !exists_in_sysfs(roots, "module/" + module)) {
    return waiting_for("the module " + module + " is not loaded");
  }
  if (state && !exists_in_sysfs(roots, "kernel/btf/" + module)) {
    return {"", "the module " + module + " has no BTF",
            "use Linux 5.15 or later, and build OFED's modules with the kernel's vmlinux at hand"};
  }
  return {};
}

}  // namespace

// They are let go in this order, which is that in which a driver restart unloads their modules.
// None may attach to a module that registers devices, since tracing lets go only when those do.
std::span<const FeatureSpec> all_features() {
  static constexpr auto kFeatures = std::to_array<FeatureSpec>({
      {"firmware_causes", "mlx5_core", "firmware", true},
      {"cm_failures", "rdma_ucm", "cm_write"},
      {kCmEventsFeature, "rdma_cm", "cm_event"},
      {"cm_ids", "rdma_cm", "cm_destroyed cm_bound cm_resolving cm_routing cm_accepted cm_created"},
      {kFailuresFeature, "ib_uverbs", "thread_ended verbs_ioctl verbs_write"},
      {"memory_causes", "ib_uverbs",
       "pin? pin_va? pin_peer? dmabuf? dmabuf_pinned? dmabuf_direct?"},
      {kObjectsFeature, "ib_uverbs", "destroy commit"},
      {"contexts", "ib_uverbs", "context_closed context_opened"},
      {"qp_events", "ib_uverbs", "qp_event cq_event"},
      {"devx_peers", "ib_uverbs", "devx_changed", true},
      {kPeersFeature, "ib_core", "qp_changed"},
      {kPortEventsFeature, "ib_core", "port_event"},
      {"cgroup_causes", "ib_core", "charge"},
      {"network_causes", "ib_core", "resolve"},
  });
  return kFeatures;
}

std::optional<TraceFeature> obstacle_to_tracing(const Roots& roots) {
  if (!exists_in_sysfs(roots, "kernel/btf/vmlinux")) {
    return {{"", "the kernel has no BTF", "use a kernel built with CONFIG_DEBUG_INFO_BTF"}};
  }
  if (read_in_sysfs(roots, "kernel/security/lockdown").value_or("").find("[confid") !=
      std::string::npos) {
    return {{"", "the kernel is locked down for confidentiality", "boot with lockdown=integrity"}};
  }
  // It implies CAP_BPF and CAP_PERFMON, and nothing less opens a module's BTF.
  if (!has_capability(CAP_SYS_ADMIN)) {
    return {
        {"", "the exporter lacks CAP_SYS_ADMIN",
         "run it as root, with the shipped systemd drop-in, or with the chart's trace.enabled"}};
  }
  return std::nullopt;
}

TraceFeature obstacle_of_error(int error) {
  if (error == ESRCH) {
    return {"", "this kernel lacks the function to attach to",
            "report the kernel's version; the function may be inlined or renamed"};
  }
  if (error == EPERM) {
    return {"", "the kernel does not permit eBPF here",
            "allow the bpf system call, outside any user namespace"};
  }
  return {"", "the kernel refused the program: " + std::generic_category().message(error),
          "use Linux 5.15 or later, with lockdown no stricter than integrity"};
}

std::vector<TraceFeature> all_held_up_by(const TraceFeature& obstacle) {
  std::vector<TraceFeature> features;
  for (const FeatureSpec& spec : all_features()) {
    if (!spec.is_of_mlx5) features.emplace_back(obstacle).name = spec.name;
  }
  return features;
}

std::vector<TraceFeature> examine_features(const Roots& roots) {
  const std::vector<std::string> drivers = drivers_of_verbs_devices(roots);
  if (drivers.empty()) return all_held_up_by(waiting_for("there is no verbs device"));
  const bool has_mlx5 =
      std::ranges::any_of(drivers, [](const std::string& one) { return one.starts_with("mlx5"); });
  std::vector<TraceFeature> features;
  for (const FeatureSpec& spec : all_features()) {
    if (spec.is_of_mlx5 && !has_mlx5) continue;
    features.emplace_back(examine_module(roots, spec.module)).name = spec.name;
  }
  return features;
}

}  // namespace rdma
