#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "host/trace/bpf_map.hpp"
#include "host/trace/trace_maps.hpp"
#include "host/trace/unwinder.hpp"
#include "model/trace/site.hpp"

namespace rdma {

// Turns samples of stacks into named sites, and teaches the programs to know each path again. It
// has a thread of its own, so a file that hangs costs only names. A sample's bytes go no further.
class SiteFinder {
 public:
  static constexpr std::size_t kMaxSites = 2048;
  static constexpr std::size_t kMaxSamples = 16384;

  SiteFinder(Roots roots, const TraceMaps& maps);

  // Takes the id of a site or of a sample. Null if that is not known, or not yet.
  SiteRef find(std::uint64_t id) const;
  // Whether samples may still be waiting.
  bool is_busy() const { return is_busy_; }

 private:
  void run(const std::stop_token& stop);
  void learn(const trace_sample& sample);
  SiteRef recognise(const trace_sample& sample) const;
  void remember(const trace_sample& sample, SiteRef site);
  void teach(const trace_sample& sample, const std::vector<UnwoundFrame>& frames,
             std::uint64_t site);
  void forget_all();
  void rest_after(Duration work);

  const int ring_;
  const BpfMap<trace_depth, trace_layouts> layouts_;
  const BpfMap<__u64, __u64> paths_;
  const Roots roots_;
  std::size_t replaced_layouts_ = 0;
  Time paid_until_;
  std::atomic<bool> is_busy_ = false;

  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, SiteRef> sites_;
  std::unordered_map<std::uint64_t, std::uint64_t> sites_of_samples_;
  std::deque<std::uint64_t> samples_;  // the oldest first

  std::jthread thread_;
};

}  // namespace rdma
