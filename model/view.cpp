#include "model/view.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdma {
namespace {

template <typename Items, typename Test>
auto* first_where(Items& items, const Test& test) {
  const auto found = std::find_if(items.begin(), items.end(), test);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

// Other netdevs are VLANs, or those of pods, which come and go.
const Gid* PortView::best_gid() const {
  if (!gids || gids->empty()) return nullptr;
  const Gid& best =
      *std::ranges::min_element(*gids, {}, [&](const Gid& gid) { return rank_of(gid); });
  return best.is_own ? &best : nullptr;
}

const Holding* Holder::holding(std::string_view kind) const {
  const auto found = held.find(kind);
  return found != held.end() ? found->second.get() : nullptr;
}

std::optional<double> Holder::amount(std::string_view resource) const {
  const auto found = held.find(resource == kMrBytes ? "mr" : resource);
  if (found == held.end()) return std::nullopt;
  if (!found->second) return 0;
  if (resource != kMrBytes) return static_cast<double>(found->second->all.objects);
  return found->second->has_sizes ? std::optional(found->second->all.size) : std::nullopt;
}

double Holder::amount_with_unlisted(std::string_view resource) const {
  double sum = amount(resource).value_or(0);
  for (const auto& [kind, count] : untracked) {
    if (listed_twin_of(kind) == resource) sum += static_cast<double>(count);
  }
  return sum;
}

bool Holder::holds_objects() const {
  return std::any_of(held.begin(), held.end(), [](const auto& one) { return one.second; });
}

void Holder::add_untracked(const std::string& kind, std::uint64_t count) {
  untracked[kind] += count;
  weight += std::min(static_cast<double>(count) / kLeastObjects, 1.0);
}

std::uint64_t Holder::unsized_mrs() const {
  const Holding* const mrs = holding("mr");
  if (mrs == nullptr) return 0;
  std::uint64_t count = 0;
  for (const auto& [traits, tally] : mrs->by_traits) {
    if (traits.size == Traits::Size::unreported) count += tally.objects;
  }
  return count;
}

std::uint64_t DeviceView::unsized_mrs() const {
  std::uint64_t count = 0;
  for (const Holder& one : holders) count += one.unsized_mrs();
  return count;
}

// sysfs names the driver of the PCI function.
bool DeviceView::is_irdma() const {
  constexpr auto kDrivers = std::to_array<std::string_view>({"irdma", "ice", "i40e", "idpf"});
  return info && std::ranges::count(kDrivers, info->driver) > 0;
}

const Use* DeviceView::use_of(std::string_view resource) const {
  return first_where(uses, [&](const Use& one) { return one.resource == resource; });
}

Use& DeviceView::use(std::string_view resource) {
  Use* const known = first_where(uses, [&](const Use& one) { return one.resource == resource; });
  return known != nullptr ? *known : uses.emplace_back(Use{std::string(resource)});
}

const Use* DeviceView::fullest() const {
  const auto found = std::max_element(uses.begin(), uses.end(), [](const Use& a, const Use& b) {
    return a.fraction() < b.fraction();
  });
  return found != uses.end() && found->fraction() ? &*found : nullptr;
}

const Holder* DeviceView::holder(const OwnerId& owner) const {
  const auto found = std::partition_point(holders.begin(), holders.end(),
                                          [&](const Holder& one) { return one.owner.id < owner; });
  return found != holders.end() && found->owner.id == owner ? &*found : nullptr;
}

const DeviceView* HostView::device(std::string_view name) const {
  return first_where(devices, [&](const DeviceView& one) { return one.name == name; });
}

bool HostView::has_result(std::string_view collector, std::string_view device) const {
  return std::any_of(collectors.begin(), collectors.end(), [&](const CollectorView& one) {
    return one.success == true && one.name == collector && one.device == device;
  });
}

const Fault* HostView::fault_of(std::string_view collector, std::string_view device) const {
  return first_where(faults, [&](const Fault& fault) {
    return fault.collector == collector && fault.device == device;
  });
}

std::vector<const Holder*> HostView::ranked_holders() const {
  std::vector<const Holder*> ranked;
  for (const DeviceView& one : devices) {
    for (const Holder& holder : one.holders) {
      const bool has_untracked = holder.owner.id.is_process() && !holder.untracked.empty();
      if (holder.holds_objects() || has_untracked) ranked.push_back(&holder);
    }
  }
  std::sort(ranked.begin(), ranked.end(), [](const Holder* left, const Holder* right) {
    return std::tie(right->weight, left->device, left->owner.id.pid, left->owner.comm) <
           std::tie(left->weight, right->device, right->owner.id.pid, right->owner.comm);
  });
  return ranked;
}

bool HostView::has_unsized_mrs() const {
  return std::ranges::any_of(devices, [](const DeviceView& one) { return one.unsized_mrs() > 0; });
}

bool HostView::may_hide_devx_objects() const {
  return std::ranges::any_of(devices, [](const DeviceView& one) {
    const auto is_of_user = [](const Holder& holder) {
      return holder.owner.id.kind != OwnerId::Kind::kernel;
    };
    return !one.has_untracked && one.is_mlx5() && std::ranges::any_of(one.holders, is_of_user);
  });
}

std::set<std::string> HostView::untracked_kinds() const {
  std::set<std::string> kinds;
  for (const DeviceView& one : devices) {
    for (const Holder& holder : one.holders) {
      for (const auto& [kind, count] : holder.untracked) kinds.insert(kind);
    }
  }
  return kinds;
}

std::vector<std::string> HostView::disagreements() const {
  std::vector<std::string> notes;
  for (const DeviceView& one : devices) {
    for (const std::string& kind : one.kinds) {
      const Use* const use = one.use_of(kind);
      double held = 0;
      for (const Holder& holder : one.holders) held += holder.amount(kind).value_or(0);
      if (use == nullptr || use->current.value_or(held) == held) continue;
      notes.push_back(fmt::format(
          "{}: the {} total is {:.0f}, but its holders add up to {:.0f}. The two are read one "
          "after the other, and objects were created or freed in between.",
          one.name, kind, *use->current, held));
    }
  }
  return notes;
}

}  // namespace rdma
