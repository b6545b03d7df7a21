#include "host/trace/sample_queue.hpp"

#include <algorithm>
#include <cstring>

namespace rdma {
namespace {

SampleQueue::Sample unpacked(const std::string& bytes) {
  auto sample = std::make_unique<trace_sample>();
  std::memcpy(sample.get(), bytes.data(), bytes.size());
  return sample;
}

}  // namespace

void SampleQueue::add(const trace_sample& sample, Time now) {
  Group& group =
      groups_.try_emplace(trace_path_seed(&sample.depth), Group{sample.pid, now, now, now})
          .first->second;
  group.last = now;
  const std::size_t size = offsetof(trace_sample, stack) +
                           std::min<std::size_t>(sample.stack_bytes, sizeof sample.stack);
  group.samples.emplace_back(reinterpret_cast<const char*>(&sample), size);
  ids_.insert(sample.id);
  for (bytes_ += size; bytes_ > kMaxBytes; ++dropped_) drop_one();
}

void SampleQueue::forget(const std::string& sample) {
  std::uint64_t id = 0;
  std::memcpy(&id, sample.data() + offsetof(trace_sample, id), sizeof id);
  ids_.erase(id);
  bytes_ -= sample.size();
}

// From the oldest path that has not recurred, or else from the one with the most samples.
void SampleQueue::drop_one() {
  const auto least_needed = std::ranges::min_element(groups_, {}, [](const auto& one) {
    const Group& group = one.second;
    return std::tuple(group.recurs(), group.recurs() ? ~group.samples.size() : 0, group.first);
  });
  std::vector<std::string>& samples = least_needed->second.samples;
  forget(samples.front());
  samples.erase(samples.begin());
  if (samples.empty()) groups_.erase(least_needed);
}

// Paths that recur take turns. Of the others the newest is first, which is no part of a start-up.
SampleQueue::Sample SampleQueue::next(Time now, bool has_spare_time) {
  Group* recurring = nullptr;
  Group* one_off = nullptr;
  for (auto& [depth, group] : groups_) {
    if (group.recurs()) {
      if (recurring == nullptr || group.turn < recurring->turn) recurring = &group;
    } else if (has_spare_time && now - group.first >= kWaitOfAOneOff) {
      if (one_off == nullptr || group.first > one_off->first) one_off = &group;
    }
  }
  Group* const chosen = recurring != nullptr ? recurring : one_off;
  if (chosen == nullptr) return nullptr;
  chosen->turn = now;
  return unpacked(chosen->samples.back());
}

void SampleQueue::remove_like(const trace_sample& sample,
                              const std::function<bool(const trace_sample&)>& is_done) {
  const auto group = groups_.find(trace_path_seed(&sample.depth));
  if (group == groups_.end()) return;
  std::erase_if(group->second.samples, [&](const std::string& one) {
    const bool goes = is_done(*unpacked(one));
    if (goes) forget(one);
    return goes;
  });
  if (group->second.samples.empty()) groups_.erase(group);
}

void SampleQueue::keep_processes(const std::function<bool(std::uint32_t)>& is_running) {
  std::erase_if(groups_, [&](const auto& one) {
    if (is_running(one.second.pid)) return false;
    for (const std::string& sample : one.second.samples) forget(sample);
    return true;
  });
}

}  // namespace rdma
