#pragma once

#include "exporter/views/failure_report.hpp"

// The document of `show failures --json`, which the exporter also serves for that command to read.
namespace rdma {

inline constexpr std::string_view kFailuresPath = "/failures.json";

std::string failures_json(FailureReport report, std::size_t top = SIZE_MAX);
Result<FailureReport> parse_failures_json(std::string_view text);

}  // namespace rdma
