#pragma once

#include "model/id_layout.hpp"
#include "model/leaks/sites.hpp"
#include "model/leaks/watch.hpp"
#include "model/ledger.hpp"
#include "model/object.hpp"
#include "model/process_table.hpp"

namespace rdma {

using Holdings = std::map<OwnerId, Holding>;

struct ListedObject {
  OwnerId owner;
  std::string attributes;  // as the kernel sent them
};

// The objects of one kind on one device, remembered from walk to walk. ObjectStore locks it.
class ObjectTable {
 public:
  // Gives the owner that an object's link leads to, or null. `id` is the object's own.
  using OwnerFinder = std::function<const OwnerId*(Link, std::uint32_t parent, std::uint32_t id)>;
  using LinkVisitor = std::function<void(const OwnerId&, Link, const Ledger::Record&)>;

  ObjectTable(Duration leak_window, bool keeps_attributes)
      : keeps_attributes_(keeps_attributes),
        longest_watched_gap_(leak_window / 4),
        leaks_(leak_window) {}

  void begin_walk(Time now);
  // False if this walk has seen the object already.
  bool observe(const Object& object, Time now);
  void end_walk(const WalkEnd& end, const ProcessTable& processes);

  Ledger& ledger() { return ledger_; }
  const Ledger& ledger() const { return ledger_; }
  const OwnerId& owner_of(const Ledger::Record& record) const {
    return groups_[record.group].owner;
  }
  const Traits& traits_of(const Ledger::Record& record) const {
    return groups_[record.group].traits;
  }
  void add_processes_to(std::set<OwnerId>& processes) const;

  // The links of the objects whose owner is unknown, or rests on a QP number that can be reused.
  const std::set<Link>& open_links() const { return open_links_; }
  void each_link(const LinkVisitor& visit) const;
  // The same, but only for the first of neighbours that have the same owner and link.
  void each_distinct_link(const LinkVisitor& visit) const;
  void follow_links(const OwnerFinder& find_owner);

  // All as of the last finished walk. The holdings are null before the first.
  const std::shared_ptr<const Holdings>& holdings() const { return holdings_; }
  const std::shared_ptr<const IdLayout>& layout() const { return layout_; }
  const LeakWatch::Verdicts& leaks() const { return leaks_.verdicts(); }
  const LeakWatch::Acquittals& acquittals() const { return leaks_.acquittals(); }
  std::vector<LeakSite> leak_sites(const OwnerId& owner) const;
  // Unlike leaks(), this is known as soon as the table has been loaded.
  bool has_verdict() const { return leaks_.has_verdict(); }
  std::uint32_t watched_seconds() const { return watched_; }
  // By id. Empty unless attributes are kept.
  std::vector<ListedObject> list() const;

  void save(ArchiveWriter& archive) const;
  void load(ArchiveReader& archive);

 private:
  enum class Basis : std::uint8_t {
    creator,  // the kernel named the owner in the last walk
    memory,   // it did so earlier, or never
    link,     // another object led to the owner
  };

  // What many objects share, so that a record needs only its index.
  struct Group {
    OwnerId owner;
    Basis basis = Basis::memory;
    Link link = Link::none;
    Traits traits;
    SiteRef site;

    bool is_open() const;
    // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
    auto operator<=>(const Group&) const = default;
  };

  bool is_same_object(const Ledger::Record& record, const Object& object) const;
  static Group group_for(const Object& object, const Group& before);
  void set_group(Ledger::Record& record, const Group& group);
  void drop_unused_groups();
  bool forget_exited_owners(const ProcessTable& processes);
  void find_leak_sites();
  // Makes the holdings and the layout. `leaks` is null unless a walk has just ended.
  void add_up(LeakWatch* leaks);

  const bool keeps_attributes_;
  // Little is learned from a longer time without a walk, so it counts as this long.
  const Duration longest_watched_gap_;
  Ledger ledger_;
  LeakWatch leaks_;
  std::vector<Group> groups_{1};  // the first is that of new records
  std::map<Group, std::uint32_t> group_indexes_;
  std::uint32_t last_group_ = 0;
  std::uint32_t walk_began_ = 0;  // seconds, as are the records' times
  std::uint32_t last_birth_ = 0;
  std::uint32_t highest_id_ = 0;  // before this walk
  std::uint32_t walked_at_ = 0;   // when the last finished walk began
  std::uint32_t watched_ = 0;

  std::map<OwnerId, std::vector<LeakSite>> leak_sites_;
  std::set<Link> open_links_;
  std::shared_ptr<const Holdings> holdings_;
  std::shared_ptr<const IdLayout> layout_ = std::make_shared<IdLayout>();
  std::map<std::uint32_t, std::string> attributes_;  // by id
};

}  // namespace rdma
