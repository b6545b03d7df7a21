#include "base/strings.hpp"

#include <algorithm>
#include <array>

namespace rdma {
namespace {

std::optional<double> seconds_in_unit(std::string_view unit) {
  constexpr double kDay = 86400;
  constexpr std::array<std::pair<std::string_view, double>, 10> kUnits = {{
      {"ns nsec", 1e-9},
      {"us usec \u00b5s \u03bcs", 1e-6},
      {"ms msec", 1e-3},
      {"s sec secs second seconds", 1},
      {"m min mins minute minutes", 60},
      {"h hr hrs hour hours", 3600},
      {"d day days", kDay},
      {"w week weeks", 7 * kDay},
      {"month months", 30.4375 * kDay},
      {"y year years", 365 * kDay},
  }};
  if (unit == "M") return std::nullopt;
  for (const auto& [names, seconds] : kUnits) {
    if (std::ranges::count(split(names, ' '), lowercase(unit)) > 0) return seconds;
  }
  return std::nullopt;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  return split_at_any(text, {&separator, 1});
}

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string lowercase(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789.";
  double seconds = 0;
  text = trim(text);
  do {
    const std::size_t unit_start = std::min(text.find_first_not_of(kDigits), text.size());
    const std::size_t unit_end = std::min(text.find_first_of(kDigits, unit_start), text.size());
    const auto number = parse_number<double>(text.substr(0, unit_start));
    const auto unit = seconds_in_unit(trim(text.substr(unit_start, unit_end - unit_start)));
    if (!number || !unit) return std::nullopt;
    seconds += *number * *unit;
    text.remove_prefix(unit_end);
  } while (!text.empty());
  return seconds;
}

std::optional<std::string_view> after(std::string_view text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  return text.substr(prefix.size());
}

}  // namespace rdma
