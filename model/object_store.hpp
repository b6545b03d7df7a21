#pragma once

#include <atomic>

#include "model/workloads.hpp"

namespace rdma {

// The name under which QP counter sets are read, beside the kinds of objects.
inline constexpr std::string_view kCounterSets = "qp_counters";
// The name under which all kinds of object that nldev does not list are read.
inline constexpr std::string_view kUntracked = "untracked";

struct ModelSettings {
  Duration leak_window = std::chrono::hours(1);
  std::string listed_kind;  // views list its objects one by one
};

// What a view may use of a device's tables, by name.
struct ViewScope {
  std::set<std::string_view> current;  // read successfully for this view
  std::set<std::string_view> asked;    // selected for this view
  // Recent enough to count towards an owner's weight. This keeps the choice of exported owners
  // the same when a table fails or a scrape leaves it out.
  std::set<std::string_view> weighed;
  bool describes_processes = false;
  bool lists_connections = false;

  bool shows(std::string_view kind) const { return current.contains(kind) && asked.contains(kind); }
};

// The objects of one device. It outlives scrapes, and is thread-safe. Each call holds its lock
// only while it runs, so no lock is held across a call into the kernel.
class ObjectStore {
 public:
  // One reading of one table. Without finish(), the table's last result stands.
  class Walk {
   public:
    Walk(ObjectStore& store, std::string_view kind, Time now);
    Walk(const Walk&) = delete;
    Walk& operator=(const Walk&) = delete;
    ~Walk();

    // False if an earlier walk of this table has not returned yet. Nothing else may be called then.
    explicit operator bool() const { return table_ != nullptr; }
    // False if this walk has seen the object already.
    bool observe(const Object& object, Time now);
    void observe(const OdpReading& reading);
    template <typename Use>
    auto with_ledger(const Use& use) {
      const std::lock_guard lock(store_.mutex_);
      return use(table_->ledger());
    }
    template <typename Use>
    auto with_table(const Use& use) {
      const std::lock_guard lock(store_.mutex_);
      return use(*table_);
    }
    // Forgets what this walk has seen.
    void start_again() { with_ledger(std::mem_fn(&Ledger::begin_walk)); }
    // Update the process table for processes() first. Gives the tables that may name more owners.
    std::vector<std::string_view> finish(const WalkEnd& end = {});

   private:
    ObjectStore& store_;
    ObjectTable* table_ = nullptr;
  };

  ObjectStore(ProcessTable& processes, const ModelSettings& settings)
      : processes_(processes), settings_(settings) {}

  // Gives the tables that may name more owners.
  std::vector<std::string_view> take_counter_sets(std::vector<OwnedSet> sets,
                                                  SetCounters::Filter is_counted);
  // Says that this kind is not one of nldev's. Its ids last only as long as the tracer, so it is
  // not saved.
  void declare_untracked(const std::string& kind);
  void note_peers(const std::vector<ConnectedQps>& connected);
  // Empty if it is not known.
  std::string peer_of(std::uint32_t qp, std::uint32_t pid) const;
  // Every process that the store refers to.
  std::set<OwnerId> processes() const;
  std::size_t objects() const;
  bool has_counter_sets() const;
  // Ends a scrape: finds the owners that only other objects lead to, and books counters to them.
  void settle(const ViewScope& scope);
  // Fills in all that concerns owners.
  void add_to(DeviceView& view, const ViewScope& scope) const;
  std::map<std::string, Traffic> book_traffic(
      const DeviceView& view, const std::function<Traffic(const Holder&)>& traffic_of);
  std::set<std::string> leaking_kinds() const;
  std::uint64_t finished_walks() const { return walks_; }

  void save(ArchiveWriter& archive) const;
  void load(ArchiveReader& archive);

 private:
  ObjectTable& table_of(std::string_view kind);
  void add_leaks(const std::string& kind, const ObjectTable& table, DeviceView& view) const;
  void add_connections(DeviceView& view, const ViewScope& scope) const;

  ProcessTable& processes_;
  const ModelSettings& settings_;
  mutable std::mutex mutex_;
  std::map<std::string, ObjectTable, std::less<>> tables_;
  std::set<const ObjectTable*> being_walked_;
  std::set<std::string> untracked_;
  SetCounters counters_;
  OdpCounters odp_;
  PeerBook peers_;
  bool has_walked_qps_ = false;  // since the peers were last compared with them
  WorkloadTraffic traffic_;
  std::atomic<std::uint64_t> walks_ = 0;
};

}  // namespace rdma
