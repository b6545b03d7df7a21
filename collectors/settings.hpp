#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace rdma {

struct Ceiling {
  std::string device;    // empty for all devices
  std::string resource;  // a name in the summary, or mr_bytes
  std::uint64_t value = 0;
};

using NameFilter = std::function<bool(std::string_view)>;
// Gives a part of the text, or nothing.
using TextFinder = std::function<std::string(std::string_view)>;

// The value of --device.include or --device.exclude.
struct DevicePattern {
  std::string text;
  NameFilter matches;
  bool includes = true;
};

// A large table is read only where it has changed, and each of its objects again within this time.
// With none, every scrape reads all of it.
struct SweepPeriods {
  Duration mrs{};
  Duration states{};
  // Lengthens the period for very many QPs, since each costs a firmware command.
  Duration least_for_a_qp{};
};

// What the operator chose, as far as collectors need it.
struct Settings {
  NameFilter wants_device = [](std::string_view) { return true; };
  std::vector<DevicePattern> device_patterns;  // already part of wants_device
  NameFilter wants_extra_netdev_statistic = [](std::string_view) { return false; };
  TextFinder job_pattern;  // may be null
  std::vector<Ceiling> ceilings;
  bool are_limits_optional = false;       // then the lack of /dev/infiniband is no failure
  std::optional<std::size_t> max_owners;  // on each device; absent if the host's size decides
  std::size_t max_objects = 4'000'000;
  std::size_t max_devices = 2048;
  std::size_t max_owner_series = 200'000;
  // A larger table is read by id: a dump's cost grows with the square of its size.
  std::size_t max_dumped_objects = 10'000;
  SweepPeriods sweeps{std::chrono::hours(1), std::chrono::minutes(5),
                      std::chrono::milliseconds(125)};
  // Whether answers may be shared and remembered, and files kept open.
  bool spares_repeated_reads = true;
};

}  // namespace rdma
