#pragma once

#include "exporter/scrape/target.hpp"

namespace rdma {

// Keeps each device's slots for as long as the device exists, also through a rename.
class Inventory {
 public:
  explicit Inventory(const SlotEnvironment& environment);

  Target host() const { return {.slots = host_slots_}; }
  // The devices that the host's discovery has found.
  std::vector<Target> devices(Target& host);

 private:
  struct Known {
    std::shared_ptr<const Slots> slots;
    Time last_seen;
    std::optional<std::uint64_t> sysfs_inode;
    std::shared_ptr<AdapterGuard> adapter;
  };

  std::shared_ptr<const Slots> make_slots(const Device* device) const;
  void add_slots(std::vector<Target>& targets, bool is_complete);

  const SlotEnvironment& environment_;
  const std::shared_ptr<const Slots> host_slots_;
  std::mutex mutex_;
  std::map<std::string, Known> known_;  // by identity
};

}  // namespace rdma
