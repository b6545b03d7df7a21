#include "host/kept_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "host/files.hpp"

namespace rdma {
namespace {

std::atomic<std::size_t> kept_files = 0;

}  // namespace

std::size_t most_kept_files() {
  // The kernel holds a page for each.
  constexpr rlim_t kMost = 1024;
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::min(limit.rlim_cur / 4, kMost) : 0;
}

KeptFile& KeptFile::operator=(KeptFile&& other) noexcept {
  std::swap(file_, other.file_);
  std::swap(fails_once_removed_, other.fails_once_removed_);
  return *this;
}

Result<std::string> KeptFile::read(const std::string& path) {
  if (file_ && !is_unlinked()) {
    auto content = read_open_file(file_.get(), path, ReadFrom::start);
    // Any other error is the driver's answer, and asking again would cost a firmware command.
    if (content || content.error().reason != Reason::vanished) return content;
  }
  close();
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return fail_with_errno(errno, path);
  auto content = read_open_file(file.get(), path, ReadFrom::position);
  if (content) keep(std::move(file));
  return content;
}

void KeptFile::close() {
  if (file_) --kept_files;
  file_ = Descriptor();
}

// --path.sysfs and --path.procfs can name ordinary folders, whose files outlive their names.
bool KeptFile::is_unlinked() const {
  struct stat status {};
  return !fails_once_removed_ && (::fstat(file_.get(), &status) != 0 || status.st_nlink == 0);
}

void KeptFile::keep(Descriptor file) {
  if (++kept_files > most_kept_files()) {
    --kept_files;
    return;
  }
  file_ = std::move(file);
  struct statfs system {};
  fails_once_removed_ = ::fstatfs(file_.get(), &system) == 0 &&
                        (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC);
  struct stat status {};
  if (!fails_once_removed_ && (::fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode))) {
    close();
  }
}

}  // namespace rdma
