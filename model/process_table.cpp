#include "model/process_table.hpp"

namespace rdma {

void ProcessTable::update(const OwnerId& id, const OwnerRef& now_running, Time read_at) {
  const std::lock_guard lock(mutex_);
  const auto [found, is_new] = entries_.try_emplace(id.pid);
  Entry& entry = found->second;
  entry.was_updated = true;
  // A slow walk can report what it read minutes ago.
  if (!is_new && read_at < entry.owner.read_at) return;
  entry.is_running = now_running != nullptr;
  if (now_running) {
    auto details = now_running->id == entry.owner.id ? std::move(entry.owner.details) : nullptr;
    entry.owner = *now_running;
    entry.owner.details = std::move(details);
  } else {
    entry.owner.pinned_bytes.reset();
    entry.owner.resident_bytes.reset();
  }
  entry.owner.read_at = read_at;
}

void ProcessTable::describe(const OwnerId& id, ProcessDetails details) {
  auto shared = std::make_shared<const ProcessDetails>(std::move(details));
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id.pid);
  if (found != entries_.end() && found->second.owner.id == id) found->second.owner.details = shared;
}

bool ProcessTable::is_running(const OwnerId& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id.pid);
  return found != entries_.end() && found->second.is_running && found->second.owner.id == id;
}

std::vector<Owner> ProcessTable::running() const {
  const std::lock_guard lock(mutex_);
  std::vector<Owner> owners;
  for (const auto& [pid, entry] : entries_) {
    if (entry.is_running) owners.push_back(entry.owner);
  }
  return owners;
}

Owner ProcessTable::find(const OwnerId& id) const {
  if (id.kind == OwnerId::Kind::kernel) return {id, "[" + id.module + "]"};
  if (id.is_idle()) return {id, "[idle]"};
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id.pid);
  if (found != entries_.end() && id.is_process() && found->second.owner.id == id) {
    return found->second.owner;
  }
  return {{}, kUnknownComm};
}

void ProcessTable::keep_only(const std::function<std::set<std::uint32_t>()>& in_use) {
  const std::lock_guard one_at_a_time(sweep_mutex_);
  std::unique_lock lock(mutex_);
  for (auto& [pid, entry] : entries_) entry.was_updated = false;
  lock.unlock();
  const std::set<std::uint32_t> pids = in_use();
  lock.lock();
  std::erase_if(entries_, [&](const auto& one) {
    return !one.second.was_updated && !pids.contains(one.first);
  });
}

}  // namespace rdma
