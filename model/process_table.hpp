#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include "model/owner.hpp"

namespace rdma {

// The processes that own objects, on any device. A pid stands for its newest process, so all
// outputs agree on its name even when the tables were read at different times. Thread-safe.
class ProcessTable {
 public:
  // `now_running` is what /proc showed under the pid at `read_at`, and null if there was nothing.
  void update(const OwnerId& id, const OwnerRef& now_running, Time read_at);
  void describe(const OwnerId& id, ProcessDetails details);

  bool is_running(const OwnerId& id) const;
  std::vector<Owner> running() const;
  // Gives [unknown] for a process whose pid now belongs to another.
  Owner find(const OwnerId& id) const;

  // Forgets the processes that `in_use` does not list, except those updated while it runs.
  void keep_only(const std::function<std::set<std::uint32_t>()>& in_use);

 private:
  struct Entry {
    Owner owner;
    bool is_running = false;
    bool was_updated = false;
  };

  mutable std::mutex mutex_;
  std::map<std::uint32_t, Entry> entries_;
  std::mutex sweep_mutex_;
};

}  // namespace rdma
