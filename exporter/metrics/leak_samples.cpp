#include "exporter/metrics/samples.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

using namespace metrics;

// On each device, beyond --owners.max.
constexpr std::size_t kMaxSparedLeakers = 32;
constexpr std::size_t kMaxSparedNearALimit = 16;
constexpr std::size_t kMaxSparedWithAFinding = 32;

constexpr std::size_t kSitesOfALeak = 3;

// Several stacks can end in the same call.
void add_sites(const LeakView& view, SampleList<4>& samples) {
  std::map<std::string, double> by_label;
  for (const auto& [site, objects] : view.sites) by_label[site->label()] += objects;
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [label, objects] : by_label) ranked.emplace(objects, label);
  while (ranked.size() > kSitesOfALeak) ranked.erase(std::prev(ranked.end()));
  for (const auto& [objects, label] : ranked) {
    samples.add<kLeakSiteResources>(objects, view.kind, label);
  }
}

void add_leak(const LeakView& view, std::uint32_t pid, const std::string& comm, Samples& samples) {
  const std::string workload = view.owner.workload_name();
  SampleList<4> own;
  own.add<kLeakedResources>(view.leak.objects, view.kind);
  own.add<kLeakObjectRate>(view.leak.objects_per_second, view.kind);
  if (view.has_bytes) own.add<kLeakByteRate>(view.leak.size_per_second);
  if (view.exhaustion) {
    own.add<kLeakExhaustion>(view.exhaustion->seconds, view.kind, view.exhaustion->limit);
  }
  add_sites(view, own);
  samples.add_all(std::move(own), view.device, pid, comm, workload);
}

// Leaks have places of their own, in which workloads take turns.
std::set<OwnerId> owners_with_other_findings(const DeviceView& device, const Findings& findings) {
  std::set<OwnerId> owners;
  for (const Finding& finding : findings) {
    if (!finding.process || !finding.is_trouble() || owners.size() == kMaxSparedWithAFinding)
      continue;
    const OwnerId& owner = finding.process->id;
    const bool is_here =
        !finding.about.contains(Part::device) || finding.part(Part::device) == device.name;
    const bool leaks = std::ranges::any_of(
        device.leaks, [&](const LeakView& one) { return one.owner.id == owner; });
    if (is_here && !leaks && device.holder(owner) != nullptr) owners.insert(owner);
  }
  return owners;
}

}  // namespace

std::set<OwnerId> owners_to_spare(const DeviceView& device, const JudgedView& view,
                                  const std::set<OwnerId>& shown) {
  std::set<OwnerId> leakers;
  std::set<OwnerId> near_a_limit;
  // Ranks of one job are about equally urgent, so each workload keeps the ones that it has.
  const auto is_shown = [&](const Owner& owner) { return shown.contains(owner.id); };
  for (const LeakView* leak : most_urgent_first(device.leaks, is_shown)) {
    if (leakers.size() < kMaxSparedLeakers) leakers.insert(leak->owner.id);
  }
  for (const Owner* owner : owners_near_a_limit(device, view.cgroups)) {
    if (near_a_limit.size() < kMaxSparedNearALimit) near_a_limit.insert(owner->id);
  }
  for (const Forecast& forecast : view.forecasts) {
    for (const Forecast::Grower& one : forecast.growers) {
      if (one.device == device.name && leakers.size() < kMaxSparedLeakers)
        leakers.insert(one.owner.id);
    }
  }
  leakers.merge(near_a_limit);
  leakers.merge(owners_with_other_findings(device, view.findings));
  return leakers;
}

void add_leaks(const DeviceView& device, const std::set<OwnerId>& shown, Samples& samples) {
  std::map<std::pair<std::string, std::string>, LeakView> folded;  // by workload and kind
  for (const LeakView* one : most_urgent_first(device.leaks)) {
    if (shown.contains(one->owner.id)) {
      add_leak(*one, one->owner.id.pid, one->owner.comm, samples);
      continue;
    }
    // The first is the most urgent, so its time left stands for them all.
    const auto [found, is_new] = folded.try_emplace({one->owner.workload_name(), one->kind}, *one);
    if (is_new) continue;
    LeakView& sum = found->second;
    sum.leak.objects += one->leak.objects;
    sum.leak.objects_per_second += one->leak.objects_per_second;
    sum.leak.size_per_second += one->leak.size_per_second;
    sum.sites.insert(sum.sites.end(), one->sites.begin(), one->sites.end());
    sum.has_bytes = sum.has_bytes && one->has_bytes;
  }
  for (const auto& [key, sum] : folded) add_leak(sum, 0, "[other]", samples);
}

}  // namespace rdma
