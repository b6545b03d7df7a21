#include "collectors/processes/pod_names.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace rdma {
namespace {

std::vector<std::string> list_logs(Host& host, const std::string& folder) {
  return host.list_directory({Root::pod_logs, folder}).value_or(std::vector<std::string>());
}

}  // namespace

PodNames::PodNames(Host& host) : host_(host) {
  auto pods = list_logs(host, "");
  // The flag may name /var/log as well as /var/log/pods.
  if (std::binary_search(pods.begin(), pods.end(), "pods")) {
    pods_folder_ = "pods/";
    pods = list_logs(host, pods_folder_);
  }
  for (const std::string& folder : pods) {  // NAMESPACE_POD_UID
    const auto parts = split(folder, '_');
    if (parts.size() == 3) pod_folders_.emplace(parts[2], folder);
  }
  for (const std::string& file :
       list_logs(host, pods_folder_.empty() ? "../containers" : "containers")) {
    const auto parts = split(file, '_');  // POD_NAMESPACE_CONTAINER-ID.log
    if (parts.size() != 3) continue;
    const std::size_t dash = parts[2].rfind('-');
    if (dash == std::string_view::npos) continue;
    containers_.emplace(parts[2].substr(dash + 1, kShortContainerId),
                        PodName{std::string(parts[1]), std::string(parts[0]),
                                std::string(parts[2].substr(0, dash))});
  }
}

PodName PodNames::find(const std::string& pod_uid, const std::string& container_id) const {
  // Recent kubelets make /var/log/pods private, but /var/log/containers stays readable.
  const auto container = containers_.find(container_id.substr(0, kShortContainerId));
  if (container != containers_.end()) return container->second;
  const auto folder = pod_folders_.find(pod_uid);
  if (folder == pod_folders_.end()) return {};
  const auto parts = split(folder->second, '_');
  PodName name{std::string(parts[0]), std::string(parts[1]), ""};
  if (!container_id.empty()) {
    const auto containers = list_logs(host_, pods_folder_ + folder->second);
    if (containers.size() == 1) name.container = containers.front();
  }
  return name;
}

}  // namespace rdma
