#include "host/recording.hpp"

#include <array>

namespace rdma {

Question Question::of(std::uint64_t netns, const Query& query) {
  static constexpr std::array kOperations = {"read",  "list",    "link",       "count", "inode",
                                             "verbs", "ethtool", "is_process", "trace", "devlink"};
  static constexpr std::array kRoots = {"proc/", "sys/", "pod-logs/", "netns/", "dev/"};
  const bool has_path = query.operation <= Operation::inode;
  return {netns, kOperations.at(static_cast<std::size_t>(query.operation)),
          (has_path ? kRoots.at(static_cast<std::size_t>(query.root)) : "") +
              std::string(query.subject)};
}

Question Question::of(std::uint64_t netns, std::string_view request) {
  return {netns, std::string(kNetlink), std::string(request)};
}

}  // namespace rdma
