#include "model/workloads.hpp"

#include <algorithm>

#include "base/printable.hpp"

namespace rdma {
namespace {

void add_to_sum(std::optional<double>& sum, std::optional<double> more) {
  sum = sum && more ? std::optional(*sum + *more) : std::nullopt;
}

void add_process(const Owner& owner, WorkloadView& workload) {
  const bool is_first = workload.pids.empty();
  if (!owner.id.is_process() || !workload.pids.insert(owner.id.pid).second) return;
  const auto agree = [&](std::string& shared, const std::string& own) {
    if (shared != own) shared = is_first ? own : "";
  };
  agree(workload.hpc_job, owner.workload().hpc_job);
  agree(workload.name_space, owner.workload().name_space);
  agree(workload.pod, owner.workload().pod);
  agree(workload.uid, owner.details && owner.uid ? std::to_string(*owner.uid) : "");
  if (!owner.comm.empty()) workload.comms.insert(owner.comm);
  add_to_sum(workload.pinned_bytes, owner.pinned_bytes);
  workload.memlock_share = std::max(workload.memlock_share, owner.memlock_share());
}

void add_holder(const Holder& holder, WorkloadView& workload) {
  WorkloadView::OnDevice& own = workload.devices[holder.device];
  const auto add = [&](std::string_view resource) {
    add_to_sum(own.amounts.try_emplace(std::string(resource), 0).first->second,
               holder.amount(resource));
  };
  for (const auto& [kind, holding] : holder.held) add(kind);
  if (holder.held.contains("mr")) add(kMrBytes);
  own.unsized_mrs += holder.unsized_mrs();
  for (const auto& [kind, count] : holder.untracked) own.untracked[kind] += count;
  workload.weight += holder.weight;
  add_process(holder.owner, workload);
}

}  // namespace

std::optional<double> WorkloadView::amount(std::string_view resource) const {
  std::optional<double> sum = 0;
  for (const auto& [device, own] : devices) {
    const auto found = own.amounts.find(resource);
    add_to_sum(sum, found != own.amounts.end() ? found->second : std::nullopt);
  }
  return sum;
}

std::vector<WorkloadView> workloads_of(const std::vector<const Holder*>& holders) {
  std::vector<WorkloadView> workloads;
  std::map<std::string, std::size_t> positions;
  for (const Holder* holder : holders) {
    // Two names that print alike must be one workload, or one of them would be lost.
    const auto [found, is_new] =
        positions.try_emplace(printable(holder->owner.workload_name()), workloads.size());
    if (is_new) workloads.push_back({found->first});
    add_holder(*holder, workloads[found->second]);
  }
  std::ranges::stable_sort(workloads, std::greater(), &WorkloadView::weight);
  return workloads;
}

std::vector<CgroupUse> cgroup_uses(const HostView& view) {
  std::vector<CgroupUse> uses;
  for (const CgroupView& cgroup : view.cgroups) {
    for (const auto& [device, limits] : cgroup.limits) {
      const auto current = cgroup.current.find(device);
      for (const auto& [resource, limit] : limits) {
        if (limit == 0 || current == cgroup.current.end() || !current->second.contains(resource))
          continue;
        uses.push_back({cgroup, device, resource, static_cast<double>(current->second.at(resource)),
                        static_cast<double>(limit)});
      }
    }
  }
  return uses;
}

std::optional<LimitShare> nearest_limit(const WorkloadView& workload, const HostView& view) {
  std::optional<LimitShare> nearest;
  const auto offer = [&](double share, std::string limit) {
    if (!nearest || share > nearest->share) nearest = {share, std::move(limit)};
  };
  for (const auto& [name, own] : workload.devices) {
    for (const Use& use : view.device(name)->uses) {
      const auto held = own.amounts.find(use.resource);
      if (held == own.amounts.end() || !held->second || use.limit().value_or(0) == 0) continue;
      offer(*held->second / *use.limit(), use.resource + " on " + name);
    }
  }
  if (workload.memlock_share) offer(*workload.memlock_share, "a process's memlock");
  for (const CgroupUse& use : cgroup_uses(view)) {
    const auto is_in_it = [&](std::uint32_t pid) { return use.cgroup.pids.contains(pid); };
    if (workload.devices.contains(use.device) && std::ranges::any_of(workload.pids, is_in_it)) {
      offer(use.share(), "a cgroup's " + use.resource + " on " + use.device);
    }
  }
  return nearest;
}

std::map<std::string, Traffic> WorkloadTraffic::book(
    const DeviceView& device, const std::function<Traffic(const Holder&)>& traffic_of) {
  std::set<std::string> present;
  for (const Holder& holder : device.holders) {
    if (holder.counters.empty() && totals_.empty()) continue;
    const std::string workload = printable(holder.owner.workload_name());
    present.insert(workload);
    for (const auto& [source, value] : traffic_of(holder)) {
      double& last = last_[holder.owner.id][source];
      totals_[workload][source] += std::max(value - last, 0.0);
      last = std::max(last, value);
    }
  }
  std::erase_if(last_, [&](const auto& one) { return device.holder(one.first) == nullptr; });
  std::erase_if(totals_, [&](const auto& one) { return !present.contains(one.first); });
  // A set also lists these counters, as 0, when only its port counts them.
  auto counting = totals_;
  std::erase_if(counting, [](const auto& one) {
    return std::ranges::none_of(one.second, [](const auto& figure) { return figure.second > 0; });
  });
  return counting;
}

}  // namespace rdma
