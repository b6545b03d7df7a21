#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rdma {

// USER_HZ, the unit of times in /proc.
inline constexpr double kTicksPerSecond = 100;

struct ProcStat {
  std::string comm;
  std::uint64_t cpu_ticks = 0;
  std::uint64_t start_ticks = 0;
  char state = 0;
};

std::optional<ProcStat> parse_proc_stat(std::string_view text);

// The rest of the line that starts with `label`, trimmed.
std::optional<std::string_view> labelled_line(std::string_view text, std::string_view label);

// The first word of that line, as a number.
std::optional<std::uint64_t> labelled_number(std::string_view text, std::string_view label,
                                             int base = 10);

}  // namespace rdma
