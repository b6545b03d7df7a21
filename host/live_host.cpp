#include "host/live_host.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/strings.hpp"
#include "host/descriptor.hpp"
#include "host/devlink.hpp"
#include "host/files.hpp"
#include "host/kept_file.hpp"
#include "host/namespace_host.hpp"
#include "host/verbs.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxIdleSockets = 4;

// pidfd_open() accepts only the id of a thread group's leader.
Result<std::string> open_pidfd(std::string_view id) {
  const Descriptor process(::syscall(SYS_pidfd_open, parse_number<int>(id).value_or(0), 0));
  if (!process) return fail_with_errno(errno, "pidfd_open");
  return std::string();
}

}  // namespace

std::string Roots::resolve(Root root, std::string_view relative) const {
  const std::array bases = {&procfs, &sysfs, &pod_logs, &named_namespaces, &dev};
  const std::string& base = *bases.at(static_cast<std::size_t>(root));
  std::string path;
  path.reserve(base.size() + 1 + relative.size());
  path.append(base).append("/").append(relative);
  // Resolve ".." lexically, since the base directory may be unreadable, missing or a symlink.
  if (relative.starts_with("../")) return std::filesystem::path(path).lexically_normal();
  return path;
}

Result<NetlinkSocket> LiveHost::take_socket() {
  std::unique_lock lock(mutex_);
  if (idle_sockets_.empty()) {
    lock.unlock();
    return NetlinkSocket::open();
  }
  NetlinkSocket socket = std::move(idle_sockets_.back());
  idle_sockets_.pop_back();
  return socket;
}

Result<void> LiveHost::exchange(std::string_view request, const DatagramReader& reader) {
  auto socket = take_socket();
  if (!socket) return fail(socket.error());
  const auto flow = socket->exchange(request, reader);
  if (!flow) return fail(flow.error());
  const std::lock_guard lock(mutex_);
  if (*flow == Flow::done && idle_sockets_.size() < kMaxIdleSockets) {
    idle_sockets_.push_back(std::move(*socket));
  }
  return {};
}

void LiveHost::close_idle_sockets() {
  const std::lock_guard lock(mutex_);
  idle_sockets_.clear();
}

Result<std::string> LiveHost::answer(const Query& query) {
  if (query.kept != nullptr) return query.kept->read(roots_.resolve(query.root, query.subject));
  switch (query.operation) {
    case Operation::verbs_limits:
      return query_verbs_limits(query.subject, query.device_name);
    case Operation::netdev_statistics:
      return find_netdev_driver(query.subject).and_then([&](const NetdevDriver& driver) {
        return netdev_statistics_.read(query.subject, driver, now());
      });
    case Operation::firmware_health:
      return query_firmware_health(query.subject);
    case Operation::is_process:
      return open_pidfd(query.subject);
    case Operation::trace:
      return fail(Reason::unsupported, "tracing is off");
    default:
      return query_file(query.operation, AT_FDCWD, roots_.resolve(query.root, query.subject));
  }
}

std::shared_ptr<Host> LiveHost::in_namespace(const Path& path, std::uint64_t inode) {
  return make_namespace_host(roots_, roots_.resolve(path.root, path.relative), inode);
}

}  // namespace rdma
