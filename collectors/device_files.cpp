#include "collectors/device_files.hpp"

#include <cerrno>

namespace rdma {

Files& DeviceFiles::of(Host& host, const Settings& settings, const Device& device) {
  // Without the inode, a device that was made anew could not be told from the old one.
  if (!settings.spares_repeated_reads || !device.sysfs_inode) return host;
  if (device.name != name_ || *device.sysfs_inode != sysfs_inode_) {
    clear();
    name_ = device.name;
    sysfs_inode_ = *device.sysfs_inode;
  }
  host_ = &host;
  return *this;
}

Result<std::string> OpenFiles::answer(const Query& query) {
  if (query.operation != Operation::read_file) return host().answer(query);
  path_ = query.subject;
  return host().answer({query.operation, query.root, query.subject, &files_[path_]});
}

std::string SteadyFiles::key_of(Operation operation, std::string_view path) {
  return std::string(1, static_cast<char>(operation)).append(path);
}

Result<std::string> SteadyFiles::answer(const Query& query) {
  std::string key = key_of(query.operation, query.subject);
  const Time now = host().now();
  const auto known = answers_.find(key);
  if (known != answers_.end() && now < known->second.trusted_until) return known->second.answer;

  Result<std::string> fresh = host().answer(query);
  if (!fresh && fresh.error().code != ENOENT) {
    answers_.erase(key);
    return fresh;
  }
  const bool is_repeat =
      known != answers_.end() && (fresh ? known->second.answer == *fresh : !known->second.answer);
  answers_.insert_or_assign(std::move(key), Known{fresh, is_repeat ? now + kTrustLasts : now});
  return fresh;
}

}  // namespace rdma
