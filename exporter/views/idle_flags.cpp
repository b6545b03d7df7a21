#include "exporter/views/idle_flags.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/strings.hpp"

namespace rdma {
namespace {

// As a shell pattern, the start of a name, or a list with commas, in any letter case.
bool matches_loosely(std::string_view pattern, const std::string& name) {
  return std::ranges::any_of(split(pattern, ','), [&](std::string_view part) {
    return ::fnmatch((std::string(trim(part)) + "*").c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

}  // namespace

std::vector<std::string> idle_patterns(const std::set<std::string>& names,
                                       const Settings& settings) {
  std::vector<std::string> warnings;
  for (const DevicePattern& pattern : settings.device_patterns) {
    if (names.empty() || std::ranges::any_of(names, pattern.matches)) continue;
    const auto was_meant = std::bind_front(matches_loosely, pattern.text);
    if (!pattern.includes && std::ranges::none_of(names, was_meant)) continue;
    warnings.push_back(fmt::format(
        "--device.{} '{}' matches none of the devices ({}). It is a regular expression for the "
        "whole name: write .* for any text, and | between alternatives",
        pattern.includes ? "include" : "exclude", pattern.text, fmt::join(names, ", ")));
  }
  return warnings;
}

std::vector<std::string> idle_flags(const HostView& view, const Settings& settings) {
  std::set<std::string> names = view.excluded_devices;
  for (const DeviceView& device : view.devices) names.insert(device.name);
  std::vector<std::string> warnings = idle_patterns(names, settings);
  for (const Ceiling& ceiling : settings.ceilings) {
    if (!view.found_devices || ceiling.device.empty() || names.contains(ceiling.device)) continue;
    warnings.push_back("--ceiling names " + ceiling.device + ", which is not among the devices");
  }
  return warnings;
}

}  // namespace rdma
