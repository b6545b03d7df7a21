#include "host/trace/tracing_host.hpp"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>

#include "host/files.hpp"
#include "host/trace/attacher.hpp"
#include "host/trace/count_reader.hpp"
#include "host/trace/features.hpp"
#include "host/trace/site_finder.hpp"

namespace rdma {
namespace {

// Sorts objects into the groups of a digest.
class ObjectGroups {
 public:
  void add(const trace_object& object, std::uint64_t site) {
    groups_[{object.device, object.kind, site, object.pid, object.started}].push_back(object.id);
  }

  std::vector<TraceDigest::Objects> take() && {
    std::vector<TraceDigest::Objects> all;
    for (auto& [key, ids] : groups_) {
      const auto& [device, kind, site, pid, started] = key;
      all.push_back({device, kind, site, pid, started, std::move(ids)});
    }
    return all;
  }

 private:
  std::map<std::tuple<__u32, __u32, std::uint64_t, __u32, __u64>, std::vector<std::uint32_t>>
      groups_;
};

// The programs know processes by their ids in the host's pid namespace, whose inode is fixed.
bool is_in_host_pid_namespace(const Roots& roots) {
  return query_file(Operation::inode, AT_FDCWD, roots.resolve(Root::procfs, "self/ns/pid")) ==
         std::to_string(0xEFFFFFFCU);
}

std::optional<TraceFeature> obstacle_to_call_sites([[maybe_unused]] const Roots& roots) {
#if !defined(__x86_64__) && !defined(__aarch64__)
  return {{"", "stacks are unwound only on x86-64 and arm64"}};
#endif
  if (!is_in_host_pid_namespace(roots)) {
    return {{"", "the exporter is not in the host's pid namespace",
             "share the host's: hostPID: true, or --pid=host"}};
  }
  if (!has_capability(CAP_SYS_PTRACE)) {
    return {{"", "the exporter lacks CAP_SYS_PTRACE",
             "give it that, and CAP_DAC_READ_SEARCH for programs that only their owners may read"}};
  }
  return std::nullopt;
}

class TracingHost : public LiveHost {
 public:
  explicit TracingHost(const Roots& roots)
      : LiveHost(roots),
        obstacle_(obstacle_to_tracing(roots)),
        obstacle_to_sites_(obstacle_to_call_sites(roots)) {}

  Result<void> begin(const Roots& roots, Capabilities kept) {
    if (!obstacle_) make_maps(roots);
    if (!maps_) return keep_only(kept);
    attacher_.emplace(roots, *maps_);
    // Before Linux 5.19, every use of a map may need CAP_BPF, which CAP_SYS_ADMIN implies.
    if (!works_with_only({}, [this] { return globals().find(0).has_value(); })) {
      kept.insert(has_capability(CAP_BPF) ? CAP_BPF : CAP_SYS_ADMIN);
    }
    return keep_only(kept).map([&] {
      counts_.emplace(*maps_);
      if (obstacle_to_sites_) return;
      // A core dump would hold the bytes of strangers' stacks. A limit of 0 would not stop one that
      // goes to a pipe.
      const rlimit none{1, 1};
      ::setrlimit(RLIMIT_CORE, &none);
      sites_.emplace(roots, *maps_);
    });
  }

  std::vector<TraceFeature> features() {
    auto all = attacher_ ? attacher_->features() : all_held_up_by(obstacle_.value());
    const TraceFeature objects = *std::ranges::find(all, kObjectsFeature, &TraceFeature::name);
    all.push_back(objects.is_attached() ? obstacle_to_sites_.value_or(objects) : objects);
    all.back().name = "call_sites";
    return all;
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    if (attacher_) attacher_->stop();
  }

