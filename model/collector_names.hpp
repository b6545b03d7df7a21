#pragma once

#include <string_view>

// The collectors that other code asks about. That of a table has the name of its kind of object.
namespace rdma::collector {

inline constexpr std::string_view kDevices = "devices";
inline constexpr std::string_view kNetns = "netns";
inline constexpr std::string_view kTrace = "trace";
inline constexpr std::string_view kSummary = "summary";
inline constexpr std::string_view kLimits = "limits";
inline constexpr std::string_view kInfo = "info";
inline constexpr std::string_view kPorts = "ports";
inline constexpr std::string_view kPortCounters = "port_counters";
inline constexpr std::string_view kHwCounters = "hw_counters";
inline constexpr std::string_view kNetdev = "netdev";
inline constexpr std::string_view kProcess = "process";
inline constexpr std::string_view kCgroup = "cgroup";
inline constexpr std::string_view kOsLimits = "os_limits";
inline constexpr std::string_view kSelf = "self";

}  // namespace rdma::collector
