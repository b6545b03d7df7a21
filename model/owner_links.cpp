#include "model/owner_links.hpp"

#include "model/kinds.hpp"

namespace rdma {

void OwnerLinks::add(Link link, std::uint32_t id, const OwnerId& owner) {
  auto& owners = owners_[link];
  if (owners.contains(id)) return;
  const auto [known, is_new] = is_usable_.try_emplace(owner);
  if (is_new) known->second = !owner.is_process() || processes_.is_running(owner);
  if (known->second) owners.emplace(id, &known->first);
}

void OwnerLinks::add_parents(std::string_view kind, const ObjectTable& table) {
  const bool is_of_pds = kind_of_object(kind).as_parent == Link::pd;
  const bool is_of_contexts = kind_of_object(kind).as_parent == Link::context;
  const auto note = [&](const OwnerId& owner, Link link, const Ledger::Record& record) {
    if (is_of_pds && link == Link::context) {
      contexts_by_pd_.emplace(record.id, record.parent);
      pds_by_context_.emplace(record.parent, record.id);
    }
    if (is_of_pds && table.traits_of(record).is_unused != true)
      in_use_.emplace(Link::pd, record.id);
    if (!is_of_pds) in_use_.emplace(link, record.parent);
    if (!owner.is_process()) return;
    if (is_of_pds || is_of_contexts) add(is_of_pds ? Link::pd : Link::context, record.id, owner);
    if (link == Link::pd || link == Link::context) add(link, record.parent, owner);
  };
  if (is_of_pds || is_of_contexts) {
    table.each_link(note);
  } else {
    table.each_distinct_link(note);
  }
}

void OwnerLinks::add_qps(const ObjectTable& qps) {
  qps.each_link([&](const OwnerId& owner, Link, const Ledger::Record& qp) {
    if (owner.is_process()) add(Link::qp, qp.id, owner);
  });
}

// A cm_id keeps naming its QP after that is destroyed, so the newest one with a number wins.
void OwnerLinks::add_cm_ids(const ObjectTable& cm_ids) {
  cm_ids.each_link([&](const OwnerId& owner, Link, const Ledger::Record& cm_id) {
    if (owner.kind != OwnerId::Kind::kernel) return;
    owners_[Link::cm_id].erase(cm_id.parent);
    add(Link::cm_id, cm_id.parent, owner);
  });
}

const OwnerId* OwnerLinks::owner_of(Link link, std::uint32_t id) const {
  const auto owners = owners_.find(link);
  if (owners == owners_.end()) return nullptr;
  const auto owner = owners->second.find(id);
  return owner != owners->second.end() ? owner->second : nullptr;
}

const OwnerId* OwnerLinks::owner_of_context(std::uint32_t context) const {
  const OwnerId* owner = owner_of(Link::context, context);
  for (auto [pd, end] = pds_by_context_.equal_range(context); owner == nullptr && pd != end; ++pd) {
    owner = owner_of(Link::pd, pd->second);
  }
  return owner;
}

const OwnerId& OwnerLinks::stand_in_for(std::string_view kind, std::uint32_t id) const {
  static const OwnerId unknown;
  static const OwnerId idle{OwnerId::Kind::idle};
  if (kind_of_object(kind).as_parent == Link::pd)
    return in_use_.contains({Link::pd, id}) ? unknown : idle;
  const auto [first, end] = pds_by_context_.equal_range(id);
  const auto is_used = [&](const auto& pd) { return in_use_.contains({Link::pd, pd.second}); };
  return in_use_.contains({Link::context, id}) || std::any_of(first, end, is_used) ? unknown : idle;
}

const OwnerId* OwnerLinks::find(std::string_view kind, Link link, std::uint32_t parent,
                                std::uint32_t id) const {
  if (link == Link::cm_id) return owner_of(link, id);
  if (link == Link::qp) return owner_of(link, parent);
  if (kind_of_object(kind).as_parent == Link::context) return owner_of_context(id);
  if (kind_of_object(kind).as_parent == Link::pd || link == Link::pd) {
    const std::uint32_t pd = link == Link::pd ? parent : id;
    if (const OwnerId* const owner = owner_of(Link::pd, pd)) return owner;
    const auto context = contexts_by_pd_.find(pd);
    return context != contexts_by_pd_.end() ? owner_of_context(context->second) : nullptr;
  }
  return link == Link::context ? owner_of_context(parent) : nullptr;
}

}  // namespace rdma
