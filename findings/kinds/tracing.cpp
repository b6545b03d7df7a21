#include "findings/kind.hpp"
#include "findings/subjects.hpp"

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

void find_unlisted_objects(Inquiry& inquiry) {
  const HostView& view = inquiry.view;
  if (view.trace) return;
  for (const DeviceView& device : view.devices) {
    std::optional<Charge> worst;
    for (const CgroupView& cgroup : view.cgroups) {
      const auto one = cgroup.charged_pids.empty() ? std::nullopt : excess_of(cgroup, device);
      if (one && (!worst || one->charged - one->listed > worst->charged - worst->listed))
        worst = one;
    }
    if (!worst) continue;
    inquiry
        .report_blind_spot(
            {{Part::device, device.name}},
            {Finding::Level::note, "The cgroup ",
             fmt::format("{} is charged for {:.0f} objects on {}, of which the kernel lists {:.0f}",
                         worst->cgroup, worst->charged, device.name, worst->listed),
             "the owners and leaks of the rest, such as DEVX objects and address handles"})
        .value = worst->charged - worst->listed;
  }
}

// One finding for each obstacle, under the first feature that it holds up.
void find_untraced_features(Inquiry& inquiry) {
  if (!inquiry.view.trace) {
    inquiry.report_blind_spot({}, {Finding::Level::unlisted, "", "Tracing is off",
                                   "failed calls, DEVX objects, and the code that leaks"});
    return;
  }
  const std::vector<TraceFeature>& features = inquiry.view.trace->features;
  const bool sees_failures = std::ranges::any_of(features, &TraceFeature::sees_failures);
  std::map<std::string, std::vector<const TraceFeature*>> by_obstacle;
  for (const TraceFeature& feature : features) {
    if (!feature.is_attached()) by_obstacle[feature.obstacle].push_back(&feature);
  }
  for (const auto& [obstacle, held_up] : by_obstacle) {
    std::vector<std::string_view> names;
    for (const TraceFeature* feature : held_up) names.emplace_back(feature->name);
    inquiry
        .report_blind_spot({{Part::feature, held_up[0]->name}},
                           {sees_failures ? Finding::Level::note : Finding::Level::problem,
                            "Some tracing is not attached: ", obstacle,
                            fmt::format("{}", fmt::join(names, ", ")), held_up[0]->fix})
        .is_advice = held_up[0]->is_waiting;
  }
}

}  // namespace

FindingKinds kinds_of_tracing() {
  return {
      {.name = "not_traced",
       .find = find_untraced_features,
       .meaning = "Tracing is off, or a part of it is not attached.",
       .fix = "Start the exporter with --trace.",
       .topic = "tracing"},
      {.name = "unlisted_objects",
       .find = find_unlisted_objects,
       .meaning = "A cgroup is charged for far more objects than the kernel lists.",
       .fix = "run the exporter with --trace, and then start the job",
       .topic = "unlisted objects"},
  };
}

}  // namespace rdma
