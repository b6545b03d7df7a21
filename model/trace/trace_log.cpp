#include "model/trace/trace_log.hpp"

#include <utility>

namespace rdma {
namespace {

// For what belongs to a device that has gone, or to a table that is not read.
constexpr Duration kUnclaimed = std::chrono::minutes(15);

}  // namespace

void TraceLog::set_status(std::vector<TraceFeature> features, std::uint64_t lost_events,
                          std::uint64_t dropped_samples) {
  const std::lock_guard lock(mutex_);
  features_ = std::move(features);
  lost_in_kernel_ = lost_events;
  dropped_samples_ = dropped_samples;
}

SiteRef TraceLog::share(CallSite site) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<const CallSite>& known = sites_[site.id];
  SiteRef shared = known.lock();
  if (!shared) known = shared = std::make_shared<const CallSite>(std::move(site));
  return shared;
}

TraceLog::Key TraceLog::key_of(const FailedCalls& calls) {
  return {
      0, calls.workload, calls.process.comm, {calls.device, calls.verb, calls.error, calls.cause}};
}

void TraceLog::add_failures(FailedCalls calls, Time now) {
  const std::lock_guard lock(mutex_);
  FailedCalls* const known = failures_.find_or_add(key_of(calls), now);
  if (known == nullptr) {
    lost_here_ += calls.count;
    return;
  }
  const std::uint64_t count = known->count + calls.count;
  if (calls.time >= known->time) *known = std::move(calls);
  known->count = count;
}

void TraceLog::add_harm(FailedCalls call, Time now) {
  const std::lock_guard lock(mutex_);
  FailedCalls* const known = harms_.find_or_add(key_of(call), now);
  if (known == nullptr) {
    ++lost_here_;
  } else if (call.time >= known->time) {
    *known = std::move(call);
  }
}

void TraceLog::add_creations(std::uint32_t device, const CreatedObjects& created, Time now) {
  const std::lock_guard lock(mutex_);
  std::uint64_t* const count =
      creations_.find_or_add({device, created.workload, {}, {created.kind}}, now);
  (count != nullptr ? *count : lost_here_) += created.count;
}

void TraceLog::add_registration_times(std::uint32_t device, const Histogram& times, Time now) {
  const std::lock_guard lock(mutex_);
  auto& [sum, time] = registration_times_[device];
  for (std::size_t at = 0; at < Histogram::kBuckets; ++at) sum.counts[at] += times.counts[at];
  sum.seconds += times.seconds;
  time = now;
}

void TraceLog::add_births(std::uint32_t device, const std::string& kind, const Birth& birth,
                          const std::vector<std::uint32_t>& ids, Time now) {
  const std::lock_guard lock(mutex_);
  std::size_t waiting = 0;
  for (const auto& [table, births] : births_) waiting += births.value.size();
  if (waiting + ids.size() > kMaxWaitingBirths) {
    lost_here_ += ids.size();
    return;
  }
  Births& births = births_.try_emplace({device, kind}, Dated<Births>{{}, now}).first->second.value;
  const auto shared = std::make_shared<const Birth>(birth);
  for (const std::uint32_t id : ids) births[id] = shared;
}

void TraceLog::add_connected(std::uint32_t device, ConnectedQps qps, Time now) {
  const std::lock_guard lock(mutex_);
  connected_.try_emplace(device, Dated<std::vector<ConnectedQps>>{{}, now})
      .first->second.value.push_back(std::move(qps));
}

std::vector<ConnectedQps> TraceLog::take_connected(std::uint32_t device) {
  const std::lock_guard lock(mutex_);
  auto node = connected_.extract(device);
  return node ? std::move(node.mapped().value) : std::vector<ConnectedQps>();
}

void TraceLog::add_incident(Incident incident) {
  const std::lock_guard lock(mutex_);
  if (incidents_.size() < kMaxWaitingIncidents) {
    incidents_.push_back(std::move(incident));
  } else {
    lost_here_ += incident.count;
  }
}

void TraceLog::set_untracked(std::shared_ptr<const Untracked> untracked) {
  const std::lock_guard lock(mutex_);
  untracked_ = std::move(untracked);
}

void TraceLog::expire(const std::set<std::string>& running_workloads, Time now) {
  const std::lock_guard lock(mutex_);
  failures_.expire(running_workloads, now);
  harms_.expire(running_workloads, now);
  creations_.expire(running_workloads, now);
  std::erase_if(births_, [&](const auto& one) { return now - one.second.time > kUnclaimed; });
  std::erase_if(connected_, [&](const auto& one) { return now - one.second.time > kUnclaimed; });
  std::erase_if(registration_times_, [&](const auto& one) {
    return now - one.second.time > kUnclaimed && !shown_devices_.contains(one.first);
  });
  std::erase_if(sites_, [](const auto& one) { return one.second.expired(); });
}

TraceLog::Births TraceLog::take_births(std::uint32_t device, std::string_view kind) {
  const std::lock_guard lock(mutex_);
  auto node = births_.extract({device, std::string(kind)});
  return node ? std::move(node.mapped().value) : Births();
}

void TraceLog::give_back_births(std::uint32_t device, std::string_view kind, Births births,
                                Time now) {
  if (births.empty()) return;
  const std::lock_guard lock(mutex_);
  Dated<Births>& waiting = births_[{device, std::string(kind)}];
  waiting.value.merge(births);
  waiting.time = now;
}

std::shared_ptr<const TraceLog::Untracked> TraceLog::untracked() const {
  const std::lock_guard lock(mutex_);
  return untracked_;
}

std::vector<FailedCalls> TraceLog::failures() const {
  std::map<Key, FailedCalls> merged;
  for (const auto& [key, entry] : failures_.entries()) merged.emplace(key, entry.value);
  for (const auto& [key, entry] : harms_.entries()) {
    FailedCalls& calls = merged[key];
    const FailedCalls counted = std::exchange(calls, entry.value);
    calls.count = counted.count;
    calls.time = std::max(calls.time, counted.time);
  }
  std::vector<FailedCalls> all;
  for (auto& [key, calls] : merged) all.emplace_back(std::move(calls)).workload = key.workload;
  std::ranges::stable_sort(all, std::greater(), &FailedCalls::time);
  return all;
}

std::optional<TraceView> TraceLog::view(const std::map<std::uint32_t, std::string>& devices,
                                        const std::function<bool(std::string_view)>& wants_device) {
  const std::lock_guard lock(mutex_);
  if (features_.empty()) return std::nullopt;
  TraceView view{features_, lost_in_kernel_ + lost_here_, failures()};
  view.dropped_samples = dropped_samples_;
  std::erase_if(view.failures, [&](const FailedCalls& calls) {
    return !calls.device.empty() && !wants_device(calls.device);
  });
  for (const auto& [key, entry] : creations_.entries()) {
    if (!devices.contains(key.device)) continue;
    view.creations.push_back({devices.at(key.device), key.workload, key.what[0], entry.value});
  }
  for (Incident& incident : std::exchange(incidents_, {})) {
    if (devices.contains(incident.device_index))
      incident.device = devices.at(incident.device_index);
    if (!incident.device.empty() || incident.device_index == UINT32_MAX)
      view.incidents.push_back(std::move(incident));
  }
  shown_devices_.clear();
  for (const auto& [device, times] : registration_times_) {
    if (!devices.contains(device)) continue;
    shown_devices_.insert(device);
    view.registration_times[devices.at(device)] = times.value;
  }
  return view;
}

}  // namespace rdma
