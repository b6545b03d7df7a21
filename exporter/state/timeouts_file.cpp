#include "exporter/state/timeouts_file.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/strings.hpp"
#include "exporter/state/state_file.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::string_view kFirstLine = "rdma-resource-exporter timeouts 1\n";
constexpr std::size_t kMaxTimeoutsBytes = std::size_t{1} << 20U;

std::string timeouts_path(const std::string& directory) {
  return std::filesystem::path(directory) / "rdma-resource-exporter.timeouts";
}

}  // namespace

AdapterGuards::Timeouts read_timeouts(const std::string& directory, Host& host) {
  const std::string content =
      read_regular_file(timeouts_path(directory), kMaxTimeoutsBytes).value_or("");
  const auto body = after(content, kFirstLine);
  if (!body) return {};
  AdapterGuards::Timeouts timeouts;
  try {
    ArchiveReader archive(*body);
    if (kernel_run_of(host) != archive.next<std::string>()) return {};
    while (!archive.is_at_end()) {
      CommandTimeouts& own = timeouts[archive.next<std::string>()];
      archive(own);
      for (const CommandTimeout& one : own) {
        ArchiveReader::require(one.seconds <= whole_seconds(host.now()) &&
                               one.slots <= AdapterGuard::kMaxSlotsOfACall);
      }
    }
  } catch (const std::invalid_argument&) {
    return {};
  }
  return timeouts;
}

Result<void> write_timeouts(const std::string& directory, Host& host,
                            const AdapterGuards::Timeouts& timeouts) {
  if (timeouts.empty()) {
    ::unlink(timeouts_path(directory).c_str());
    return {};
  }
  return kernel_run_of(host).and_then([&](const std::string& kernel_run) {
    ArchiveWriter archive;
    archive(kernel_run);
    for (const auto& [key, own] : timeouts) archive(key, own);
    return write_and_rename(timeouts_path(directory),
                            std::string(kFirstLine) + std::move(archive).take(), kReadableByAll);
  });
}

}  // namespace rdma
