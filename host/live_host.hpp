#pragma once

#include <mutex>

#include "host/ethtool.hpp"
#include "host/host.hpp"
#include "host/netlink_socket.hpp"

namespace rdma {

struct Roots {
  std::string procfs = "/proc";
  std::string sysfs = "/sys";
  std::string pod_logs = "/var/log/pods";
  std::string named_namespaces = "/run/netns";
  std::string dev = "/dev";  // where libibverbs looks, so there is no flag for it

  std::string resolve(Root root, std::string_view relative) const;
};

// The machine that the program runs on.
class LiveHost : public Host {
 public:
  explicit LiveHost(Roots roots) : roots_(std::move(roots)) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override;
  void close_idle_sockets() override;
  Result<std::string> answer(const Query& query) override;
  std::shared_ptr<Host> in_namespace(const Path& path, std::uint64_t inode) override;

 private:
  Result<NetlinkSocket> take_socket();

  const Roots roots_;
  std::mutex mutex_;
  std::vector<NetlinkSocket> idle_sockets_;
  NetdevStatistics netdev_statistics_;
};

}  // namespace rdma
