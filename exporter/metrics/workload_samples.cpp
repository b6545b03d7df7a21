#include "exporter/formats/printable.hpp"
#include "exporter/metrics/samples.hpp"

namespace rdma {
namespace {

using namespace metrics;

// What all of a workload's processes have in common. It is empty once two of them differ.
struct Shared {
  std::optional<std::string> text;

  void add(const std::string& more) { text = text.value_or(more) == more ? more : ""; }
};

// A sum is unknown if one of its parts is.
struct Sum {
  std::optional<double> value = 0;

  void add(std::optional<double> more) {
    value = value && more ? std::optional(*value + *more) : std::nullopt;
  }
};

class WorkloadTotals {
 public:
  void add(const Holder& holder) {
    for (const auto& [kind, holding] : holder.held) {
      if (!holding) continue;
      objects_[{holder.device, kind}] += holding->all.objects;
      if (kind == "mr") bytes_[holder.device].add(holder.amount(kMrBytes));
    }
    if (holder.unsized_mrs() > 0) unsized_[holder.device] += holder.unsized_mrs();
    const Owner& owner = holder.owner;
    if (!owner.id.is_process() || !pids_.insert(owner.id.pid).second) return;
    job_.add(owner.workload().hpc_job);
    name_space_.add(owner.workload().name_space);
    pod_.add(owner.workload().pod);
    uid_.add(label_of(owner.details ? owner.uid : std::nullopt));
    pinned_.add(owner.pinned_bytes);
  }

  void add_to(Samples& samples, const std::string& name) const {
    samples.add<kWorkloadInfo>(1, name, job_.text.value_or(""), name_space_.text.value_or(""),
                               pod_.text.value_or(""), uid_.text.value_or(""));
    for (const auto& [place, count] : objects_) {
      samples.add<kWorkloadResources>(count, place.first, name, place.second);
    }
    for (const auto& [device, sum] : bytes_) samples.add<kWorkloadMrBytes>(sum.value, device, name);
    for (const auto& [device, count] : unsized_)
      samples.add<kWorkloadUnsizedMrs>(count, device, name);
    if (pids_.empty()) return;
    samples.add<kWorkloadProcesses>(pids_.size(), name);
    samples.add<kWorkloadPinnedBytes>(pinned_.value, name);
  }

 private:
  std::set<std::uint32_t> pids_;
  Shared job_, name_space_, pod_, uid_;
  Sum pinned_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> objects_;  // device, kind
  std::map<std::string_view, Sum> bytes_;
  std::map<std::string_view, std::uint64_t> unsized_;
};

}  // namespace

bool add_workloads(const HostView& view, std::size_t max_series, Samples& samples) {
  std::map<std::string, WorkloadTotals> totals;
  std::vector<decltype(totals)::const_iterator> largest_first;
  for (const Holder* holder : view.ranked_holders()) {
    // Two names that print alike must be one workload, or one of them would be lost.
    const auto [found, is_new] = totals.try_emplace(printable(holder->owner.workload_name()));
    if (is_new) largest_first.emplace_back(found);
    found->second.add(*holder);
  }
  const std::size_t before = samples.samples().size();
  for (const auto& workload : largest_first) {
    if (samples.samples().size() - before >= max_series) return false;
    workload->second.add_to(samples, workload->first);
  }
  return true;
}

}  // namespace rdma
