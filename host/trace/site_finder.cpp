#include "host/trace/site_finder.hpp"

#include <bpf/libbpf.h>
#include <re2/re2.h>

#include <csignal>
#include <cstring>

#include "host/trace/symbols.hpp"

namespace rdma {
namespace {

// Open files are closed after this long without a sample.
constexpr int kIdleMilliseconds = 3000;
// The thread may work for this long at once, and beyond that for one part in kRestFactor.
constexpr Duration kBurst = std::chrono::seconds(5);
constexpr int kRestFactor = 10;
constexpr std::size_t kMaxNamedFrames = 16;
constexpr std::size_t kMaxFilePathBytes = 400;

std::uint64_t id_of(const std::vector<UnwoundFrame>& frames) {
  std::uint64_t id = 1;
  for (const UnwoundFrame& frame : frames) {
    id = trace_mix(id, std::hash<std::string>()(frame.mapped.path + frame.build_id));
    id = trace_mix(trace_mix(id, frame.build_id.empty() ? frame.mapped.inode : 0), frame.offset);
  }
  return id;
}

// Much of libibverbs is inline functions of its headers.
bool is_inlined_verb(const CallFrame& frame) {
  static const RE2 pattern(R"((^|/)(infiniband/(verbs|\w+dv)|rdma/rdma_(verbs|cma))\.h:\d+$)",
                           RE2::Latin1);
  return RE2::PartialMatch(frame.source, pattern);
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

SiteFinder::SiteFinder(const Roots& roots, const Probes& probes)
    : ring_(probes.map("samples")),
      layouts_(probes.map("layouts")),
      paths_(probes.map("paths")),
      files_(roots),
      thread_(start_without_signals([this](const std::stop_token& stop) { run(stop); })) {}

void SiteFinder::run(const std::stop_token& stop) {
  const auto take = [](void* data, void* sample, std::size_t /*size*/) {
    SiteFinder& self = *static_cast<SiteFinder*>(data);
    const Time began = Clock::now();
    try {
      self.learn(*static_cast<const trace_sample*>(sample));
    } catch (const std::bad_alloc&) {
      self.files_.close_all();
    }
    self.rest_after(began);
    return 0;
  };
  const std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring(
      ring_buffer__new(ring_, take, this, nullptr), ring_buffer__free);
  while (ring && !stop.stop_requested()) {
    if (ring_buffer__poll(ring.get(), kIdleMilliseconds) == 0) files_.close_all();
  }
}

void SiteFinder::rest_after(Time began) {
  const Time now = Clock::now();
  // A file that hung has cost no CPU time, so it earns no long rest.
  paid_until_ = std::max(paid_until_, now) + kRestFactor * std::min(now - began, kBurst);
  std::this_thread::sleep_until(paid_until_ - kRestFactor * kBurst);
}

void SiteFinder::learn(const trace_sample& sample) {
  const std::vector<UnwoundFrame> frames = unwind(sample, files_);
  if (frames.empty()) return;
  const std::uint64_t id = id_of(frames);
  const bool is_new = find(id) == nullptr;
  if (is_new && sites_.size() == kMaxSites) forget_all();
  // First, since naming can take seconds, in which a busy path would go on being sampled.
  teach(sample, frames, id);
  SiteRef site =
      is_new ? std::make_shared<const CallSite>(name_site(sample.pid, frames, id)) : nullptr;
  const std::lock_guard lock(mutex_);
  if (is_new) sites_[id] = std::move(site);
  sites_of_samples_[samples_.emplace_back(sample.id)] = id;
  if (samples_.size() > kMaxSamples) {
    sites_of_samples_.erase(samples_.front());
    samples_.pop_front();
  }
}

void SiteFinder::teach(const trace_sample& sample, const std::vector<UnwoundFrame>& frames,
                       std::uint64_t site) {
  std::array<__u16, TRACE_FRAMES> slots{};
  __u64 path = trace_path_seed(&sample.depth);
  std::size_t count = 0;
  for (const UnwoundFrame& frame : frames) {
    if (!frame.slot) continue;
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

CallSite SiteFinder::name_site(std::uint32_t pid, const std::vector<UnwoundFrame>& frames,
                               std::uint64_t id) {
  CallSite site{id};
  for (const UnwoundFrame& frame : frames) {
    ProcessFiles::FileRef file = files_.open(pid, frame.mapped);
    if (file && !file->has_debug_sections()) {
      if (auto debug = files_.open_debug_file(pid, file->build_id())) file = std::move(debug);
    }
    for (CallFrame& named : file ? name_address(*file, frame.offset) : std::vector<CallFrame>(1)) {
      if (site.frames.size() == kMaxNamedFrames) break;
      if (site.frames.empty() && is_inlined_verb(named)) continue;
      named.file = frame.mapped.path.substr(0, kMaxFilePathBytes);
      named.build_id = frame.build_id;
      named.offset = frame.offset;
      site.frames.push_back(std::move(named));
    }
  }
  return site;
}

// The paths that are still in use are then learned again.
void SiteFinder::forget_all() {
  std::ignore = paths_.take_each([](__u64, __u64) {});
  const std::lock_guard lock(mutex_);
  sites_.clear();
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
