#pragma once

#include "tests/support/scene.hpp"

namespace rdma {

// One table of a model host, kept as the kernel keeps it: with ids that rise or are used
// again. It also knows the true metrics.
class ModelKernel {
 public:
  struct Held {
    std::uint32_t pid = 0;  // 0 once a child keeps it
    std::uint32_t pd = 0;
    std::uint64_t bytes = 0;
    std::uint8_t state = 0;  // of a QP; one in RESET has no port
  };

  ModelKernel(Scene& scene, const nldev::Table& table, std::uint32_t first_id)
      : scene_(scene), table_(table), next_id_(first_id) {}

  // Each process has one PD.
  void start(std::uint32_t pid);
  void exit(std::uint32_t pid, bool child_keeps_objects = false);
  void make(std::uint32_t pid, std::size_t count, std::uint64_t bytes = 4096,
            std::uint8_t state = 1);
  void free(std::uint32_t id);
  void change(std::uint32_t id, const Held& held);
  // Uses up ids, as objects do that come and go between two scrapes.
  void burn(std::uint32_t ids) { next_id_ += ids; }

  // Oldest first.
  const std::vector<std::uint32_t>& ids() const { return by_age_; }
  const Held& at(std::uint32_t id) const { return held_.at(id); }
  // By the label `pid`.
  Sums objects() const;
  Sums bytes() const;

  // As firmware does, give a new QP the lowest free number.
  bool reuses_ids = false;

 private:
  FakeHost::Objects& objects_of(const nldev::Table& table);

  Scene& scene_;
  const nldev::Table& table_;
  std::uint32_t next_id_;
  std::uint32_t next_pd_ = 1;
  std::uint64_t next_start_ = 1000;
  std::map<std::uint32_t, Held> held_;
  std::vector<std::uint32_t> by_age_;
  std::set<std::uint32_t> free_ids_;
  std::map<std::uint32_t, std::uint32_t> pd_by_pid_;
};

}  // namespace rdma
