#include "model/model.hpp"

namespace rdma {

std::shared_ptr<ObjectStore> Model::store_of(const std::string& identity) {
  const std::lock_guard lock(mutex_);
  Device& device = devices_[identity];
  if (!device.store) device.store = std::make_shared<ObjectStore>(processes_, settings_);
  return device.store;
}

Model::Devices Model::devices() const {
  const std::lock_guard lock(mutex_);
  return devices_;
}

void Model::tidy(const std::set<std::string>& present_devices, Time now) {
  {
    const std::lock_guard lock(mutex_);
    std::set<Time> losses;
    for (auto& [identity, device] : devices_) {
      device.missing_since = device.missing_since.value_or(now);
      if (present_devices.contains(identity)) device.missing_since.reset();
      if (device.missing_since) losses.insert(*device.missing_since);
    }
    while (losses.size() > kMaxLosses) losses.erase(losses.begin());
    std::erase_if(devices_, [&](const auto& entry) {
      const std::optional<Time>& since = entry.second.missing_since;
      return since && (now - *since > kDeviceGrace || !losses.contains(*since));
    });
  }
  processes_.keep_only([this] {
    std::set<std::uint32_t> pids;
    for (const auto& [identity, device] : devices()) {
      if (device.missing_since) continue;
      for (const OwnerId& process : device.store->processes()) pids.insert(process.pid);
    }
    return pids;
  });
}

std::set<std::string> Model::leaking_kinds() const {
  std::set<std::string> kinds;
  for (const auto& [identity, device] : devices()) kinds.merge(device.store->leaking_kinds());
  return kinds;
}

std::uint64_t Model::revision() const {
  std::uint64_t walks = 0;
  for (const auto& [identity, device] : devices()) walks += device.store->finished_walks();
  return walks;
}

std::size_t Model::objects() const {
  std::size_t objects = 0;
  for (const auto& [identity, device] : devices()) objects += device.store->objects();
  return objects;
}

std::string Model::save() const {
  ArchiveWriter archive;
  const Devices all = devices();
  archive(all.size());
  for (const auto& [identity, device] : all) {
    archive(identity);
    device.store->save(archive);
  }
  return std::move(archive).take();
}

Result<void> Model::load(std::string_view bytes) {
  Devices loaded;
  try {
    ArchiveReader archive(bytes);
    for (auto left = archive.next<std::size_t>(); left > 0; --left) {
      Device& device = loaded[archive.next<std::string>()];
      device.store = std::make_shared<ObjectStore>(processes_, settings_);
      device.store->load(archive);
    }
    ArchiveReader::require(archive.is_at_end());
  } catch (const std::invalid_argument& error) {
    return fail(Reason::malformed, error.what());
  }
  const std::lock_guard lock(mutex_);
  devices_ = std::move(loaded);
  return {};
}

}  // namespace rdma
