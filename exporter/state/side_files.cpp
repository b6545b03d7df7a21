#include "exporter/state/side_files.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/strings.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxSideFileBytes = std::size_t{64} << 20U;

std::string side_path(const std::string& directory, const std::string& name) {
  return std::filesystem::path(directory) / ("rdma-resource-exporter." + name);
}

// Names the format and the boot.
Result<std::string> head_of(const std::string& name, Host& host) {
  return kernel_run_of(host).map([&](const std::string& kernel_run) {
    ArchiveWriter archive;
    archive(kernel_run);
    return "rdma-resource-exporter " + name + " 1\n" + std::move(archive).take();
  });
}

std::string read_side_file(const std::string& directory, const std::string& name, Host& host) {
  const auto content = read_regular_file(side_path(directory, name), kMaxSideFileBytes);
  if (!content) return {};
  const auto head = head_of(name, host);
  return head ? std::string(after(*content, *head).value_or("")) : "";
}

Result<void> write_side_file(const std::string& directory, const std::string& name, Host& host,
                             const std::string& body) {
  return head_of(name, host).and_then([&](const std::string& head) {
    return write_and_rename(side_path(directory, name), head + body, kReadableByAll);
  });
}

}  // namespace

AdapterGuards::Timeouts read_timeouts(const std::string& directory, Host& host) {
  const std::string body = read_side_file(directory, "timeouts", host);
  AdapterGuards::Timeouts timeouts;
  try {
    for (ArchiveReader archive(body); !archive.is_at_end();) {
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
    ::unlink(side_path(directory, "timeouts").c_str());
    return {};
  }
  ArchiveWriter archive;
  for (const auto& [key, own] : timeouts) archive(key, own);
  return write_side_file(directory, "timeouts", host, std::move(archive).take());
}

std::string read_history(const std::string& directory, Host& host) {
  return read_side_file(directory, "history", host);
}

Result<void> write_history(const std::string& directory, Host& host, const Judge& judge) {
  return write_side_file(directory, "history", host, judge.save());
}

std::string read_journal(const std::string& directory, Host& host) {
  return read_side_file(directory, "journal", host);
}

Result<void> write_journal(const std::string& directory, Host& host, const Judge& judge) {
  return write_side_file(directory, "journal", host, judge.journal().save());
}

}  // namespace rdma
