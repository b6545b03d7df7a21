#pragma once

#include "exporter/views/leak_report.hpp"

// The document of `show leaks --json`, which the exporter also serves for that command to read.
namespace rdma {

inline constexpr std::string_view kLeaksPath = "/leaks.json";

std::string leaks_json(const LeakReport& report, std::size_t top = SIZE_MAX);
Result<LeakReport> parse_leaks_json(std::string_view text);

}  // namespace rdma
