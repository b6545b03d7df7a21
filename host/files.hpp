#pragma once

#include <string>

#include "host/descriptor.hpp"
#include "host/host.hpp"

namespace rdma {

// Carries out one of the operations that take a path. `directory` is as for openat().
Result<std::string> query_file(Operation operation, int directory, const std::string& path);

// Reading a file of sysfs or /proc from its start makes the kernel generate it anew.
enum class ReadFrom { position, start };
Result<std::string> read_open_file(int file, const std::string& path, ReadFrom from);

// For a file that the user names, which may be a pipe. Fails with Reason::limit beyond `max_bytes`.
Result<std::string> read_user_file(const std::string& path, std::size_t max_bytes);

// The same, piece by piece.
class UserFile {
 public:
  static Result<UserFile> open(const std::string& path, std::size_t max_bytes);
  UserFile(Descriptor file, const std::string& path, std::size_t max_bytes)
      : file_(std::move(file)), action_("cannot read " + path), max_bytes_(max_bytes) {}

  // Valid until the next call, and empty at the end. All but the last are of one size.
  Result<std::string_view> next_piece();
  Result<std::string> read_rest();

 private:
  Descriptor file_;
  std::string action_;
  std::size_t max_bytes_;
  std::size_t bytes_read_ = 0;
  bool has_ended_ = false;
  std::string piece_ = std::string(65536, '\0');
};

// For a directory that others may write to: it refuses a symlink, a pipe or a device.
Result<std::string> read_regular_file(const std::string& path, std::size_t max_bytes);

// Reports in advance the errors that replace_file() would be certain to hit.
Result<void> check_replaceable(const std::string& path);

// Atomic for a regular file: if writing fails, the existing file is unchanged.
Result<void> replace_file(const std::string& path, std::string_view content, unsigned mode);

// Replaces whatever has that name, even a symlink. A kill can leave PATH.part-XXXXXX behind.
Result<void> write_and_rename(const std::string& path, std::string_view content, unsigned mode);
inline constexpr std::string_view kPartialFileMark = ".part-";

Result<void> write_all(int descriptor, std::string_view content, std::string_view name);

}  // namespace rdma
