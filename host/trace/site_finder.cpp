#include "host/trace/site_finder.hpp"

#include <bpf/libbpf.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "host/trace/site_names.hpp"

namespace rdma {
namespace {

constexpr int kStopCheckMilliseconds = 3000;
// The thread and its children may use this much CPU time at once, and beyond that a tenth of a
// core.
constexpr Duration kBurst = std::chrono::seconds(5);
constexpr int kRestFactor = 10;
constexpr Duration kIdlePause = std::chrono::milliseconds(500);

// Sites are told apart by the application's frames, whichever way a library has taken below them.
std::span<const UnwoundFrame> own_frames(const std::vector<UnwoundFrame>& frames) {
  const auto own = std::ranges::find_if(
      frames, [](const UnwoundFrame& one) { return !is_communication_library(one.mapped.path); });
  return {own != frames.end() ? own : frames.begin(), frames.end()};
}

bool is_alive(std::uint32_t pid) {
  return ::kill(static_cast<pid_t>(pid), 0) == 0 || errno != ESRCH;
}

std::uint64_t id_of(std::span<const UnwoundFrame> frames) {
  std::uint64_t id = 1;
  for (const UnwoundFrame& frame : frames) {
    id = trace_mix(id, std::hash<std::string>()(frame.mapped.path + frame.build_id));
    id = trace_mix(trace_mix(id, frame.build_id.empty() ? frame.mapped.inode : 0), frame.offset);
  }
  return id;
}

// Time on the clock would also count the wait for a busy core, or for a file.
Duration cpu_time_spent() {
  Duration sum{};
  for (const int whose : {int{RUSAGE_THREAD}, int{RUSAGE_CHILDREN}}) {
    rusage usage{};
    ::getrusage(whose, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      sum += std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    }
  }
  return sum;
}

bool has_names(const CallSite& site) {
  return std::ranges::any_of(site.frames, [](const auto& one) { return !one.function.empty(); });
}

// The commands wait for signals, which they can only if no other thread takes them.
template <typename Work>
std::jthread start_without_signals(Work work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::jthread thread(std::move(work));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace

SiteFinder::SiteFinder(Roots roots, const TraceMaps& maps)
    : ring_(maps["samples"]),
      layouts_(maps["layouts"]),
      paths_(maps["paths"]),
      roots_(std::move(roots)),
      receiver_(start_without_signals([this](const std::stop_token& stop) { receive(stop); })),
      worker_(start_without_signals([this](const std::stop_token& stop) { work(stop); })) {}

void SiteFinder::receive(const std::stop_token& stop) {
  const auto take = [](void* data, void* bytes, std::size_t /*size*/) {
    SiteFinder& self = *static_cast<SiteFinder*>(data);
    const trace_sample& sample = *static_cast<const trace_sample*>(bytes);
    try {
      const std::lock_guard lock(self.mutex_);
      self.queue_.add(sample, Clock::now());
    } catch (const std::bad_alloc&) {
      return 0;  // A later call by this path is sampled again.
    }
    return 0;
  };
  const std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring(
      ring_buffer__new(ring_, take, this, nullptr), ring_buffer__free);
  while (ring && !stop.stop_requested()) ring_buffer__poll(ring.get(), kStopCheckMilliseconds);
}

// Null if it must wait.
SampleQueue::Sample SiteFinder::next_sample() {
  const std::lock_guard lock(mutex_);
  const Time now = Clock::now();
  const Duration debt = (paid_until_ - now) / kRestFactor;
  queue_.keep_processes(is_alive);
  return debt < kBurst ? queue_.next(now, debt <= Duration()) : nullptr;
}

void SiteFinder::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      const SampleQueue::Sample sample = next_sample();
      if (!sample) {
        std::this_thread::sleep_for(kIdlePause);
        continue;
      }
      const Duration spent = cpu_time_spent();
      learn(*sample);
      paid_until_ = std::max(paid_until_, Clock::now()) + kRestFactor * (cpu_time_spent() - spent);
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(kIdlePause);
    }
  }
}

