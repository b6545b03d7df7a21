#include "exporter/state/state_file.hpp"

#include <fmt/core.h>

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
// It holds nothing that `rdma resource` does not show to every user.
constexpr unsigned kReadableByAll = 0644;

// A time namespace shifts the monotonic clock. Empty if there is no shift.
std::string clock_offsets_of(Host& host) {
  const std::string offsets = host.read_file({Root::procfs, "self/timens_offsets"}).value_or("");
  return offsets.find_first_of("123456789") == std::string::npos ? "" : offsets;
}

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

}  // namespace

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
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(directory, reported_by_the_write);
  return kernel_run_of(host).and_then([&](const std::string& kernel_run) {
    const SavedState state{kernel_run, host.now().time_since_epoch(), model.settings().leak_window,
                           model.save()};
    return write_and_rename(state_path(directory), encode_state(state), kReadableByAll);
  });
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
