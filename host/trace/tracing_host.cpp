#include "host/trace/tracing_host.hpp"

#include <bpf/libbpf.h>
#include <malloc.h>

#include <algorithm>

#include "host/trace/count_reader.hpp"
#include "host/trace/privileges.hpp"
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

TraceFeature examine_call_sites(const Roots& roots, const std::vector<TraceFeature>& others) {
  TraceFeature feature = *std::ranges::find(others, kObjectsFeature, &TraceFeature::name);
  feature.name = "call_sites";
  if (!feature.is_attached()) return feature;
#if !defined(__x86_64__) && !defined(__aarch64__)
  return {feature.name, "stacks are unwound only on x86-64 and arm64"};
#endif
  if (!is_in_host_pid_namespace(roots)) {
    return {feature.name, "the exporter is not in the host's pid namespace",
            "share the host's: hostPID: true, or --pid=host"};
  }
  if (!has_sys_ptrace()) {
    return {feature.name, "the exporter lacks CAP_SYS_PTRACE",
            "give it that, and CAP_DAC_READ_SEARCH for programs that only their owners may read"};
  }
  return feature;
}

class TracingHost : public LiveHost {
 public:
  explicit TracingHost(const Roots& roots) : LiveHost(roots), probes_(roots) {
    features_.push_back(examine_call_sites(roots, features_));
  }

  Result<void> begin(const Roots& roots, bool keeps_sys_admin) {
    auto dropped = drop_attach_privileges(
        keeps_sys_admin, [this] { return !probes_.is_attached() || read_globals().has_value(); });
    if (!dropped || !probes_.is_attached()) return dropped;
    counts_.emplace(probes_);
    if (is_in_host_pid_namespace(roots)) sites_.emplace(roots, probes_);
    return {};
  }

  const std::vector<TraceFeature>& features() const { return features_; }

  Result<std::string> answer(const Query& query) override {
    if (query.operation != Operation::trace) return LiveHost::answer(query);
    const std::lock_guard lock(mutex_);
    TraceDigest digest{++sequence_, features_};
    if (!counts_) return encode_digest(digest);
    digest.lost_events = read_globals().value_or(trace_globals()).lost;
    return add_objects(digest).and_then([&] { return counts_->add_to(digest); }).map([&] {
      return encode_digest(digest);
    });
  }

 private:
  using ObjectMap = BpfMap<__u64, trace_object>;

  std::optional<trace_globals> read_globals() const {
    return BpfMap<__u32, trace_globals>(probes_.map(".bss")).find(0);
  }

  std::vector<trace_newest> newest_mrs() const {
    std::vector<trace_newest> by_cpu(static_cast<std::size_t>(cpus_));
    const __u32 first = 0;
    if (cpus_ > 0) bpf_map_lookup_elem(probes_.map("newest_mr"), &first, by_cpu.data());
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
      if (const std::uint64_t site = site_of(object)) births.add(object, site);
    }
    const auto add_birth = [&](__u64 /*address*/, const trace_object& object) {
      if (const std::uint64_t site = site_of(object)) return births.add(object, site);
      if (object.site != 0) unnamed_births_.push_back(object);
    };
    // These first, since an MR moves from here into the map.
    for (const auto& [address, object] : newest_mrs()) {
      if (address != 0) add_birth(address, object);
    }
    auto read = ObjectMap(probes_.map("births")).take_each(add_birth);
    if (!read) return read;
    read = ObjectMap(probes_.map("untracked")).each([&](__u64, const trace_object& object) {
      untracked.add(object, site_of(object));
    });
    digest.births = std::move(births).take();
    digest.untracked = std::move(untracked).take();
    return read;
  }

  const Probes probes_;
  const int cpus_ = std::max(libbpf_num_possible_cpus(), 0);
  std::vector<TraceFeature> features_ = probes_.features();
  std::optional<SiteFinder> sites_;
  std::mutex mutex_;
  std::optional<CountReader> counts_;
  std::uint64_t sequence_ = 0;
  // Their samples may not have been unwound yet, so they get a second chance in the next digest.
  std::vector<trace_object> unnamed_births_;
};

}  // namespace

Result<Tracing> start_tracing(const Roots& roots, bool keeps_sys_admin) {
  const auto host = std::make_shared<TracingHost>(roots);
  ::malloc_trim(0);  // libbpf has had the kernel's whole BTF in memory
  return host->begin(roots, keeps_sys_admin).map([&] { return Tracing{host, host->features()}; });
}

}  // namespace rdma
