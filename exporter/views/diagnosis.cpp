#include "exporter/views/diagnosis.hpp"

#include "findings/judge.hpp"
#include "findings/subjects.hpp"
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

void add_gid_indexes(const HostView& view, std::vector<GoodNews>& news) {
  for (const DevicePort& one : ports_of(view)) {
    const Gid* const gid = one.port.best_gid();
    if (gid == nullptr) continue;
    news.push_back(
        {"GID index", fmt::format("{}/{}: jobs should use {} (RoCE v{}, {} on {})", one.device.name,
                                  one.port.number, gid->index, gid->is_version_2 ? 2 : 1,
                                  gid->address, gid->netdev)});
  }
}

std::string nearest_adapters(const GpuPath& path, const HostView& view) {
  constexpr std::array kWays = {"through PCIe switches", "through their host bridge",
                                "within their NUMA node", "by a path that is not known",
                                "across NUMA nodes"};
  std::vector<std::string_view> names;
  for (const std::string& address : path.adapters) {
    const auto device = std::ranges::find_if(view.devices, [&](const DeviceView& one) {
      return one.info && one.info->pci_address == address;
    });
    names.emplace_back(device != view.devices.end() ? device->name : address);
  }
  return fmt::format("{} is nearest to {}, {}", path.gpu, fmt::join(names, ", "),
                     kWays.at(static_cast<std::size_t>(path.distance)));
}

void add_gpus(const HostView& view, std::vector<GoodNews>& news) {
  const PciBus& bus = view.pci;
  if (bus.gpus.empty()) return;
  std::string acs;
  for (const GpuPath& path : bus.gpus) {
    news.push_back({"GPU", nearest_adapters(path, view)});
    if (path.distance != GpuPath::Distance::switches) continue;
    if (!path.acs_redirects) acs = "not read, since that needs CAP_SYS_ADMIN";
    if (acs.empty()) acs = "no switch redirects traffic between GPUs and their adapters";
  }
  const std::string& mode = bus.gpus[0].iommu_mode;
  news.push_back({"ACS", acs});
  news.push_back({"IOMMU", mode.empty() ? "none is in use" : "its mode is " + mode});
  news.push_back(
      {"GPU memory",
       fmt::format("peermem is {}loaded; {}", bus.has_peermem ? "" : "not ",
                   !bus.has_dmabuf   ? "whether the kernel can register a dmabuf is not known"
                   : *bus.has_dmabuf ? "the kernel can register a dmabuf"
                                     : "the GPU's driver exports no dmabuf")});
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
  std::vector<GoodNews> news = {{"netlink", "NETLINK_RDMA answers"},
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
  add_gid_indexes(view, news);
  add_gpus(view, news);
  return news;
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
  const std::vector<Diagnosis> found = all;
  for (const auto& [topic, seen] : topics) {
    if (seen.empty() || std::ranges::count(found, topic, &Diagnosis::subject) > 0) continue;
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
