#include "exporter/views/diagnosis.hpp"

#include "findings/judge.hpp"
#include "model/object_store.hpp"
#include "netlink/tables.hpp"

namespace rdma {
namespace {

constexpr std::string_view kTracing = "tracing";

// What to say of a topic that has no finding. Nothing is said of one that could not be looked at.
struct GoodNews {
  std::string_view topic;
  std::string seen;
};

std::string tables_listed(const HostView& view) {
  std::set<std::string_view> tables;
  for (const CollectorView& one : view.collectors) {
    if (one.success && (nldev::find_table(one.name) != nullptr || one.name == kCounterSets))
      tables.insert(one.name);
  }
  return tables.empty()
             ? ""
             : fmt::format("{} lists {}", view.surroundings.kernel_name(), fmt::join(tables, ", "));
}

std::string counter_modes(const HostView& view) {
  if (view.devices.empty() || view.surroundings.netlink_error) return {};
  std::vector<std::string> links;
  for (const DeviceView& device : view.devices) {
    for (const auto& [port, mode] : device.counter_modes) {
      if (mode.groups_by_pid) links.push_back(fmt::format("{}/{}", device.name, port));
    }
  }
  return links.empty() ? "nothing to switch on: only mlx5 counts by process"
                       : fmt::format("{} count{} by process", fmt::join(links, ", "),
                                     links.size() == 1 ? "s" : "");
}

std::vector<GoodNews> good_news(const HostView& view) {
  std::vector<std::string_view> names;
  bool has_limits = false;
  for (const DeviceView& device : view.devices) {
    names.emplace_back(device.name);
    has_limits = has_limits || view.has_result(collector::kLimits, device.name);
  }
  const auto if_known = [&](const char* seen) { return view.surroundings.is_known ? seen : ""; };
  const char* const netns = view.netns_mode == "shared"
                                ? "shared: every device is visible everywhere"
                                : "exclusive, and the other namespaces are read too";
  return {{"netlink", "NETLINK_RDMA answers"},
          {"devices", fmt::format("{}", fmt::join(names, ", "))},
          {"kernel", tables_listed(view)},
          {"pid namespace", if_known("the host's")},
          {"owners"},
          {"hidepid", if_known("/proc shows other users' processes")},
          {"cgroup namespace", if_known("the host's")},
          {"uverbs", has_limits ? "every device's limits can be read" : ""},
          {"netns mode", view.netns_mode.empty() ? "" : netns},
          {"UCX"},
          {"counter mode", counter_modes(view)}};
}

Diagnosis diagnosis_of(const Finding& finding) {
  const std::string& topic = find_kind(finding.kind)->topic;
  return {finding.level, topic.empty() ? finding.kind : topic,
          finding.seen.empty() ? finding.summary : finding.seen, finding.hides, finding.fix};
}

}  // namespace

std::string_view Diagnosis::level_name() const {
  static constexpr std::array kNames = {"ok", "note", "problem"};
  return kNames.at(static_cast<std::size_t>(level));
}

std::vector<Diagnosis> diagnose(const JudgedView& view) {
  const std::vector<GoodNews> topics = good_news(view);
  std::vector<Diagnosis> all;
  for (const Finding& finding : view.findings) {
    if (finding.level == Finding::Level::unlisted) continue;
    if (Diagnosis one = diagnosis_of(finding); one.subject != kTracing)
      all.push_back(std::move(one));
  }
  for (const auto& [topic, seen] : topics) {
    if (seen.empty() || std::ranges::count(all, topic, &Diagnosis::subject) > 0) continue;
    all.push_back({Finding::Level::ok, std::string(topic), seen});
  }
  std::ranges::stable_sort(all, {}, [&](const Diagnosis& one) {
    return std::ranges::find(topics, one.subject, &GoodNews::topic);
  });
  return all;
}

std::vector<Diagnosis> diagnose_tracing(const std::vector<TraceFeature>& features,
                                        const std::string& whose) {
  std::vector<std::string_view> attached;
  for (const TraceFeature& feature : features) {
    if (feature.is_attached()) attached.emplace_back(feature.name);
  }
  std::vector<Diagnosis> all;
  if (!attached.empty()) {
    all.push_back({Finding::Level::ok, std::string(kTracing),
                   fmt::format("{} traces {}", whose, fmt::join(attached, ", "))});
  }
  for (const Finding& finding : Judge().judge({.trace = TraceView{features}}).findings) {
    Diagnosis one = diagnosis_of(finding);
    one.seen = "for " + whose + ", " + one.seen;
    if (one.subject == kTracing) all.push_back(std::move(one));
  }
  return all;
}

}  // namespace rdma
