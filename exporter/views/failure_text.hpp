#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/failure_report.hpp"

namespace rdma {

std::string render_failures(const FailureReport& report, std::size_t top, const Terminal& terminal);

}  // namespace rdma
