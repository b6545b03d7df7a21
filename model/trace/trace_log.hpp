#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "model/peer_book.hpp"
#include "model/trace/capped_counts.hpp"
#include "model/trace/site.hpp"
#include "model/trace/trace_view.hpp"

namespace rdma {

// Objects of a kind that nldev does not list, which one process made at one site.
struct UntrackedObjects {
  std::string kind;
  OwnerId creator;
  SiteRef site;  // may be null
  std::vector<std::uint32_t> ids;
};

struct Birth {
  OwnerId creator;
  SiteRef site;  // may be null
};

// What tracing has reported. Objects are kept by their device's nldev index, and failures by its
// name, since they outlast it. Thread-safe.
class TraceLog {
 public:
  static constexpr std::size_t kMaxFailureSeries = 256;
  static constexpr std::size_t kMaxCreationSeries = 1024;
  static constexpr std::size_t kMaxWaitingIncidents = 4096;
  static constexpr std::size_t kMaxWaitingBirths = 131072;

  using Births = std::unordered_map<std::uint32_t, std::shared_ptr<const Birth>>;  // by nldev id
  using Untracked = std::map<std::uint32_t, std::vector<UntrackedObjects>>;        // by device

  void set_status(std::vector<TraceFeature> features, std::uint64_t lost_events,
                  std::uint64_t dropped_samples);
  // Gives the same pointer for as long as anything refers to the site.
  SiteRef share(CallSite site);
  void add_failures(FailedCalls calls, Time now);
  void add_harm(FailedCalls call, Time now);
  void add_creations(std::uint32_t device, const CreatedObjects& created, Time now);
  void add_registration_times(std::uint32_t device, const Histogram& times, Time now);
  void add_births(std::uint32_t device, const std::string& kind, const Birth& birth,
                  const std::vector<std::uint32_t>& ids, Time now);
  void add_connected(std::uint32_t device, ConnectedQps qps, Time now);
  void add_incident(Incident incident);
  void set_untracked(std::shared_ptr<const Untracked> untracked);
  void expire(const std::set<std::string>& running_workloads, Time now);

  // Call before a walk of that table, which then sees each of these objects that still lives.
  Births take_births(std::uint32_t device, std::string_view kind);
  std::vector<ConnectedQps> take_connected(std::uint32_t device);
  // For a walk that has failed.
  void give_back_births(std::uint32_t device, std::string_view kind, Births births, Time now);
  // Null unless objects are traced.
  std::shared_ptr<const Untracked> untracked() const;
  // Has the creations on `devices`, and the failures on any that is wanted, present or not. Absent
  // unless tracing has reported.
  std::optional<TraceView> view(const std::map<std::uint32_t, std::string>& devices,
                                const std::function<bool(std::string_view)>& wants_device);

 private:
  struct Key {
    std::uint32_t device;  // of creations
    std::string workload;
    std::string comm;
    std::array<std::string, 4> what;

    Key folded() const { return {device, "[other]", "[other]", what}; }
    // NOLINTNEXTLINE: clang-tidy 14 objects to the code that the compiler writes
    auto operator<=>(const Key&) const = default;
  };
  template <typename Value>
  struct Dated {
    Value value;
    Time time;
  };

  static Key key_of(const FailedCalls& calls);
  std::vector<FailedCalls> failures() const;

  mutable std::mutex mutex_;
  std::vector<TraceFeature> features_;
  std::uint64_t lost_in_kernel_ = 0;
  std::uint64_t lost_here_ = 0;
  std::uint64_t dropped_samples_ = 0;
  std::map<std::uint64_t, std::weak_ptr<const CallSite>> sites_;
  CappedCounts<Key, FailedCalls> failures_{kMaxFailureSeries};
  // Apart, so that harmless failures cannot crowd these out.
  CappedCounts<Key, FailedCalls> harms_{kMaxFailureSeries};
  CappedCounts<Key, std::uint64_t> creations_{kMaxCreationSeries};
  std::map<std::uint32_t, Dated<Histogram>> registration_times_;
  std::map<std::pair<std::uint32_t, std::string>, Dated<Births>> births_;
  std::map<std::uint32_t, Dated<std::vector<ConnectedQps>>> connected_;
  std::vector<Incident> incidents_;
  std::shared_ptr<const Untracked> untracked_;
  std::set<std::uint32_t> shown_devices_;
};

}  // namespace rdma
