#include "exporter/scrape/inventory.hpp"

#include <set>
#include <span>

namespace rdma {
namespace {

// The kernel gives a device a new index each time that it is registered, but not when it is
// renamed.
std::string identity_of(const Device& device) {
  if (!device.nldev) return "sysfs " + device.name;
  return std::to_string(device.nldev->index) + " " +
         std::to_string(device.nldev->node_guid.value_or(0));
}

// A sub-device sends its commands through its parent's PCI function.
std::string guard_key_of(const Target& target, const std::vector<Target>& all) {
  const auto& described = target.device.nldev;
  if (!described)
    return target.identity + " " + std::to_string(target.device.sysfs_inode.value_or(0));
  if (described->parent.empty()) return target.identity;
  const auto parent = std::ranges::find_if(
      all, [&](const Target& other) { return other.device.name == described->parent; });
  return parent != all.end() ? parent->identity : target.identity;
}

std::span<const Device> devices_in(const Report& report) {
  const auto* const discovery = std::get_if<Discovery>(&report.found);
  return discovery != nullptr ? discovery->devices : std::span<const Device>();
}

std::set<std::string_view> names_known_to_nldev(const Target& host) {
  std::set<std::string_view> names;
  for (const auto& [spec, outcome] : host.outcomes) {
    if (!outcome.held) continue;
    for (const Device& device : devices_in(*outcome.held)) {
      if (device.nldev) names.insert(device.name);
    }
  }
  return names;
}

}  // namespace

Inventory::Inventory(const SlotEnvironment& environment)
    : environment_(environment), host_slots_(make_slots(nullptr)) {}

std::shared_ptr<const Slots> Inventory::make_slots(const Device* device) const {
  auto slots = std::make_shared<Slots>();
  for (const CollectorSpec& spec : all_collectors()) {
    const bool applies = device == nullptr
                             ? !spec.is_per_device()
                             : spec.is_per_device() && (device->nldev || !spec.needs_nldev);
    if (applies) slots->emplace(&spec, std::make_shared<Slot>(spec, environment_));
  }
  return slots;
}

void Inventory::add_slots(std::vector<Target>& targets, bool is_complete) {
  const std::lock_guard lock(mutex_);
  const Time now = environment_.host->now();
  std::map<std::string, Known> present;
  for (Target& target : targets) {
    const auto known = known_.find(target.identity);
    // A device that only sysfs shows comes back with its old identity, as any does once ib_core
    // has been reloaded. What its collectors remember no longer holds then.
    const auto before = known != known_.end() ? known->second.sysfs_inode : std::nullopt;
    const auto inode = target.device.sysfs_inode ? target.device.sysfs_inode : before;
    const bool is_same = known != known_.end() && (!before || before == inode);
    target.slots = is_same ? known->second.slots : make_slots(&target.device);
    target.store = environment_.model.store_of(target.identity);
    target.adapter = environment_.adapters.of(guard_key_of(target, targets));
    present[target.identity] = {target.slots, now, inode, target.adapter};
  }
  // If discovery failed in part, a missing device may still exist, and may have a blocked worker.
  for (const auto& [identity, known] : known_) {
    if (!is_complete && now - known.last_seen <= environment_.max_age)
      present.emplace(identity, known);
  }
  known_ = std::move(present);
  environment_.adapters.tidy(now);
}

std::vector<Target> Inventory::devices(Target& host) {
  const std::size_t limit = environment_.settings.max_devices;
  const auto known_to_nldev = names_known_to_nldev(host);
  std::vector<Target> targets;
  std::set<std::string_view> names;
  std::set<std::string> identities;
  bool is_complete = true;
  for (auto& [spec, outcome] : host.outcomes) {
    is_complete = is_complete && outcome.success.value_or(true);
    // While discovery is stuck, its last list is used.
    if (!outcome.held) continue;
    for (const Device& device : devices_in(*outcome.held)) {
      // The mounted sysfs may show a device of another namespace, for which nldev says more.
      if (!device.nldev && known_to_nldev.contains(device.name)) continue;
      if (targets.size() == limit) {
        outcome.failure = Error{
            Reason::limit, "more than " + std::to_string(limit) + " devices (--limit.devices)"};
        FaultLog& faults = host.slots->at(spec)->faults();
        faults.record({&*outcome.failure, 1}, "", environment_.host->now());
        outcome.errors = faults.counts();
        outcome.success = false;
        break;
      }
      std::string identity = identity_of(device);
      if (!names.insert(device.name).second || !identities.insert(identity).second) continue;
      targets.push_back({device, std::move(identity)});
    }
  }
  add_slots(targets, is_complete);
  environment_.model.tidy(identities, environment_.host->now());
  return targets;
}

}  // namespace rdma
