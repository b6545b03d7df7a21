#include "base/strings.hpp"
#include "collectors/processes/proc_reader.hpp"
#include "collectors/processes/proc_text.hpp"
#include "collectors/processes/workload.hpp"
#include "collectors/registry.hpp"

namespace rdma {
namespace {

constexpr Duration kCountInterval = std::chrono::seconds(30);
// Listing mappings takes the process's mmap lock, so it is rare unless the process pins more.
constexpr Duration kCalmMappingsInterval = std::chrono::minutes(10);
constexpr double kMappingsInAScrape = 200000;
// cgroup v1 shows no limit as nearly the greatest signed number.
constexpr double kNoMemoryLimit = 0x1p62;

std::optional<double> number_in(Host& host, const Path& file) {
  return parse_number(trim(host.read_file(file).value_or("")));
}

OsLimit memory_of_host(Host& host) {
  const std::string text = host.read_file({Root::procfs, "meminfo"}).value_or("");
  const std::optional<double> total = labelled_number(text, "MemTotal:");
  const std::optional<double> available = labelled_number(text, "MemAvailable:");
  if (!total || !available || available > total) return {limit::kMemory};
  return {.name = limit::kMemory, .used = (*total - *available) * 1024, .max = *total * 1024};
}

// The page cache fills any limit, and is given up before anything is killed.
std::optional<double> unreclaimable_in(Host& host, const std::string& folder, bool is_version_2) {
  auto used = number_in(
      host, {Root::sysfs, folder + (is_version_2 ? "/memory.current" : "/memory.usage_in_bytes")});
  if (!used) return std::nullopt;
  const std::string stat = host.read_file({Root::sysfs, folder + "/memory.stat"}).value_or("");
  for (const std::string part : {"active_file ", "inactive_file ", "slab_reclaimable "}) {
    *used -= static_cast<double>(
        labelled_number(stat, is_version_2 ? part : "total_" + part).value_or(0));
  }
  return std::max(*used, 0.0);
}

class MemoryCgroups {
 public:
  explicit MemoryCgroups(Host& host) : host_(host) {}

  void add_process(std::uint32_t pid, const CgroupPlace& place) {
    bool is_in_sight = place.path == "/";
    for (const std::string& path : place.with_ancestors()) {
      const auto [found, is_new] = groups_.try_emplace(path);
      Group& group = found->second;
      if (is_new) group = read(place, path);
      is_in_sight = is_in_sight || group.exists;
      if (group.memory.max) group.memory.pids.push_back(pid);
    }
    if (!is_in_sight) unseen_.pids.push_back(pid);
  }

  void move_to(std::vector<OsLimit>& limits) && {
    for (auto& [path, group] : groups_) {
      if (group.memory.max) limits.push_back(std::move(group.memory));
    }
    if (!unseen_.pids.empty()) limits.push_back(std::move(unseen_));
  }

 private:
  struct Group {
    bool exists = false;
    OsLimit memory;
  };

  Group read(const CgroupPlace& place, const std::string& path) const {
    const std::string folder = place.mount + path;
    const auto text = host_.read_file(
        {Root::sysfs, folder + (place.is_version_2() ? "/memory.max" : "/memory.limit_in_bytes")});
    // Without the controller, a cgroup has no such file, and no limit.
    if (!text) return {host_.inode({Root::sysfs, folder}).has_value()};
    const std::optional<double> max = parse_number(trim(*text));
    if (!max || max >= kNoMemoryLimit) return {true};
    return {true,
            {limit::kMemory, path, {}, unreclaimable_in(host_, folder, place.is_version_2()), max}};
  }

