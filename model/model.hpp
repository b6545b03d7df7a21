#pragma once

#include "model/object_store.hpp"
#include "model/trace/trace_log.hpp"

namespace rdma {

// All that the exporter remembers: an object store for each device, one process table, and what
// tracing has seen. It makes no system call, and time is an argument. Thread-safe.
class Model {
 public:
  // A device can be missing from one dump, or its namespace be unreachable for a while.
  static constexpr Duration kDeviceGrace = std::chrono::minutes(15);
  // Virtual functions come and go for good, so only the devices of the latest few losses are kept.
  static constexpr std::size_t kMaxLosses = 8;

  explicit Model(ModelSettings settings = {}) : settings_(std::move(settings)) {}

  ProcessTable& processes() { return processes_; }
  TraceLog& trace() { return trace_; }
  // `identity` must stay the same through a rename, and change when a device is registered again.
  std::shared_ptr<ObjectStore> store_of(const std::string& identity);
  // Forgets devices that have been missing for too long, and processes that own nothing.
  void tidy(const std::set<std::string>& present_devices, Time now);
  const ModelSettings& settings() const { return settings_; }
  // The kinds of object that some owner leaks, also by a state that has just been loaded.
  std::set<std::string> leaking_kinds() const;
  // Changes when there is something new to save.
  std::uint64_t revision() const;
  std::size_t objects() const;

  // docs/formats.md has the format.
  std::string save() const;
  // Call before anything else. On failure the model stays empty.
  Result<void> load(std::string_view bytes);

 private:
  struct Device {
    std::shared_ptr<ObjectStore> store;
    std::optional<Time> missing_since;
  };
  using Devices = std::map<std::string, Device>;

  Devices devices() const;

  const ModelSettings settings_;
  ProcessTable processes_;
  TraceLog trace_;
  mutable std::mutex mutex_;
  Devices devices_;
};

}  // namespace rdma
