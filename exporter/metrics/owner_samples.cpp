#include <algorithm>

#include "base/strings.hpp"
#include "exporter/metrics/samples.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

using namespace metrics;

// Sums a holding over the objects that have the same key.
template <typename KeyOf>
auto tallies_by(const Holding& holding, const KeyOf& key_of) {
  std::map<std::decay_t<std::invoke_result_t<KeyOf, Traits>>, Tally> tallies;
  for (const auto& [traits, tally] : holding.by_traits) {
    tallies[std::invoke(key_of, traits)] += tally;
  }
  return tallies;
}

void add_unused(const std::string& kind, const Holding& holding, OwnerSamples& samples) {
  auto by_use = tallies_by(holding, &Traits::is_unused);
  by_use.erase(std::nullopt);
  if (!by_use.empty()) samples.add<kProcessUnusedResources>(by_use[true].objects, kind);
}

void add_qps(const Holding& qps, OwnerSamples& samples) {
  const auto key_of = [](const Traits& qp) { return std::tuple(qp.port, qp.type, qp.state); };
  for (const auto& [key, tally] : tallies_by(qps, key_of)) {
    const auto& [port, type, state] = key;
    samples.add<kProcessQps>(tally.objects, port, nldev::qp_type_name(type),
                             nldev::qp_state_name(state));
  }
}

void add_cm_ids(const Holding& cm_ids, OwnerSamples& samples) {
  const auto key_of = [](const Traits& id) { return std::tuple(id.port, id.port_space, id.state); };
  for (const auto& [key, tally] : tallies_by(cm_ids, key_of)) {
    const auto& [port, space, state] = key;
    samples.add<kProcessCmIds>(tally.objects, port, nldev::port_space_name(space),
                               nldev::cm_id_state_name(state));
  }
}

void add_cqs(const Holding& cqs, OwnerSamples& samples) {
  if (!cqs.has_sizes) return;
  for (const auto& [poll_context, tally] : tallies_by(cqs, &Traits::poll_context)) {
    samples.add<kProcessCqEntries>(tally.size, nldev::poll_context_name(poll_context));
  }
}

void add_mrs(const Holding& mrs, OwnerSamples& samples) {
  if (mrs.has_sizes) {
    samples.add<kProcessMrBytes>(mrs.all.size);
    auto by_size = tallies_by(mrs, &Traits::size);
    samples.add<kProcessImplicitOdpMrs>(by_size[Traits::Size::whole_address_space].objects);
    if (by_size.contains(Traits::Size::unreported)) {
      samples.add<kProcessUnsizedMrs>(by_size[Traits::Size::unreported].objects);
    }
  }
  for (std::size_t step = 0; mrs.has_ages && step < kAgeSteps.size(); ++step) {
    samples.add<kProcessAgedMrs>(mrs.aged[step].objects, kAgeSteps[step].name);
    if (mrs.has_sizes) samples.add<kProcessAgedMrBytes>(mrs.aged[step].size, kAgeSteps[step].name);
  }
}

void add_cgroup_history(const CgroupView& cgroup, const std::string& device, Samples& samples) {
  if (const auto peaks = cgroup.peaks.find(device); peaks != cgroup.peaks.end()) {
    for (const auto& [resource, value] : peaks->second) {
      samples.add<kCgroupPeak>(value, cgroup.path, device, resource);
    }
  }
  if (const auto events = cgroup.events.find(device); events != cgroup.events.end()) {
    for (const auto& [name, count] : events->second) {
      const auto parts = split(name, '.');
      if (parts.size() != 2) continue;
      samples.add<kCgroupEvents>(count, cgroup.path, device, parts[0], parts[1]);
    }
  }
}

}  // namespace

OwnerSamples samples_of_holder(const Holder& holder) {
  OwnerSamples samples;
  for (const auto& [kind, holding] : holder.held) {
    if (!holding) continue;
    samples.add<kProcessResources>(holding->all.objects, kind);
    const ObjectKind& traits = kind_of_object(kind);
    if (traits.has_users) add_unused(kind, *holding, samples);
    if (&traits == &kQp) add_qps(*holding, samples);
    if (&traits == &kCmId) add_cm_ids(*holding, samples);
    if (&traits == &kCq) add_cqs(*holding, samples);
    if (traits.is_memory) add_mrs(*holding, samples);
  }
  for (const auto& [key, value] : holder.counters) {
    samples.add<kProcessHwStat>(value, key.port, key.counter);
  }
  for (const auto& [kind, count] : holder.untracked) samples.add<kProcessUntracked>(count, kind);
  for (const auto& [counter, value] : holder.odp) samples.add<kProcessOdpStat>(value, counter);
  return samples;
}

// Every exported pid gets its info series, even one that /proc hides.
SampleList<2> samples_of_process(const Owner& process) {
  SampleList<2> samples;
  const Workload& work = process.workload();
  samples.add<kProcessInfo>(1, process.details ? process.uid : std::nullopt, work.cgroup, work.unit,
                            work.container_id, work.container, work.pod, work.pod_uid,
                            work.name_space, work.hpc_job);
  if (!process.details) return samples;
  samples.add<kProcessStartTime>(process.details->start_time);
  samples.add<kProcessPinnedBytes>(process.pinned_bytes);
  samples.add<kProcessMemlockLimit>(process.details->memlock_limit);
  return samples;
}

void add_os_limits(const HostView& view, const std::map<std::uint32_t, const Owner*>& exported,
                   Samples& samples) {
  const auto is_exported = [&](std::uint32_t pid) { return exported.contains(pid); };
  std::optional<double> max_mappings;
  for (const auto& [name, cgroup, pids, used, max] : view.os_limits) {
    if (!used || (!pids.empty() && std::ranges::none_of(pids, is_exported))) continue;
    if (name == limit::kMemory) {
      samples.add<kMemoryUsed>(used, cgroup);
      samples.add<kMemoryLimit>(max, cgroup);
    } else if (name == limit::kMappings) {
      samples.add<kProcessMappings>(used, pids[0], exported.at(pids[0])->comm);
      max_mappings = max;
    } else {
      samples.add<kProcessOpenFiles>(used, pids[0], exported.at(pids[0])->comm);
      samples.add<kProcessOpenFilesLimit>(max, pids[0], exported.at(pids[0])->comm);
    }
  }
  samples.add<kMappingsLimit>(max_mappings);
}

// A cgroup's files list every device of the host, so those that it does not use are left out.
void add_cgroups(const HostView& view, const std::map<std::uint32_t, const Owner*>& exported,
                 Samples& samples) {
  const auto is_exported = [&](std::uint32_t pid) { return exported.contains(pid); };
  for (const CgroupView& cgroup : view.cgroups) {
    if (std::ranges::none_of(cgroup.pids, is_exported)) continue;
    const bool is_charged = std::ranges::any_of(cgroup.charged_pids, is_exported);
    for (const auto& [device, figures] : cgroup.current) {
      const bool is_in_use = std::ranges::any_of(figures, [](auto& one) { return one.second > 0; });
      if (!cgroup.limits.contains(device) && !(is_charged && is_in_use)) continue;
      for (const auto& [resource, value] : figures) {
        samples.add<kCgroupCurrent>(value, cgroup.path, device, resource);
      }
      add_cgroup_history(cgroup, device, samples);
    }
    for (const auto& [device, figures] : cgroup.limits) {
      for (const auto& [resource, value] : figures) {
        samples.add<kCgroupMax>(value, cgroup.path, device, resource);
      }
    }
  }
}

}  // namespace rdma
