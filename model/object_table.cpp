#include "model/object_table.hpp"

#include <utility>

namespace rdma {

using Record = Ledger::Record;

namespace {

// Neighbours mostly differ only in id and size, so the work on a large table is done for each run
// of them. Records that are not counted are left out.
template <typename Visit>
void each_run(const std::deque<Record>& records, const Visit& visit) {
  for (auto record = records.begin(), end = records.end(); record != end;) {
    const Record first = *record;
    std::uint32_t last_id = 0;
    std::uint64_t objects = 0;
    // In halves, since unpinned regions could overflow one sum.
    std::uint64_t high = 0;
    std::uint64_t low = 0;
    for (; record != end && record->group == first.group && record->misses == first.misses &&
           record->first_seen == first.first_seen && record->parent == first.parent;
         ++record) {
      last_id = record->id;
      ++objects;
      high += record->size >> 32U;
      low += record->size & UINT32_MAX;
    }
    const double size = static_cast<double>(high) * 0x1p32 + static_cast<double>(low);
    if (first.misses == 0) visit(first, last_id, Tally{objects, size});
  }
}

}  // namespace

bool ObjectTable::Group::is_open() const {
  const bool is_by_qp_number = link == Link::cm_id || (link == Link::qp && basis == Basis::link);
  return owner.is_unnamed() || is_by_qp_number;
}

// Ages are lower bounds: they run from after an object was first seen until a walk began.
void ObjectTable::begin_walk(Time now) {
  walk_began_ = static_cast<std::uint32_t>(now.time_since_epoch() / std::chrono::seconds(1));
  highest_id_ = ledger_.records().empty() ? 0 : ledger_.records().back().id;
  ledger_.begin_walk();
}

// The kernel reuses QP numbers at once, and other ids when they wrap.
bool ObjectTable::is_same_object(const Record& record, const Object& object) const {
  const Group& before = groups_[record.group];
  if (!object.traits.has_id || before.link != object.link) return false;
  // A cm_id gets its QP later, and a kernel module maps new memory into the same MR.
  if (object.link != Link::qp && record.parent != object.parent) return false;
  if (before.owner.kind == OwnerId::Kind::kernel) {
    return object.link == Link::cm_id ||
           (object.creator != nullptr && *object.creator == before.owner);
  }
  return record.size == object.size &&
         (object.creator == nullptr || *object.creator == before.owner);
}

ObjectTable::Group ObjectTable::group_for(const Object& object, const Group& before) {
  const SiteRef& site = object.site != nullptr ? *object.site : before.site;
  const bool has_better_owner = object.link == Link::cm_id && before.basis == Basis::link;
  if (object.creator != nullptr && !has_better_owner) {
    return {*object.creator, Basis::creator, object.link, object.traits, site};
  }
  // Without a start time there is no telling whether the pid is still the same process.
  const bool is_hidden = before.owner.is_process() && !before.owner.start_ticks;
  return {is_hidden ? OwnerId() : before.owner, std::max(before.basis, Basis::memory), object.link,
          object.traits, site};
}

void ObjectTable::set_group(Record& record, const Group& group) {
  if (record.group != 0 && groups_[record.group] == group) return;
  if (last_group_ == 0 || groups_[last_group_] != group) {
    const auto [found, is_new] = group_indexes_.try_emplace(group, groups_.size());
    if (is_new) groups_.push_back(group);
    last_group_ = found->second;
  }
  record.group = last_group_ & 0xFFFFFFFU;
}

bool ObjectTable::observe(const Object& object, Time now) {
  Record* const record = ledger_.visit(object.id);
  if (record == nullptr) return false;
  if (record->group == 0 || !is_same_object(*record, object)) {
    leaks_.note_freed(groups_[record->group].owner, record->first_seen);
    if (object.id < highest_id_) leaks_.note_reused_id();
    record->group = 0;
    record->first_seen = static_cast<std::uint32_t>(
        std::chrono::ceil<std::chrono::seconds>(now.time_since_epoch()).count());
    last_birth_ = record->first_seen;
  }
  record->size = object.size;
  record->parent = object.parent;
  set_group(*record, group_for(object, groups_[record->group]));
  if (keeps_attributes_) attributes_[object.id] = object.attributes;
  return true;
}

void ObjectTable::end_walk(const WalkEnd& end, const ProcessTable& processes) {
  ledger_.end_walk(end, [&](const Record& record) {
    leaks_.note_freed(groups_[record.group].owner, record.first_seen);
    attributes_.erase(record.id);
  });
  const bool has_changed_groups = forget_exited_owners(processes);
  const std::uint32_t walk_before = std::exchange(walked_at_, walk_began_);
  leaks_.note_walk(walk_before, walked_at_, last_birth_);
  add_up(&leaks_);
  leaks_.judge(walk_before, walked_at_, processes);
  // The layout has a span for each group that is in use, which the first never is.
  if (has_changed_groups || layout_->spans.size() + 1 < groups_.size()) drop_unused_groups();
  find_leak_sites();
  if (walk_before != 0 && walk_before < walked_at_) {
    const auto longest = std::chrono::ceil<std::chrono::seconds>(longest_watched_gap_).count();
    watched_ +=
        static_cast<std::uint32_t>(std::min<std::int64_t>(walked_at_ - walk_before, longest));
  }
}

// A forked child can keep objects after their owner has exited.
bool ObjectTable::forget_exited_owners(const ProcessTable& processes) {
  bool has_forgotten = false;
  for (Group& group : groups_) {
    if (group.basis != Basis::creator && group.owner.is_process() &&
        !processes.is_running(group.owner)) {
      group.owner = {};
      group.basis = Basis::memory;
      has_forgotten = true;
    }
  }
  return has_forgotten;
}

void ObjectTable::find_leak_sites() {
  leak_sites_.clear();
  const auto is_leaking = [&](const Group& group) { return leaks().contains(group.owner); };
  if (std::ranges::none_of(groups_,
                           [&](const Group& one) { return one.site && is_leaking(one); })) {
    return;
  }
  std::map<OwnerId, ObjectsBySite> by_owner;
  each_run(ledger_.records(), [&](const Record& first, std::uint32_t, const Tally& run) {
    const Group& group = groups_[first.group];
    if (!is_leaking(group)) return;
    by_owner[group.owner][group.site][std::max(1.0 * walk_began_ - first.first_seen, 0.0)] +=
        static_cast<double>(run.objects);
  });
  for (const auto& [owner, objects] : by_owner) {
    leak_sites_[owner] = sites_of_leak(*leaks().at(owner), objects);
  }
}

std::vector<LeakSite> ObjectTable::leak_sites(const OwnerId& owner) const {
  const auto found = leak_sites_.find(owner);
  return found != leak_sites_.end() ? found->second : std::vector<LeakSite>();
}

void ObjectTable::drop_unused_groups() {
  const std::vector<Group> old = std::exchange(groups_, std::vector<Group>(1));
  group_indexes_.clear();
  last_group_ = 0;
  std::vector<std::uint32_t> new_indexes(old.size());
  for (Record& record : ledger_.records()) {
    std::uint32_t& index = new_indexes[record.group];
    if (index == 0) {
      Record probe;
      set_group(probe, old[record.group]);
      index = probe.group;
    }
    record.group = index & 0xFFFFFFFU;
  }
}

void ObjectTable::add_up(LeakWatch* leaks) {
  std::vector<Holding> by_group(groups_.size());
  std::vector<IdLayout::Span> spans(groups_.size());
  auto layout = std::make_shared<IdLayout>();
  each_run(ledger_.records(), [&](const Record& first, std::uint32_t last_id, const Tally& run) {
    const Group& group = groups_[first.group];
    Holding& holding = by_group[first.group];
    IdLayout::Span& span = spans[first.group];
    span = {span.objects == 0 ? first.id : span.lowest_id, last_id, span.objects + run.objects};
    const std::chrono::seconds age(std::int64_t{walked_at_} - first.first_seen);
    holding.all += run;
    for (std::size_t step = 0; step < kAgeSteps.size() && age >= kAgeSteps[step].age; ++step) {
      holding.aged[step] += run;
    }
    if (leaks != nullptr && group.traits.has_id) {
      leaks->note_alive(group.owner, first.first_seen, static_cast<double>(run.objects), run.size);
    }
  });
  auto holdings = std::make_shared<Holdings>();
  open_links_.clear();
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    Holding& holding = by_group[index];
    if (holding.all.objects == 0) continue;
    holding.by_traits[group.traits] = holding.all;
    holding.has_sizes = group.traits.size != Traits::Size::unknown;
    holding.has_ages = group.traits.has_id;
    (*holdings)[group.owner] += holding;
    if (group.is_open()) open_links_.insert(group.link);
    layout->spans.push_back(spans[index]);
    if (!group.traits.port) layout->has_objects_without_port = true;
  }
  for (const auto& [owner, holding] : *holdings) {
    if (owner.is_process()) layout->processes.push_back(owner);
  }
  holdings_ = std::move(holdings);
  layout_ = std::move(layout);
}

