#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "collectors/metrics.hpp"
#include "collectors/owners/process_cache.hpp"
#include "collectors/processes/workload.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

using CgroupFigures = std::map<std::string, std::map<std::string, std::uint64_t>>;

// By device and resource, from lines of "mlx5_0 hca_handle=2 hca_object=max".
CgroupFigures parse_cgroup_figures(std::string_view text) {
  CgroupFigures figures;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    for (std::size_t at = 1; at < words.size(); ++at) {
      const auto pair = split(words[at], '=');
      const auto value = pair.size() == 2 ? parse_number(pair[1]) : std::nullopt;
      if (value) figures[std::string(words[0])][std::string(pair[0])] = *value;
    }
  }
  return figures;
}

class CgroupWalk {
 public:
  explicit CgroupWalk(const Context& context) : context_(context) {}

  // The root has no limits, and no files for them.
  void add_with_ancestors(const CgroupPlace& place) {
    bool is_charged_directly = true;
    for (std::string path = place.path; path.starts_with('/') && path.size() > 1;
         path.resize(path.rfind('/'))) {
      const auto [group, is_new] = groups_.try_emplace(path);
      if (is_new) group->second = read_group(place.mount + path);
      // Without the controller, a cgroup has no files, and its parent is charged.
      if (!group->second) continue;
      group->second->has_owner = group->second->has_owner || is_charged_directly;
      is_charged_directly = false;
    }
  }

  Report finish() && {
    for (const auto& [path, group] : groups_) {
      if (group) add_samples(path, *group);
    }
    return std::move(report_);
  }

 private:
  struct Group {
    CgroupFigures current;
    CgroupFigures limits;
    bool has_owner = false;
  };

  std::optional<Group> read_group(const std::string& folder) {
    const auto limits = context_.host.read_file({Root::sysfs, folder + "/rdma.max"});
    if (!limits) {
      note_problem(report_, limits.error());
      return std::nullopt;
    }
    const auto current = context_.host.read_file({Root::sysfs, folder + "/rdma.current"});
    if (!current) note_problem(report_, current.error());
    return Group{parse_cgroup_figures(current.value_or("")), parse_cgroup_figures(*limits)};
  }

  // The files list every device of the host; those that the cgroup has nothing to do with are left.
  void add_samples(const std::string& path, const Group& group) {
    for (const auto& [device, figures] : group.current) {
      const bool is_in_use = std::any_of(figures.begin(), figures.end(),
                                         [](const auto& figure) { return figure.second != 0; });
      if (group.limits.contains(device) || (group.has_owner && is_in_use)) {
        add_figures(metrics::kCgroupCurrent, path, device, figures);
      }
    }
    for (const auto& [device, figures] : group.limits) {
      add_figures(metrics::kCgroupMax, path, device, figures);
    }
  }

  void add_figures(const Metric& metric, const std::string& path, const std::string& device,
                   const CgroupFigures::mapped_type& figures) {
    if (!context_.settings.wants_device(device)) return;
    for (const auto& [resource, value] : figures) {
      report_.samples.add(metric, {path, device, resource}, value);
    }
  }

  const Context& context_;
  std::map<std::string, std::optional<Group>> groups_;
  Report report_;
};

Result<Report> collect_cgroups(const Context& context) {
  CgroupWalk walk(context);
  for (const OwnerRef& process : context.found.exported_processes) {
    if (process->start_ticks &&
        context.processes.still_running(process->pid, *process->start_ticks)) {
      walk.add_with_ancestors(rdma_cgroup_of(context.processes.cgroups(process->pid)));
    }
  }
  return std::move(walk).finish();
}

}  // namespace

std::unique_ptr<Collector> make_cgroup_collector() { return make_stateless(collect_cgroups); }

}  // namespace rdma
