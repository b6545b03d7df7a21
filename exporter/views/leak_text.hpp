#pragma once

#include "exporter/formats/terminal.hpp"
#include "exporter/views/leak_report.hpp"

namespace rdma {

// What `show leaks` prints: the `top` most urgent verdicts.
std::string render_leaks(const LeakReport& report, std::size_t top, const Terminal& terminal);

}  // namespace rdma