void ObjectTable::add_processes_to(std::set<OwnerId>& processes) const {
  for (const Group& group : groups_) {
    if (group.owner.is_process()) processes.insert(group.owner);
  }
  leaks_.add_processes_to(processes);
}

void ObjectTable::each_link(const LinkVisitor& visit) const {
  for (const Record& record : ledger_.records()) {
    const Group& group = groups_[record.group];
    if (record.misses == 0 && group.traits.has_id) visit(group.owner, group.link, record);
  }
}

void ObjectTable::each_distinct_link(const LinkVisitor& visit) const {
  each_run(ledger_.records(), [&](const Record& first, std::uint32_t, const Tally&) {
    const Group& group = groups_[first.group];
    if (group.traits.has_id) visit(group.owner, group.link, first);
  });
}

void ObjectTable::follow_links(const OwnerFinder& find_owner) {
  if (open_links_.empty()) return;
  bool has_changed = false;
  for (Record& record : ledger_.records()) {
    const Group& group = groups_[record.group];
    if (!group.is_open()) continue;
    const OwnerId* const owner = find_owner(group.link, record.parent, record.id);
    if (owner == nullptr || *owner == group.owner) continue;
    set_group(record, {*owner, Basis::link, group.link, group.traits, group.site});
    has_changed = true;
  }
  if (has_changed) add_up(nullptr);
}

