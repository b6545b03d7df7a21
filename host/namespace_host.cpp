#include "host/namespace_host.hpp"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <thread>

#include "host/descriptor.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

// sysfs shows the devices of the network namespace that mounted it. This mount is detached (it has
// no mount point) and does not keep the namespace alive.
Result<Descriptor> mount_private_sysfs() {
  const Descriptor context(::syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC));
  if (context && ::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, 0, 0, 0) == 0) {
    Descriptor mount(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
    if (mount) return mount;
  }
  return fail_with_errno(errno, "mounting another namespace's sysfs");
}

class NamespaceHost : public LiveHost {
 public:
  NamespaceHost(const Roots& roots, std::string path, std::uint64_t inode)
      : LiveHost(roots), path_(std::move(path)), inode_(inode) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    auto socket = inside<NetlinkSocket>(NetlinkSocket::open);
    if (!socket) return fail(socket.error());
    return socket->exchange(request, reader).map([](Flow) {});
  }

  Result<std::string> answer(const Query& query) override {
    if (query.operation == Operation::verbs_limits ||
        query.operation == Operation::netdev_statistics) {
      return inside<std::string>([&] { return LiveHost::answer(query); });
    }
    if (query.root != Root::sysfs) return LiveHost::answer(query);
    // No file is kept open here, since it would hold this mount.
    const auto directory = sysfs();
    if (!directory) return fail(directory.error());
    return query_file(query.operation, *directory, std::string(query.subject));
  }

 private:
  // Runs `action` in the namespace on a temporary thread. A pooled worker would have to setns()
  // back afterwards, which can fail.
  template <typename Value>
  Result<Value> inside(const std::function<Result<Value>()>& action) const {
    const Descriptor target(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!target || ::fstat(target.get(), &status) != 0) return fail_with_errno(errno, path_);
    if (status.st_ino != inode_) return fail(Reason::vanished, path_ + " is another namespace now");
    Result<Value> result = fail(Error{});
    std::thread([&] {
      if (::setns(target.get(), CLONE_NEWNET) == 0) {
        result = action();
      } else {
        result = fail_with_errno(errno, "entering a network namespace needs CAP_SYS_ADMIN");
      }
    }).join();
    return result;
  }

  Result<int> sysfs() {
    const std::lock_guard lock(sysfs_mutex_);
    if (!sysfs_) {
      auto mount = inside<Descriptor>(mount_private_sysfs);
      if (!mount) return fail(mount.error());
      sysfs_ = std::move(*mount);
    }
    return sysfs_.get();
  }

  const std::string path_;
  const std::uint64_t inode_;
  std::mutex sysfs_mutex_;
  Descriptor sysfs_;
};

}  // namespace

std::shared_ptr<Host> make_namespace_host(const Roots& roots, std::string path,
                                          std::uint64_t inode) {
  return std::make_shared<NamespaceHost>(roots, std::move(path), inode);
}

}  // namespace rdma
