#include "exporter/views/top/sample.hpp"

#include <algorithm>

namespace rdma::topview {
namespace {

void add_gap(std::string gap, bool loses_table, Sample& sample) {
  if (std::ranges::count(sample.gaps, gap) == 0) sample.gaps.push_back(std::move(gap));
  if (loses_table) sample.is_complete = false;
}

void add_faults(const HostView& view, Sample& sample) {
  if (!view.found_devices) sample.is_complete = false;
  for (const Fault& fault : view.faults) {
    if (!fault.is_absent_feature()) add_gap(fault.description(), !fault.is_partial, sample);
  }
}

void add_hidden_objects(const HostView& view, const Selection& selection, Sample& sample) {
  for (const DeviceView& device : view.devices) {
    if (!view.has_result(collector::kSummary, device.name) &&
        view.fault_of(collector::kSummary, device.name) == nullptr) {
      add_gap(device.name + " is not known to RDMA netlink, so its objects cannot be seen", true,
              sample);
    }
  }
  if (!selection.names_processes()) return;
  for (const Holder* holder : view.ranked_holders()) {
    if (!selection.cannot_judge(holder->owner)) continue;
    add_gap(Selection::sentence_of_doubt(holder->device, holder->owner), true, sample);
  }
}

// The running exporter may exclude some of the devices.
bool covers(const LeakReport& leaks, const HostView& view) {
  return leaks.has_enough_history() && leaks.gaps.empty() &&
         std::ranges::all_of(view.devices, [&](const DeviceView& device) {
           return std::ranges::count(leaks.devices, device.name) > 0;
         });
}

}  // namespace

Sample Sampler::add(const HostView& counters, Time now, const HostView& objects,
                    const LeakReport& leaks) {
  const Time began = began_.value_or(now);
  began_ = began;
  rates_.add(counters, now);
  Sample sample{port_table(counters, rates_, selection_), workloads_.rows_of(objects, leaks.leaks),
                Seconds(now - began).count(), covers(leaks, objects)};
  add_faults(counters, sample);
  add_faults(objects, sample);
  add_hidden_objects(objects, selection_, sample);
  return sample;
}

}  // namespace rdma::topview
