#pragma once

#include <string>

#include "host/host.hpp"

namespace rdma {

// Carries out one of the operations that take a path. `directory` is as for openat().
Result<std::string> query_file(Operation operation, int directory, const std::string& path);

// Reading a file of sysfs or /proc from its start makes the kernel generate it anew.
enum class ReadFrom { position, start };
Result<std::string> read_open_file(int file, const std::string& path, ReadFrom from);

// For a file that the user names, which may be a pipe. Fails with Reason::limit beyond `max_bytes`.
Result<std::string> read_user_file(const std::string& path, std::size_t max_bytes);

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