std::vector<ListedObject> ObjectTable::list() const {
  std::vector<ListedObject> listed;
  if (!keeps_attributes_) return listed;
  for (const Record& record : ledger_.records()) {
    const auto attributes = attributes_.find(record.id);
    if (record.misses == 0 && attributes != attributes_.end()) {
      listed.push_back({groups_[record.group].owner, attributes->second});
    }
  }
  return listed;
}

// Sites and traits are left out. Nothing is served from a loaded table before a walk has read it
// again.
void ObjectTable::save(ArchiveWriter& archive) const {
  leaks_.save(archive);
  archive(walked_at_, watched_, groups_.size());
  for (const Group& group : groups_) {
    archive(group.owner.is_idle() ? OwnerId() : group.owner, group.basis, group.link);
  }
  archive(ledger_.records().size());
  std::uint32_t previous = 0;
  for (const Record& record : ledger_.records()) {
    archive(record.id - std::exchange(previous, record.id), record.first_seen, record.size,
            record.parent, std::uint32_t{record.group});
  }
}

void ObjectTable::load(ArchiveReader& archive) {
  leaks_.load(archive);
  archive(walked_at_, watched_);
  groups_.clear();
  for (auto left = archive.next<std::size_t>(); left > 0; --left) {
    Group& group = groups_.emplace_back();
    archive(group.owner, group.basis, group.link);
    ArchiveReader::require(group.owner.kind <= OwnerId::Kind::unknown);
  }
  ArchiveReader::require(!groups_.empty() && groups_.front() == Group());
  std::deque<Record>& records = ledger_.records();
  for (auto left = archive.next<std::size_t>(); left > 0; --left) {
    Record record;
    std::uint32_t group = 0;
    archive(record.id, record.first_seen, record.size, record.parent, group);
    if (!records.empty()) record.id += records.back().id;
    ArchiveReader::require(group < groups_.size() &&
                           (records.empty() || record.id > records.back().id));
    record.group = group & 0xFFFFFFFU;
    records.push_back(record);
  }
}

}  // namespace rdma
