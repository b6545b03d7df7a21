#include "host/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>

namespace rdma {
namespace {

constexpr std::size_t kMaxFileBytes = 1U << 20U;

// Only the number of a process's mappings is wanted, and no capture may hold their addresses.
Result<std::string> read_line_ends(const Descriptor& file, const std::string& path) {
  std::string ends;
  std::array<char, 4096> buffer;
  while (ends.size() <= 2 * kMaxFileBytes) {
    const ssize_t size = ::read(file.get(), buffer.data(), buffer.size());
    if (size < 0) return fail_with_errno(errno, path);
    if (size == 0) return ends;
    ends.append(static_cast<std::size_t>(std::count(buffer.data(), buffer.data() + size, '\n')),
                '\n');
  }
  return fail(Reason::limit, path + ": more than two million lines");
}

Result<std::string> read_whole_file(int directory, const std::string& path) {
  const Descriptor file(::openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return fail_with_errno(errno, path);
  if (path.ends_with("/maps")) return read_line_ends(file, path);
  return read_open_file(file.get(), path, ReadFrom::position);
}

Result<std::string> read_names(int directory, const std::string& path) {
  const Descriptor folder(::openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY));
  if (!folder) return fail_with_errno(errno, path);
  std::string names;
  alignas(dirent64) std::array<char, 4096> buffer;
  while (true) {
    const ssize_t size = ::syscall(SYS_getdents64, folder.get(), buffer.data(), buffer.size());
    if (size < 0) return fail_with_errno(errno, path);
    if (size == 0) return names;
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") append_item(names, name);
      offset += entry->d_reclen;
    }
  }
}

// From Linux 6.2, the size of /proc/PID/fd is its number of entries, which are costly to list.
Result<std::string> count_names(int directory, const std::string& path) {
  if (path.ends_with("/fd")) {
    const Descriptor folder(::openat(directory, path.c_str(), O_PATH | O_CLOEXEC));
    struct statfs system {};
    struct stat status {};
    if (folder && ::fstatfs(folder.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC &&
        ::fstat(folder.get(), &status) == 0 && status.st_size > 0) {
      return std::to_string(status.st_size);
    }
  }
  return read_names(directory, path).map([](const std::string& names) {
    return std::to_string(std::ranges::count(names, '\0'));
  });
}

Result<std::string> read_link_target(int directory, const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlinkat(directory, path.c_str(), target.data(), target.size());
  if (size < 0) return fail_with_errno(errno, path);
  return std::string(target.data(), static_cast<std::size_t>(size));
}

Result<std::string> read_inode(int directory, const std::string& path) {
  struct stat status {};
  if (::fstatat(directory, path.c_str(), &status, 0) != 0) return fail_with_errno(errno, path);
  return std::to_string(status.st_ino);
}

Failure too_large(const std::string& action, std::size_t max_bytes) {
  return fail(Reason::limit, action + ": larger than " + std::to_string(max_bytes) + " bytes");
}

// Resolves symlinks, so that the target is replaced and the link is kept.
std::string target_of(const std::string& path) {
  std::error_code missing;
  const std::string target = std::filesystem::canonical(path, missing);
  return missing ? path : target;
}

}  // namespace

Result<std::string> read_open_file(int file, const std::string& path, ReadFrom from) {
  std::string content;
  std::array<char, 4096> buffer;
  while (content.size() <= kMaxFileBytes) {
    const ssize_t size = from == ReadFrom::start ? ::pread(file, buffer.data(), buffer.size(),
                                                           static_cast<off_t>(content.size()))
                                                 : ::read(file, buffer.data(), buffer.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return fail_with_errno(errno, path);
    content.append(buffer.data(), static_cast<std::size_t>(size));
    // The kernel generates each of these files in one piece, so a short read means EOF.
    if (static_cast<std::size_t>(size) < buffer.size()) return content;
  }
  return fail(Reason::limit, path + ": larger than 1 MiB");
}

Result<std::string> query_file(Operation operation, int directory, const std::string& path) {
  switch (operation) {
    case Operation::list_directory:
      return read_names(directory, path);
    case Operation::read_link:
      return read_link_target(directory, path);
    case Operation::count_entries:
      return count_names(directory, path);
    case Operation::inode:
      return read_inode(directory, path);
    default:
      return read_whole_file(directory, path);
  }
}

Result<UserFile> UserFile::open(const std::string& path, std::size_t max_bytes) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_with_errno(errno, "cannot read " + path);
  return UserFile(std::move(file), path, max_bytes);
}

Result<std::string_view> UserFile::next_piece() {
  std::size_t filled = 0;
  while (filled < piece_.size() && !has_ended_) {
    const ssize_t size = ::read(file_.get(), piece_.data() + filled, piece_.size() - filled);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return fail_with_errno(errno, action_);
    has_ended_ = size == 0;
    filled += static_cast<std::size_t>(size);
  }
  bytes_read_ += filled;
  if (bytes_read_ > max_bytes_) return too_large(action_, max_bytes_);
  return std::string_view(piece_).substr(0, filled);
}

Result<std::string> UserFile::read_rest() {
  std::string content;
  while (true) {
    const auto piece = next_piece();
    if (!piece) return fail(piece.error());
    if (piece->empty()) return content;
    content.append(*piece);
  }
}

Result<std::string> read_user_file(const std::string& path, std::size_t max_bytes) {
  auto file = UserFile::open(path, max_bytes);
  return file ? file->read_rest() : fail(file.error());
}

Result<std::string> read_regular_file(const std::string& path, std::size_t max_bytes) {
  const std::string action = "cannot read " + path;
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_with_errno(errno, action);
  if (!S_ISREG(status.st_mode)) return fail(Reason::malformed, action + ": not a regular file");
  if (std::cmp_greater(status.st_size, max_bytes)) return too_large(action, max_bytes);
  return UserFile(std::move(file), path, max_bytes).read_rest();
}

Result<void> check_replaceable(const std::string& path) {
  std::error_code missing;
  const auto existing = std::filesystem::status(path, missing);
  if (std::filesystem::is_directory(existing))
    return fail_with_errno(EISDIR, "cannot write " + path);
  if (!missing && !std::filesystem::is_regular_file(existing)) return {};
  const std::filesystem::path folder =
      std::filesystem::path(target_of(path)).remove_filename() / ".";
  if (::access(folder.c_str(), W_OK) != 0) return fail_with_errno(errno, "cannot write " + path);
  return {};
}

Result<void> write_all(int descriptor, std::string_view content, std::string_view name) {
  while (!content.empty()) {
    const ssize_t written = ::write(descriptor, content.data(), content.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return fail_with_errno(errno, "cannot write " + std::string(name));
    content.remove_prefix(static_cast<std::size_t>(written));
  }
  return {};
}

Result<void> replace_file(const std::string& path, std::string_view content, unsigned mode) {
  const std::string action = "cannot write " + path;
  std::error_code missing;
  const auto existing = std::filesystem::status(path, missing);
  // Renaming over /dev/null or a pipe would destroy it.
  if (!missing && !std::filesystem::is_regular_file(existing)) {
    const Descriptor special(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!special) return fail_with_errno(errno, action);
    return write_all(special.get(), content, path);
  }
  return write_and_rename(target_of(path), content, mode);
}

Result<void> write_and_rename(const std::string& path, std::string_view content, unsigned mode) {
  const std::string action = "cannot write " + path;
  std::string temporary = path + std::string(kPartialFileMark) + "XXXXXX";
  const Descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return fail_with_errno(errno, action);
  auto outcome = write_all(file.get(), content, path);
  if (outcome && (::fchmod(file.get(), mode) != 0 || ::fsync(file.get()) != 0 ||
                  std::rename(temporary.c_str(), path.c_str()) != 0)) {
    outcome = fail_with_errno(errno, action);
  }
  if (!outcome) ::unlink(temporary.c_str());
  return outcome;
}

}  // namespace rdma
