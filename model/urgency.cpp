#include "model/urgency.hpp"

#include <algorithm>
#include <cmath>

namespace rdma {
namespace {

// Below kHighUse, so that an owner's series exist before its alert's condition holds.
constexpr double kNearLimit = 0.7;

// Keeps the order within each workload, and within each turn.
template <typename Item, typename OwnerOf>
std::vector<Item> in_turns(const std::vector<Item>& items, const OwnerOf& owner_of) {
  std::map<std::string, std::size_t> turns;
  std::multimap<std::size_t, Item> by_turn;
  for (const Item& item : items) by_turn.emplace(turns[owner_of(item).workload_name()]++, item);
  std::vector<Item> ordered;
  ordered.reserve(items.size());
  for (const auto& [turn, item] : by_turn) ordered.push_back(item);
  return ordered;
}

// A limit of 0 is full.
double share_of(std::uint64_t used, std::uint64_t limit) {
  return limit == 0 ? 1 : static_cast<double>(used) / static_cast<double>(limit);
}

double fullness_of(const CgroupView& cgroup, const std::string& device) {
  const auto limits = cgroup.limits.find(device);
  const auto current = cgroup.current.find(device);
  double fullest = 0;
  if (limits == cgroup.limits.end() || current == cgroup.current.end()) return fullest;
  for (const auto& [resource, limit] : limits->second) {
    const auto used = current->second.find(resource);
    if (used != current->second.end()) fullest = std::max(fullest, share_of(used->second, limit));
  }
  return fullest;
}

}  // namespace

std::vector<const LeakView*> most_urgent_first(
    const std::vector<LeakView>& leaks, const std::function<bool(const Owner&)>& is_preferred) {
  std::vector<const LeakView*> ranked;
  ranked.reserve(leaks.size());
  for (const LeakView& leak : leaks) ranked.push_back(&leak);
  std::ranges::stable_sort(ranked, {}, [&](const LeakView* one) {
    return std::tuple(is_preferred && !is_preferred(one->owner),
                      one->exhaustion ? one->exhaustion->seconds : HUGE_VAL,
                      -one->leak.objects_per_second);
  });
  return in_turns(ranked, [](const LeakView* one) -> const Owner& { return one->owner; });
}

std::vector<const Owner*> owners_near_a_limit(const DeviceView& device,
                                              const std::vector<CgroupView>& cgroups) {
  std::multimap<double, const Owner*, std::greater<>> by_fullness;
  for (const Holder& holder : device.holders) {
    const Owner& owner = holder.owner;
    if (!owner.details || !owner.details->memlock_limit || !owner.pinned_bytes) continue;
    const double share = share_of(*owner.pinned_bytes, *owner.details->memlock_limit);
    if (share >= kNearLimit) by_fullness.emplace(share, &owner);
  }
  for (const CgroupView& cgroup : cgroups) {
    const double share = fullness_of(cgroup, device.name);
    if (share < kNearLimit) continue;
    const Holder* largest = nullptr;
    for (const Holder& holder : device.holders) {
      if (!cgroup.pids.contains(holder.owner.id.pid)) continue;
      if (largest == nullptr || holder.weight > largest->weight) largest = &holder;
    }
    if (largest != nullptr) by_fullness.emplace(share, &largest->owner);
  }
  std::vector<const Owner*> ranked;
  ranked.reserve(by_fullness.size());
  for (const auto& [share, owner] : by_fullness) ranked.push_back(owner);
  return in_turns(ranked, [](const Owner* one) -> const Owner& { return *one; });
}

}  // namespace rdma
