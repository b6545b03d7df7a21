#include "model/object_store.hpp"

#include <algorithm>

namespace rdma {
namespace {

// The tables whose objects have a PD or context. Where they disagree, the earlier one wins.
constexpr std::array<std::string_view, 6> kLinkedTables = {"ctx", "pd", "cq", "qp", "mr", "srq"};

// A share of fewer bytes than this counts little in a holder's weight.
constexpr double kLeastBytes = 0x1p30;

double unusable_in(const Holding& holding) {
  double count = 0;
  for (const auto& [traits, tally] : holding.by_traits) {
    const bool is_failed_qp = traits.state == kQpInError && !traits.port_space;
    if (is_failed_qp || traits.is_unused == true) count += static_cast<double>(tally.objects);
  }
  return count;
}

// Sorts one device's holdings by owner.
class HolderList {
 public:
  HolderList(const ProcessTable& processes, DeviceView& view, const ViewScope& scope)
      : processes_(processes), view_(view), scope_(scope) {}

  void add_table(const std::string& kind, const std::shared_ptr<const Holdings>& holdings) {
    const bool is_shown = scope_.shows(kind);
    Tally all;
    for (const auto& [id, holding] : *holdings) all += holding.all;
    for (const auto& [id, holding] : *holdings) {
      if (!is_shown && id.is_process() && !processes_.is_running(id)) continue;
      Holder& one = holder(id);
      one.weight += static_cast<double>(holding.all.objects) /
                    std::max(static_cast<double>(all.objects), kLeastObjects);
      if (kind_of_object(kind).is_memory)
        one.weight += holding.all.size / std::max(all.size, kLeastBytes);
      if (is_shown) add_holding(one.held[kind], {holdings, &holding});
    }
    if (!is_shown) return;
    view_.kinds.push_back(kind);
    if (kind_of_object(kind).is_memory) view_.use(kMrBytes).current = all.size;
  }

  void add_counters(const SetCounters& counters) {
    view_.counter_sets = counters.sets();
    for (const auto& [id, totals] : counters.totals()) {
      (id.is_unknown() ? view_.unowned_counters : holder(id).counters) = totals;
    }
  }

  void add_untracked(const std::string& kind, const Holdings& holdings) {
    for (const auto& [id, holding] : holdings) {
      Holder& one = holder(id);
      one.add_untracked(kind, holding.all.objects);
      if (!scope_.shows(kUntracked)) one.untracked.clear();
      const std::string_view twin = listed_twin_of(kind);
      if (twin != kind && view_.use_of(twin) != nullptr && scope_.shows(kUntracked))
        view_.use(twin).unlisted += static_cast<double>(holding.all.objects);
    }
  }

  void add_odp(const OdpCounters& counters) {
    for (const auto& [id, totals] : counters.totals()) holder(id).odp = totals;
  }

  void finish() && {
    view_.holders.reserve(holders_.size());
    for (auto& [id, one] : holders_) {
      for (const std::string& kind : view_.kinds) one.held.try_emplace(kind);
      view_.holders.push_back(std::move(one));
    }
  }

 private:
  Holder& holder(const OwnerId& id) {
    if (const auto known = holders_.find(id); known != holders_.end()) return known->second;
    const Owner owner = processes_.find(id);
    const OwnerId shown_id = owner.id;
    Holder added{.device = view_.name, .owner = owner, .last_details = owner.details};
    if (!scope_.describes_processes) added.owner.details.reset();
    return holders_.try_emplace(shown_id, std::move(added)).first->second;
  }

  // [unknown] also gets what an old result shows for a pid that has been reused since.
  static void add_holding(std::shared_ptr<const Holding>& sum,
                          std::shared_ptr<const Holding> more) {
    if (sum) {
      auto both = std::make_shared<Holding>(*sum);
      *both += *more;
      more = std::move(both);
    }
    sum = std::move(more);
  }

