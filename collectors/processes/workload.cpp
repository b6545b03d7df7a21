#include "collectors/processes/workload.hpp"

#include <algorithm>
#include <tuple>

#include "base/strings.hpp"
#include "collectors/processes/schedulers.hpp"

namespace rdma {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kCrockfordDigits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

bool is_made_of(std::string_view text, std::string_view alphabet, std::size_t length) {
  return text.size() == length && text.find_first_not_of(alphabet) == std::string_view::npos;
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.remove_suffix(suffix.size());
  return text;
}

// A conmon scope names the container too, but is no part of it, and matches no prefix here.
std::string_view container_id_in(std::string_view name) {
  name = without_suffix(name, ".scope");
  for (const std::string_view prefix :
       {"", "cri-containerd-", "crio-", "docker-", "libpod-", "libpod-payload-", "nerdctl-"}) {
    const auto id = after(name, prefix);
    if (id && is_made_of(*id, kHexDigits, 64)) return *id;
  }
  return {};
}

// "podUID", or "kubepods-QOS-podUID.slice" with underscores for the dashes.
std::string pod_uid_in(std::string_view name) {
  name = without_suffix(name, ".slice");
  const std::size_t marker = name.rfind("pod");
  if (marker == std::string_view::npos) return {};
  if (marker > 0 && name.find("kubepods") == std::string_view::npos) return {};
  std::string uid(name.substr(marker + 3));
  std::replace(uid.begin(), uid.end(), '_', '-');
  const bool is_static_pod_hash = is_made_of(uid, kHexDigits, 32);
  return is_static_pod_hash || is_made_of(uid, "0123456789abcdef-", 36) ? uid : "";
}

void find_slurm_job(std::string_view path, CgroupWorkload& workload) {
  const auto names = split(path, '/');
  bool below_slurm = false;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::string_view name = names[at];
    const std::string_view next = at + 1 < names.size() ? names[at + 1] : "";
    const bool has_step = next.starts_with("step_");
    if (below_slurm || has_step) {
      const auto number = after(name, "job_");
      if (number && parse_number(*number)) workload.hpc_job = *number;
      if (is_opaque_job_id(name)) {
        workload.hpc_job = name;
        if (has_step) workload.slurm_step.assign(path.data(), next.data() + next.size());
      }
      // The job itself can name the cgroups further down, so ignore them.
      if (!workload.hpc_job.empty()) return;
    }
    below_slurm = below_slurm || name == "slurm" || name.starts_with("slurm_") ||
                  name.ends_with("slurmstepd.scope");
  }
}

struct Membership {
  std::string_view controllers;  // empty on cgroup v2
  std::string_view path;
};

std::vector<Membership> memberships_in(std::string_view cgroups) {
  std::vector<Membership> memberships;
  for (const std::string_view line : split(cgroups, '\n')) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    memberships.push_back({line.substr(first + 1, second - first - 1), line.substr(second + 1)});
  }
  return memberships;
}

}  // namespace

// Names are matched anywhere, since runtimes nest. The innermost container and pod win.
CgroupWorkload workload_of_path(std::string_view path, const TextFinder& job_pattern) {
  CgroupWorkload workload;
  workload.cgroup = path;
  for (const std::string_view directory : split(path, '/')) {
    if (directory.ends_with(".service") || directory.ends_with(".scope")) workload.unit = directory;
    for (const std::string_view name : split(directory, ':')) {
      if (std::string uid = pod_uid_in(name); !uid.empty()) workload.pod_uid = std::move(uid);
      if (const std::string_view id = container_id_in(name); !id.empty()) {
        workload.container_id = id;
        workload.unit.clear();  // the runtime's, not the workload's
      }
    }
  }
  if (job_pattern) workload.hpc_job = job_pattern(path);
  if (workload.hpc_job.empty()) find_slurm_job(path, workload);
  if (workload.hpc_job.empty()) workload.hpc_job = job_of_other_scheduler(path);
  return workload;
}

CgroupWorkload workload_of_process(std::string_view cgroups, const TextFinder& job_pattern) {
  CgroupWorkload best;
  std::tuple<bool, bool, bool, bool, bool, bool> best_rank;
  for (const Membership& membership : memberships_in(cgroups)) {
    CgroupWorkload workload = workload_of_path(membership.path, job_pattern);
    const std::tuple rank(!workload.hpc_job.empty(), !workload.pod_uid.empty(),
                          !workload.container_id.empty(), !workload.unit.empty(),
                          membership.path != "/", membership.controllers.empty());
    if (best.cgroup.empty() || rank > best_rank) {
      best = std::move(workload);
      best_rank = rank;
    }
  }
  return best;
}

bool is_opaque_job_id(std::string_view name) {
  return name.starts_with('s') && is_made_of(name.substr(1), kCrockfordDigits, 13);
}

std::string job_in_step_title(std::string_view title) {
  const std::string_view rest = after(title, kStepTitlePrefix).value_or("");
  const auto job = parse_number(rest.substr(0, rest.find('.')));
  return job ? std::to_string(*job) : "";
}

std::vector<std::string> CgroupPlace::with_ancestors() const {
  std::vector<std::string> all;
  for (std::string one = path; one.starts_with('/') && one.size() > 1; one.resize(one.rfind('/')))
    all.push_back(one);
  return all;
}

CgroupPlace cgroup_of(std::string_view cgroups, std::string_view controller) {
  const auto memberships = memberships_in(cgroups);
  CgroupPlace place;
  for (const auto& [controllers, path] : memberships) {
    const auto names = split(controllers, ',');
    if (std::find(names.begin(), names.end(), controller) != names.end()) {
      place = {"fs/cgroup/" + std::string(controllers), std::string(path)};
      break;
    }
    if (controllers.empty()) place = {"fs/cgroup", std::string(path)};
  }
  if (("/" + place.path + "/").find("/../") != std::string::npos) place.path.clear();
  return place;
}

}  // namespace rdma
