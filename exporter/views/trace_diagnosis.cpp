#include "exporter/views/trace_diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdma {
namespace {

// The kinds that nldev lists and a cgroup counts in hca_object.
constexpr auto kChargedKinds = std::to_array<std::string_view>({"pd", "cq", "qp", "mr", "srq"});
// mlx5 gives each context some UARs, and a program has a few address handles.
constexpr double kUsualForAProcess = 50;

struct Charge {
  std::string cgroup;
  double charged = 0;
  double listed = 0;
};

// Absent unless the cgroup is charged for far more than is listed.
std::optional<Charge> excess_of(const CgroupView& cgroup, const DeviceView& device) {
  const auto figures = cgroup.current.find(device.name);
  if (figures == cgroup.current.end() || !figures->second.contains("hca_object")) return {};
  Charge charge{cgroup.path, static_cast<double>(figures->second.at("hca_object"))};
  double processes = 0;
  for (const Holder& holder : device.holders) {
    // Orphans are still charged to some cgroup.
    if (!cgroup.pids.contains(holder.owner.id.pid) && !holder.owner.id.is_unknown()) continue;
    ++processes;
    for (const std::string_view kind : kChargedKinds) {
      if (!holder.amount(kind)) return {};
      charge.listed += *holder.amount(kind);
    }
  }
  if (processes == 0 || charge.charged <= 2 * charge.listed + kUsualForAProcess * processes) {
    return {};
  }
  return charge;
}

}  // namespace

std::vector<Finding> diagnose_tracing(const std::vector<TraceFeature>& features,
                                      const std::string& whose) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_obstacle;
  for (const TraceFeature& feature : features) {
    by_obstacle[{feature.obstacle, feature.fix}].push_back(feature.name);
  }
  const bool works = std::ranges::any_of(features, [](const TraceFeature& feature) {
    return feature.name == "verbs_failures" && (feature.is_attached() || feature.is_waiting);
  });
  std::vector<Finding> findings;
  for (const auto& [cause, names] : by_obstacle) {
    const std::string list = fmt::format("{}", fmt::join(names, ", "));
    if (cause.first.empty()) {
      findings.push_back({Finding::Level::ok, "tracing", fmt::format("{} traces {}", whose, list)});
    } else {
      findings.push_back({works ? Finding::Level::note : Finding::Level::problem, "tracing",
                          fmt::format("for {}, {}", whose, cause.first), list, cause.second});
    }
  }
  return findings;
}

std::vector<Finding> find_unlisted_objects(const HostView& view) {
  std::vector<Finding> findings;
  for (const DeviceView& device : view.devices) {
    std::optional<Charge> worst;
    for (const CgroupView& cgroup : view.cgroups) {
      const auto one = cgroup.charged_pids.empty() ? std::nullopt : excess_of(cgroup, device);
      if (one && (!worst || one->charged - one->listed > worst->charged - worst->listed))
        worst = one;
    }
    if (!worst) continue;
    findings.push_back(
        {Finding::Level::note, "unlisted objects",
         fmt::format("{} is charged for {:.0f} objects on {}, of which the kernel lists {:.0f}",
                     worst->cgroup, worst->charged, device.name, worst->listed),
         "the owners and leaks of the rest, such as DEVX objects and address handles",
         "run the exporter with --trace, and then start the job"});
  }
  return findings;
}

}  // namespace rdma