// As the programs do it, in known_site().
std::optional<std::uint64_t> SiteFinder::recognise(const trace_sample& sample) const {
  const trace_layouts known = layouts_.find(sample.depth).value_or(trace_layouts());
  for (const auto& slots : known.slots) {
    if (slots[0] == 0) break;
    __u64 path = trace_path_seed(&sample.depth);
    for (const __u16 slot : slots) {
      if (slot != 0) path = trace_mix(path, sample.stack[slot - 1]);
    }
    if (const auto site = paths_.find(path)) return site;
  }
  return std::nullopt;
}

void SiteFinder::learn(const trace_sample& sample) {
  std::vector<UnwoundFrame> frames;
  std::optional<std::uint64_t> id = recognise(sample);
  if (!id) frames = unwind(roots_, sample);
  if (!frames.empty()) id = id_of(own_frames(frames));
  const SiteRef known = id ? find(*id) : nullptr;
  // The process that showed this site first may have exited before its files were read.
  const bool needs_names = !frames.empty() && (!known || !has_names(*known));
  if (needs_names && sites_.size() == kMaxSites) forget_all();
  {
    const std::lock_guard lock(mutex_);
    if (needs_names) being_named_ = *id;
    // First, since naming can take seconds, in which a busy path would go on being sampled.
    if (!frames.empty()) teach(sample, own_frames(frames), *id);
    // Samples of one path pile up while the first is unwound. If it cannot be, neither can they.
    const bool is_taught = recognise(sample).has_value();
    queue_.remove_like(sample, [&](const trace_sample& one) {
      const auto site = one.id == sample.id ? id : recognise(one);
      if (site) remember(one.id, *site);
      return site || !is_taught;
    });
  }
  if (!needs_names) return;
  auto site =
      std::make_shared<const CallSite>(CallSite{*id, name_frames(roots_, sample.pid, frames)});
  const std::lock_guard lock(mutex_);
  sites_[*id] = std::move(site);
  being_named_ = 0;
}

void SiteFinder::remember(std::uint64_t sample, std::uint64_t site) {
  sites_of_samples_[samples_.emplace_back(sample)] = site;
  if (samples_.size() > kMaxSamples) {
    sites_of_samples_.erase(samples_.front());
    samples_.pop_front();
  }
}

void SiteFinder::teach(const trace_sample& sample, std::span<const UnwoundFrame> frames,
                       std::uint64_t site) {
  std::array<__u16, TRACE_FRAMES> slots{};
  __u64 path = trace_path_seed(&sample.depth);
  std::size_t count = 0;
  for (const UnwoundFrame& frame : frames) {
    // The slot is the word of a child that has parsed a stranger's files.
    if (!frame.slot || *frame.slot >= std::size(sample.stack) || count == slots.size()) continue;
    slots.at(count++) = static_cast<__u16>(*frame.slot + 1);
    path = trace_mix(path, sample.stack[*frame.slot]);
  }
  if (count == 0) return;
  paths_.store(path, site);
  trace_layouts known = layouts_.find(sample.depth).value_or(trace_layouts());
  auto* row = std::ranges::find_if(
      known.slots, [&](const auto& one) { return one[0] == 0 || std::ranges::equal(one, slots); });
  if (row == std::end(known.slots)) row = &known.slots[replaced_layouts_++ % TRACE_LAYOUTS];
  std::ranges::copy(slots, *row);
  layouts_.store(sample.depth, known);
}

// The paths that are still in use are then learned again.
void SiteFinder::forget_all() {
  std::ignore = paths_.take_each([](__u64, __u64) {});
  const std::lock_guard lock(mutex_);
  sites_.clear();
}

bool SiteFinder::is_pending(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto sample = sites_of_samples_.find(id);
  return queue_.holds(id) ||
         being_named_ == (sample != sites_of_samples_.end() ? sample->second : id);
}

std::uint64_t SiteFinder::dropped_samples() const {
  const std::lock_guard lock(mutex_);
  return queue_.dropped();
}

SiteRef SiteFinder::find(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  if (const auto sample = sites_of_samples_.find(id); sample != sites_of_samples_.end()) {
    id = sample->second;
  }
  const auto site = sites_.find(id);
  return site != sites_.end() ? site->second : nullptr;
}

}  // namespace rdma
