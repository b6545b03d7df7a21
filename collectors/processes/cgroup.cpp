#include <map>
#include <utility>

#include "base/strings.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/processes/workload.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

// By device and resource, from lines of "mlx5_0 hca_handle=2 hca_object=max".
CgroupView::Figures parse_cgroup_figures(std::string_view text) {
  CgroupView::Figures figures;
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

  void add_with_ancestors(const CgroupPlace& place, std::uint32_t pid) {
    bool is_charged_directly = true;
    for (const std::string& path : place.with_ancestors()) {
      const auto [group, is_new] = groups_.try_emplace(path);
      if (is_new) group->second = read_group(place.mount, path);
      // Without the controller, a cgroup has no files, and its parent is charged.
      if (!group->second) continue;
      group->second->pids.insert(pid);
      if (std::exchange(is_charged_directly, false)) group->second->charged_pids.insert(pid);
    }
  }

  Report finish() && {
    for (auto& [path, group] : groups_) {
      if (group) report_.part<Cgroups>().push_back(std::move(*group));
    }
    return std::move(report_);
  }

 private:
  std::optional<CgroupView::Figures> read_figures(const std::string& file) {
    const auto text = context_.host.read_file({Root::sysfs, file});
    if (!text) {
      note_problem(report_, text.error());
      return std::nullopt;
    }
    CgroupView::Figures figures = parse_cgroup_figures(*text);
    std::erase_if(figures, [&](auto& one) { return !context_.settings.wants_device(one.first); });
    return figures;
  }

  std::optional<CgroupView> read_group(const std::string& mount, const std::string& path) {
    auto limits = read_figures(mount + path + "/rdma.max");
    if (!limits) return std::nullopt;
    const auto read = [&](const char* file) {
      return read_figures(mount + path + file).value_or(CgroupView::Figures());
    };
    CgroupView group{path, read("/rdma.current"), std::move(*limits), read("/rdma.peak")};
    // The same release of Linux brought both files.
    if (!group.peaks.empty()) group.events = read("/rdma.events");
    return group;
  }

  const Context& context_;
  std::map<std::string, std::optional<CgroupView>> groups_;
  Report report_;
};

Result<Report> collect_cgroups(const Context& context) {
  CgroupWalk walk(context);
  for (const Owner& process : context.processes.running()) {
    if (!process.id.start_ticks || !context.proc.is_running(process.id)) continue;
    walk.add_with_ancestors(cgroup_of(context.proc.cgroups(process.id.pid), "rdma"),
                            process.id.pid);
  }
  return context.proc.status().map([&] { return std::move(walk).finish(); });
}

}  // namespace

std::unique_ptr<Collector> make_cgroup_collector() { return make_stateless(collect_cgroups); }

}  // namespace rdma
