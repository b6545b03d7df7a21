#pragma once

#include <unordered_map>

#include "collectors/collector.hpp"
#include "host/kept_file.hpp"

namespace rdma {

// Cheaper ways to read a device's files in scrape after scrape. Each starts afresh when the device
// is renamed or made anew.
class DeviceFiles : public Files {
 public:
  // The result serves until the next call.
  Files& of(Host& host, const Settings& settings, const Device& device);
  Files& of(const Context& context) { return of(context.host, context.settings, context.device); }

 protected:
  Host& host() const { return *host_; }

 private:
  virtual void clear() = 0;

  Host* host_ = nullptr;
  std::string name_;
  std::uint64_t sysfs_inode_ = 0;
};

// For values that change: it reads them each time, but keeps the files open.
class OpenFiles : public DeviceFiles {
 public:
  Result<std::string> answer(const Query& query) override;

 private:
  void clear() override { files_.clear(); }

  std::string path_;  // only to spare an allocation
  std::unordered_map<std::string, KeptFile> files_;
};

// For what stays as it is, including the absence of a file. An answer is trusted once it has come
// twice in a row, since a device's files appear one by one.
class SteadyFiles : public DeviceFiles {
 public:
  static constexpr std::chrono::seconds kTrustLasts{60};

  Result<std::string> answer(const Query& query) override;
  void forget(const Path& path) { answers_.erase(key_of(Operation::read_file, path.relative)); }

 private:
  struct Known {
    Result<std::string> answer;
    Time trusted_until;
  };

  static std::string key_of(Operation operation, std::string_view path);
  void clear() override { answers_.clear(); }

  std::unordered_map<std::string, Known> answers_;
};

}  // namespace rdma
