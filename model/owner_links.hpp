#pragma once

#include <unordered_map>

#include "model/object_table.hpp"

namespace rdma {

// Who owns each PD, context and QP of a device. This leads to the owners of objects whose creating
// thread has exited, and of the QPs that rdma_cm makes for other kernel modules.
class OwnerLinks {
 public:
  explicit OwnerLinks(const ProcessTable& processes) : processes_(processes) {}

  // Where tables disagree, the one that was added first wins.
  void add_parents(std::string_view kind, const ObjectTable& table);
  void add_qps(const ObjectTable& qps);
  void add_cm_ids(const ObjectTable& cm_ids);

  // Null where nothing leads to an owner.
  const OwnerId* find(std::string_view kind, Link link, std::uint32_t parent,
                      std::uint32_t id) const;
  // For a context or PD that nothing leads to: [idle] if it is in no use, and else [unknown].
  const OwnerId& stand_in_for(std::string_view kind, std::uint32_t id) const;
  const OwnerId* owner_of(Link link, std::uint32_t id) const;

 private:
  void add(Link link, std::uint32_t id, const OwnerId& owner);
  const OwnerId* owner_of_context(std::uint32_t context) const;

  const ProcessTable& processes_;
  std::map<OwnerId, bool> is_usable_;  // also keeps the ids that `owners_` points to
  std::map<Link, std::unordered_map<std::uint32_t, const OwnerId*>> owners_;
  std::multimap<std::uint32_t, std::uint32_t> pds_by_context_;
  std::unordered_map<std::uint32_t, std::uint32_t> contexts_by_pd_;
  std::set<std::pair<Link, std::uint32_t>> in_use_;  // contexts with a CQ, and PDs with any user
};

}  // namespace rdma