  Host& host_;
  std::map<std::string, Group> groups_;
  OsLimit unseen_{limit::kMemory};
};

class OsLimitsCollector : public Collector {
 public:
  Result<Report> collect(const Context& context) override {
    Host& host = context.host;
    std::vector<OsLimit> limits = {memory_of_host(host)};
    const auto max_mappings = number_in(host, {Root::procfs, "sys/vm/max_map_count"});
    MemoryCgroups cgroups(host);
    std::map<OwnerId, Counts> known;
    double mappings_left = kMappingsInAScrape;
    for (const Owner& process : context.processes.running()) {
      if (!process.id.start_ticks || !context.proc.is_running(process.id)) continue;
      const std::uint32_t pid = process.id.pid;
      const CgroupPlace place = cgroup_of(context.proc.cgroups(pid), "memory");
      cgroups.add_process(pid, place);
      places_[place.path] = {place, host.now()};
      Counts& counts = known[process.id] = counts_[process.id];
      if (!context.settings.spares_repeated_reads) counts = {};
      count_files(context, pid, counts);
      if (mappings_left > 0) mappings_left -= count_mappings(host, process, counts);
      limits.push_back({limit::kOpenFiles, {}, {pid}, counts.files, counts.max_files});
      limits.push_back({limit::kMappings, {}, {pid}, counts.mappings, max_mappings});
    }
    counts_ = std::move(known);
    std::move(cgroups).move_to(limits);
    return context.proc.status().map([&] {
      return Report{OsLimits{std::move(limits), memory_kills(context)}};
    });
  }

 private:
  struct Counts {
    std::optional<double> files, max_files, mappings;
    std::optional<Time> files_read, mappings_read;
    std::optional<std::uint64_t> pinned_then;
  };

  // A cgroup is read for a while after its last owner has gone, since a kill is why.
  std::vector<MemoryKills> memory_kills(const Context& context) {
    std::map<std::string, MemoryKills> by_path;
    std::set<std::string> tried;
    for (const auto& [leaf, seen] : places_) {
      const CgroupPlace& place = seen.first;
      for (const std::string& path : place.with_ancestors()) {
        if (!tried.insert(path).second) break;
        const std::string file =
            place.mount + path + (place.is_version_2() ? "/memory.events" : "/memory.oom_control");
        const auto count =
            labelled_number(context.host.read_file({Root::sysfs, file}).value_or(""), "oom_kill ");
        if (!count) continue;
        const Workload work = workload_of_path(path, context.settings.job_pattern);
        by_path[path] = {path, *count,
                         path == leaf || !work.hpc_job.empty() || !work.pod_uid.empty()};
      }
    }
    std::erase_if(places_, [&](const auto& one) {
      return context.host.now() - one.second.second > kCountInterval;
    });
    std::vector<MemoryKills> kills;
    kills.reserve(by_path.size());
    for (auto& [path, one] : by_path) kills.push_back(std::move(one));
    return kills;
  }

  static void count_files(const Context& context, std::uint32_t pid, Counts& counts) {
    Host& host = context.host;
    if (counts.files_read && host.now() - *counts.files_read < kCountInterval) return;
    counts.files_read = host.now();
    const auto files = host.count_entries(process_file(pid, "fd"));
    counts.files = files ? std::optional<double>(*files) : std::nullopt;
    counts.max_files = labelled_number(context.proc.limits(host, pid), "Max open files");
  }

  // Gives how many it has listed.
  static double count_mappings(Host& host, const Owner& process, Counts& counts) {
    const bool is_calm = process.pinned_bytes == counts.pinned_then || !counts.mappings;
    if (counts.mappings_read &&
        host.now() - *counts.mappings_read < (is_calm ? kCalmMappingsInterval : kCountInterval)) {
      return 0;
    }
    counts.mappings_read = host.now();
    counts.pinned_then = process.pinned_bytes;
    const std::string lines = host.read_file(process_file(process.id.pid, "maps")).value_or("");
    counts.mappings.reset();
    if (!lines.empty()) counts.mappings = std::ranges::count(lines, '\n');
    return counts.mappings.value_or(0);
  }

  std::map<OwnerId, Counts> counts_;
  std::map<std::string, std::pair<CgroupPlace, Time>> places_;  // when each last had an owner
};

}  // namespace

std::unique_ptr<Collector> make_os_limits_collector() {
  return std::make_unique<OsLimitsCollector>();
}

}  // namespace rdma