  Result<std::string> answer(const Query& query) override {
    if (query.operation != Operation::trace) return LiveHost::answer(query);
    const std::lock_guard lock(mutex_);
    TraceDigest digest{++sequence_, features()};
    if (!counts_) return encode_digest(digest);
    const trace_globals counts = globals().find(0).value_or(trace_globals());
    digest.lost_events = counts.lost;
    digest.dropped_samples = counts.dropped_samples + (sites_ ? sites_->dropped_samples() : 0);
    return add_objects(digest).and_then([&] { return counts_->add_to(digest); }).map([&] {
      return encode_digest(digest);
    });
  }

 private:
  using ObjectMap = BpfMap<__u64, trace_object>;

  int map(const char* name) const { return (*maps_)[name]; }
  BpfMap<__u32, trace_globals> globals() const { return BpfMap<__u32, trace_globals>(map(".bss")); }

  void make_maps(const Roots& roots) {
    auto made = TraceMaps::create();
    ::malloc_trim(0);  // libbpf has had the kernel's whole BTF in memory
    if (!made) {
      obstacle_ = obstacle_of_error(made.error().code);
      return;
    }
    maps_ = std::move(*made);
    globals().store(
        0, {.own_pid = is_in_host_pid_namespace(roots) ? static_cast<__u32>(::getpid()) : 0,
            .page_bytes = static_cast<__u32>(::getpagesize()),
            .copies_stacks = obstacle_to_sites_ ? 0U : 1U});
  }

  std::vector<trace_newest> newest_mrs() const {
    std::vector<trace_newest> by_cpu(static_cast<std::size_t>(cpus_));
    const __u32 first = 0;
    if (cpus_ > 0) bpf_map_lookup_elem(map("newest_mr"), &first, by_cpu.data());
    return by_cpu;
  }

  Result<void> add_objects(TraceDigest& digest) {
    std::set<std::uint64_t> listed;
    const auto site_of = [&](const trace_object& object) -> std::uint64_t {
      const SiteRef site = sites_ ? sites_->find(object.site) : nullptr;
      if (site && listed.insert(site->id).second) digest.sites.push_back(*site);
      return site ? site->id : 0;
    };
    ObjectGroups births;
    ObjectGroups untracked;
    for (const trace_object& object : std::exchange(unnamed_births_, {})) {
      // In this order, since the site may become known in between.
      const bool is_pending = sites_ && sites_->is_pending(object.site);
      if (const std::uint64_t site = site_of(object)) {
        births.add(object, site);
      } else if (is_pending && unnamed_births_.size() < TRACE_MAX_BIRTHS) {
        unnamed_births_.push_back(object);
      }
    }
    const auto add_birth = [&](__u64 /*address*/, const trace_object& object) {
      const std::uint64_t site = site_of(object);
      births.add(object, site);
      if (site == 0 && object.site != 0) unnamed_births_.push_back(object);
    };
    // These first, since an MR moves from here into the map.
    for (const auto& [address, object] : newest_mrs()) {
      if (address != 0) add_birth(address, object);
    }
    auto read = ObjectMap(map("births")).take_each(add_birth);
    if (!read) return read;
    read = ObjectMap(map("untracked")).each([&](__u64, const trace_object& object) {
      untracked.add(object, site_of(object));
    });
    digest.births = std::move(births).take();
    digest.untracked = std::move(untracked).take();
    return read;
  }

  std::optional<TraceFeature> obstacle_;
  const std::optional<TraceFeature> obstacle_to_sites_;
  std::optional<TraceMaps> maps_;
  std::optional<Attacher> attacher_;
  const int cpus_ = std::max(libbpf_num_possible_cpus(), 0);
  std::optional<SiteFinder> sites_;
  std::mutex mutex_;
  std::optional<CountReader> counts_;
  std::uint64_t sequence_ = 0;
  // Their samples may not have been unwound yet, so later digests try again.
  std::vector<trace_object> unnamed_births_;
};

}  // namespace

Result<Tracing> start_tracing(const Roots& roots, const Capabilities& kept) {
  const auto host = std::make_shared<TracingHost>(roots);
  return host->begin(roots, kept).map([&] {
    return Tracing{host, host->features(), [host] { host->stop(); }};
  });
}

}  // namespace rdma
