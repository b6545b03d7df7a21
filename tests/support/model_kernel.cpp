#include "tests/support/model_kernel.hpp"

#include "tests/support/wire.hpp"

namespace rdma {

FakeHost::Objects& ModelKernel::objects_of(const nldev::Table& table) {
  return scene_.host->devices.at(scene_.device).tables.at(table.name);
}

void ModelKernel::start(std::uint32_t pid) {
  scene_.host->add_process(pid, "app", ++next_start_);
  pd_by_pid_[pid] = next_pd_++;
  objects_of(nldev::kPdTable)[pd_by_pid_[pid]] = made_by(pid);
}

void ModelKernel::exit(std::uint32_t pid, bool child_keeps_objects) {
  for (const std::uint32_t id : std::vector(by_age_.rbegin(), by_age_.rend())) {
    Held held = at(id);
    if (std::exchange(held.pid, 0) != pid) continue;
    child_keeps_objects ? change(id, held) : free(id);
  }
  const std::uint32_t pd = pd_by_pid_.at(pid);
  objects_of(nldev::kPdTable)[pd].clear();
  if (!child_keeps_objects) objects_of(nldev::kPdTable).erase(pd);
  scene_.host->remove_process(pid);
}

void ModelKernel::change(std::uint32_t id, const Held& held) {
  std::string attributes = (held.pid != 0 ? made_by(held.pid) : "") + in_pd(held.pd);
  if (&table_ == &nldev::kQpTable) {
    attributes += wire::u8(RDMA_NLDEV_ATTR_RES_TYPE, 2) +
                  wire::u8(RDMA_NLDEV_ATTR_RES_STATE, held.state) +
                  (held.state != 0 ? on_port(1) : "");
  } else {
    attributes += of_length(held.bytes);
  }
  objects_of(table_)[id] = attributes;
  held_[id] = held;
}

void ModelKernel::make(std::uint32_t pid, std::size_t count, std::uint64_t bytes,
                       std::uint8_t state) {
  for (; count > 0; --count) {
    while (held_.contains(next_id_)) ++next_id_;
    const std::uint32_t id =
        free_ids_.empty() ? next_id_++ : free_ids_.extract(free_ids_.begin()).value();
    change(id, {pid, pd_by_pid_.at(pid), bytes, state});
    by_age_.push_back(id);
  }
}

void ModelKernel::free(std::uint32_t id) {
  held_.erase(id);
  objects_of(table_).erase(id);
  by_age_.erase(std::prev(std::find(by_age_.rbegin(), by_age_.rend(), id).base()));
  if (reuses_ids) free_ids_.insert(id);
}

Sums ModelKernel::objects() const {
  std::map<std::uint32_t, double> by_pid;
  for (const auto& [id, held] : held_) ++by_pid[held.pid];
  Sums sums;
  for (const auto& [pid, sum] : by_pid) sums[std::to_string(pid)] = sum;
  return sums;
}

Sums ModelKernel::bytes() const {
  std::map<std::uint32_t, double> by_pid;
  for (const auto& [id, held] : held_) by_pid[held.pid] += static_cast<double>(held.bytes);
  Sums sums;
  for (const auto& [pid, sum] : by_pid) sums[std::to_string(pid)] = sum;
  return sums;
}

}  // namespace rdma
