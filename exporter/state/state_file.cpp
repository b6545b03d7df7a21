#include "exporter/state/state_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/strings.hpp"
#include "host/files.hpp"
#include "host/gzip.hpp"

namespace rdma {
namespace {

// $RUNTIME_DIRECTORY may be that of another service, with files of its own.
constexpr std::string_view kFileName = "rdma-resource-exporter.state";
constexpr std::string_view kMagic = "rdma-resource-exporter state ";
constexpr std::uint64_t kFormat = 1;
// An object takes about ten bytes before compression.
constexpr std::size_t kMaxStateBytes = std::size_t{256} << 20U;

// A time namespace shifts the monotonic clock. Empty if there is no shift.
std::string clock_offsets_of(Host& host) {
  const std::string offsets = host.read_file({Root::procfs, "self/timens_offsets"}).value_or("");
  return offsets.find_first_of("123456789") == std::string::npos ? "" : offsets;
}

}  // namespace

Result<std::string> kernel_run_of(Host& host) {
  return host.read_file({Root::procfs, "sys/kernel/random/boot_id"})
      .map([&](const std::string& boot) {
        return fmt::format("{} {}{}", trim(boot),
                           host.inode({Root::sysfs, "module/ib_core"}).value_or(0),
                           clock_offsets_of(host));
      })
      .map_error([](const Error& error) {
        return Error{Reason::failed, "cannot tell one boot from the next: " + error.message};
      });
}

std::string encode_state(const SavedState& state) {
  ArchiveWriter archive;
  archive(state.kernel_run, state.saved_at.count(), state.leak_window.count(), state.model);
  return fmt::format("{}{}\n", kMagic, kFormat) + gzip(std::move(archive).take(), 1);
}

Result<SavedState> decode_state(std::string_view content) {
  const std::size_t line_end = content.find('\n');
  const auto format = parse_number(after(content.substr(0, line_end), kMagic).value_or(""));
  if (line_end == std::string_view::npos || format.value_or(0) == 0) {
    return fail(Reason::malformed, "it is not a state file");
  }
  if (*format > kFormat) {
    return fail(Reason::unsupported,
                fmt::format("it has format {}, from a newer version of the exporter", *format));
  }
  const auto plain = gunzip(content.substr(line_end + 1), kMaxStateBytes);
  if (!plain) return fail(Reason::malformed, "it is damaged: " + plain.error().message);
  try {
    ArchiveReader archive(*plain);
    SavedState state{archive.next<std::string>(), Duration(archive.next<Duration::rep>()),
                     Duration(archive.next<Duration::rep>()), archive.next<std::string>()};
    ArchiveReader::require(archive.is_at_end() && state.leak_window >= std::chrono::seconds(1));
    return state;
  } catch (const std::invalid_argument& error) {
    return fail(Reason::malformed, error.what());
  }
}

std::string state_path(const std::string& directory) {
  return std::filesystem::path(directory) / kFileName;
}

Result<SavedState> read_state(const std::string& directory, Host& host) {
  const std::string path = state_path(directory);
  const auto content = read_regular_file(path, kMaxStateBytes);
  if (!content) {
    const bool is_missing = content.error().code == ENOENT || content.error().code == ENOTDIR;
    return fail(is_missing ? Reason::vanished : Reason::failed, content.error().message);
  }
  auto state = decode_state(*content);
  if (!state) return fail(state.error().reason, path + ": " + state.error().message);
  const auto kernel_run = kernel_run_of(host);
  if (!kernel_run) return fail(kernel_run.error());
  if (state->kernel_run != *kernel_run || state->saved_at > host.now().time_since_epoch()) {
    return fail(Reason::vanished, path + ": it dates from before a reboot or a reload of ib_core");
  }
  return state;
}

Result<void> write_state(const std::string& directory, Host& host, const Model& model) {
  return kernel_run_of(host).and_then([&](const std::string& kernel_run) {
    const SavedState state{kernel_run, host.now().time_since_epoch(), model.settings().leak_window,
                           model.save()};
    return write_and_rename(state_path(directory), encode_state(state), kReadableByAll);
  });
}

// Only its owner may open the lock, or any user could keep the exporter from saving.
Result<Descriptor> lock_state(const std::string& directory) {
  std::error_code reported_by_the_open;
  std::filesystem::create_directories(directory, reported_by_the_open);
  const std::string path = std::filesystem::path(directory) / "rdma-resource-exporter.lock";
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor lock(::open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0600));
  // A command that root runs first must not lock out the service, whose directory this is.
  if (struct stat owner{}; lock && ::geteuid() == 0 && ::stat(directory.c_str(), &owner) == 0) {
    std::ignore = ::fchown(lock.get(), owner.st_uid, owner.st_gid);
  }
  if (!lock && errno == EEXIST) lock = Descriptor(::open(path.c_str(), kFlags));
  if (!lock) return fail_with_errno(errno, "cannot lock " + state_path(directory));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return fail_with_errno(errno, "cannot lock " + path);
  return fail(Reason::failed, "another exporter keeps its state in " + directory);
}

void remove_partial_states(const std::string& directory) {
  const std::string prefix = fmt::format("{}{}", kFileName, kPartialFileMark);
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(directory, ignored), end; entry != end;
       entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with(prefix)) {
      std::filesystem::remove(entry->path(), ignored);
    }
  }
}

}  // namespace rdma