  const ProcessTable& processes_;
  DeviceView& view_;
  const ViewScope& scope_;
  std::map<OwnerId, Holder> holders_;
};

}  // namespace

ObjectStore::Walk::Walk(ObjectStore& store, std::string_view kind, Time now) : store_(store) {
  const std::lock_guard lock(store_.mutex_);
  ObjectTable& table = store_.table_of(kind);
  if (!store_.being_walked_.insert(&table).second) return;
  table_ = &table;
  table.begin_walk(now);
}

ObjectStore::Walk::~Walk() {
  const std::lock_guard lock(store_.mutex_);
  store_.being_walked_.erase(table_);
}

bool ObjectStore::Walk::observe(const Object& object, Time now) {
  const std::lock_guard lock(store_.mutex_);
  return table_->observe(object, now);
}

void ObjectStore::Walk::observe(const OdpReading& reading) {
  const std::lock_guard lock(store_.mutex_);
  store_.odp_.note(reading);
}

std::vector<std::string_view> ObjectStore::Walk::finish(const WalkEnd& end) {
  const std::lock_guard lock(store_.mutex_);
  table_->end_walk(end, store_.processes_);
  ++store_.walks_;
  const auto qps = store_.tables_.find(kQp.name);
  if (qps != store_.tables_.end() && &qps->second == table_) store_.has_walked_qps_ = true;
  std::vector<std::string_view> wanted;
  for (const Link link : table_->open_links()) {
    if (link == Link::cm_id || link == Link::qp) {
      wanted.emplace_back(link == Link::qp ? "qp" : "cm_id");
    } else {
      wanted.insert(wanted.end(), kLinkedTables.begin(), kLinkedTables.end());
    }
  }
  return wanted;
}

ObjectTable& ObjectStore::table_of(std::string_view kind) {
  return tables_
      .try_emplace(std::string(kind), settings_.leak_window, kind == settings_.listed_kind)
      .first->second;
}

std::vector<std::string_view> ObjectStore::take_counter_sets(std::vector<OwnedSet> sets,
                                                             SetCounters::Filter is_counted) {
  const std::lock_guard lock(mutex_);
  counters_.take_dump(std::move(sets), is_counted, processes_);
  if (counters_.needs_qps()) return {"qp"};
  return {};
}

void ObjectStore::declare_untracked(const std::string& kind) {
  const std::lock_guard lock(mutex_);
  untracked_.insert(kind);
}

std::set<OwnerId> ObjectStore::processes() const {
  const std::lock_guard lock(mutex_);
  std::set<OwnerId> ids;
  for (const auto& [kind, table] : tables_) table.add_processes_to(ids);
  counters_.add_processes_to(ids);
  odp_.add_processes_to(ids);
  return ids;
}

void ObjectStore::settle(const ViewScope& scope) {
  const std::lock_guard lock(mutex_);
  OwnerLinks links(processes_);
  std::set<Link> open;
  for (const auto& [kind, table] : tables_) {
    open.insert(table.open_links().begin(), table.open_links().end());
  }
  const auto follow = [&](const std::string& kind, ObjectTable& table) {
    const Link role = kind_of_object(kind).as_parent;
    // Only fresh tables show that something is in no use.
    const bool may_be_idle =
        scope.current.contains(kPd.name) &&
        (role == Link::pd || (role == Link::context && scope.current.contains(kCq.name)));
    table.follow_links([&](Link link, std::uint32_t parent, std::uint32_t id) {
      const OwnerId* const owner = links.find(kind, link, parent, id);
      return owner == nullptr && may_be_idle ? &links.stand_in_for(kind, id) : owner;
    });
  };
  // The kernel reuses QP numbers, so only tables that were just read may link by them.
  const bool has_qps = scope.current.contains("qp");
  const bool needs_qps = open.erase(Link::qp) > 0 || counters_.needs_qps();
  if (open.erase(Link::cm_id) > 0 && scope.current.contains("cm_id")) {
    links.add_cm_ids(table_of("cm_id"));
  }
  if (!open.empty()) {
    for (const std::string_view kind : kLinkedTables) links.add_parents(kind, table_of(kind));
  }
  for (auto& [kind, table] : tables_) follow(kind, table);
  if (needs_qps && has_qps) {
    links.add_qps(table_of("qp"));
    follow("cm_id", table_of("cm_id"));
  }
  counters_.book(has_qps ? &links : nullptr, processes_);
  // A table that is served again cannot list the QPs that tracing has seen since.
  if (has_qps && std::exchange(has_walked_qps_, false)) {
    const auto lists = [&](std::string_view kind, std::uint32_t number) {
      const auto table = tables_.find(kind);
      return table != tables_.end() && table->second.ledger().find(number) != nullptr;
    };
    peers_.forget_unless([&](std::uint32_t number) {
      return lists(kQp.name, number) || lists(kQp.devx_twin, number);
    });
  }
  // During a walk, the readings are ahead of the table.
  if (const auto mrs = tables_.find("mr");
      mrs != tables_.end() && !being_walked_.contains(&mrs->second)) {
    odp_.book(mrs->second, processes_);
  }
}

void ObjectStore::add_leaks(const std::string& kind, const ObjectTable& table,
                            DeviceView& view) const {
  view.watched_seconds = std::max<double>(view.watched_seconds, table.watched_seconds());
  for (const auto& [id, leak] : table.leaks()) {
    const auto holding = table.holdings()->find(id);
    if (holding == table.holdings()->end()) continue;
    if (id.is_process() && !processes_.is_running(id)) continue;
    view.leaks.push_back({view.name, kind, processes_.find(id), *leak,
                          static_cast<double>(holding->second.all.objects),
                          kind_of_object(kind).is_memory && holding->second.has_sizes, std::nullopt,
                          table.leak_sites(id), unusable_in(holding->second)});
  }
  for (const auto& [id, acquittal] : table.acquittals())
    view.acquittals.push_back({id, kind, acquittal});
}

std::set<std::string> ObjectStore::leaking_kinds() const {
  const std::lock_guard lock(mutex_);
  std::set<std::string> kinds;
  for (const auto& [kind, table] : tables_) {
    if (table.has_verdict()) kinds.insert(kind);
  }
  return kinds;
}

std::map<std::string, Traffic> ObjectStore::book_traffic(
    const DeviceView& view, const std::function<Traffic(const Holder&)>& traffic_of) {
  const std::lock_guard lock(mutex_);
  return traffic_.book(view, traffic_of);
}

void ObjectStore::add_to(DeviceView& view, const ViewScope& scope) const {
  const std::lock_guard lock(mutex_);
  HolderList holders(processes_, view, scope);
  for (const auto& [kind, table] : tables_) {
    const bool is_untracked = untracked_.contains(kind);
    const std::string_view reader = is_untracked ? kUntracked : kind;
    if (!table.holdings() || !scope.weighed.contains(reader)) continue;
    if (is_untracked) {
      holders.add_untracked(kind, *table.holdings());
    } else {
      holders.add_table(kind, table.holdings());
    }
    if (kind == settings_.listed_kind && scope.shows(kind)) view.objects = table.list();
    // A verdict outlasts a few failed readings of its table, so that its alert does not flap.
    if (scope.asked.contains(reader)) add_leaks(kind, table, view);
  }
  view.has_untracked = scope.shows(kUntracked);
  if (scope.shows(kCounterSets)) holders.add_counters(counters_);
  if (scope.shows("mr")) holders.add_odp(odp_);
  std::move(holders).finish();
  add_connections(view, scope);
}

std::size_t ObjectStore::objects() const {
  const std::lock_guard lock(mutex_);
  std::size_t objects = 0;
  for (const auto& [kind, table] : tables_) objects += table.ledger().records().size();
  return objects;
}

bool ObjectStore::has_counter_sets() const {
  const std::lock_guard lock(mutex_);
  return !counters_.sets().empty();
}

void ObjectStore::save(ArchiveWriter& archive) const {
  const std::lock_guard lock(mutex_);
  archive(
      std::ranges::count_if(tables_, [&](auto& one) { return !untracked_.contains(one.first); }));
  for (const auto& [kind, table] : tables_) {
    if (untracked_.contains(kind)) continue;
    archive(kind);
    table.save(archive);
  }
}

void ObjectStore::load(ArchiveReader& archive) {
  const std::lock_guard lock(mutex_);
  for (auto left = archive.next<std::size_t>(); left > 0; --left) {
    const auto kind = archive.next<std::string>();
    ArchiveReader::require(!tables_.contains(kind));
    table_of(kind).load(archive);
  }
}

}  // namespace rdma
