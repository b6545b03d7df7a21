#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <thread>
#include <unordered_map>

#include "host/trace/bpf_map.hpp"
#include "host/trace/sample_queue.hpp"
#include "host/trace/trace_maps.hpp"
#include "host/trace/unwinder.hpp"
#include "model/trace/site.hpp"

namespace rdma {

// Turns samples of stacks into named sites, and teaches the programs to know each path again. It
// has threads of its own, so a file that hangs costs only names. A sample's bytes go no further.
class SiteFinder {
 public:
  static constexpr std::size_t kMaxSites = 2048;
  static constexpr std::size_t kMaxSamples = 16384;

  SiteFinder(Roots roots, const TraceMaps& maps);

  // Takes the id of a site or of a sample. Null if that is not known, or not yet.
  SiteRef find(std::uint64_t id) const;
  // Whether find() may yet know that id.
  bool is_pending(std::uint64_t id) const;
  std::uint64_t dropped_samples() const;

 private:
  void receive(const std::stop_token& stop);
  void work(const std::stop_token& stop);
  SampleQueue::Sample next_sample();
  void learn(const trace_sample& sample);
  // The id of the site of a path that the programs have been taught.
  std::optional<std::uint64_t> recognise(const trace_sample& sample) const;
  // Call it with the lock held.
  void remember(std::uint64_t sample, std::uint64_t site);
  void teach(const trace_sample& sample, std::span<const UnwoundFrame> frames, std::uint64_t site);
  void forget_all();

  const int ring_;
  const BpfMap<trace_depth, trace_layouts> layouts_;
  const BpfMap<__u64, __u64> paths_;
  const Roots roots_;
  std::size_t replaced_layouts_ = 0;
  Time paid_until_;

  mutable std::mutex mutex_;
  SampleQueue queue_;
  std::uint64_t being_named_ = 0;
  std::unordered_map<std::uint64_t, SiteRef> sites_;
  std::unordered_map<std::uint64_t, std::uint64_t> sites_of_samples_;
  std::deque<std::uint64_t> samples_;  // the oldest first

  // The ring is emptied apart from the slow work, so that no sample waits behind another.
  std::jthread receiver_;
  std::jthread worker_;
};

}  // namespace rdma
