#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rdma {

std::string_view trim(std::string_view text);

// Empty pieces are left out.
std::vector<std::string_view> split(std::string_view text, char separator);

// Splits at any of the separators. Empty pieces are left out.
std::vector<std::string_view> split_at_any(std::string_view text, std::string_view separators);

// Changes ASCII letters only.
std::string lowercase(std::string_view text);

// Reads a duration as Prometheus, Go and systemd write it, such as 1m30s or "1h 30min". Every
// number needs a unit. The unit M is refused: systemd reads it as months, people as minutes.
std::optional<double> parse_seconds(std::string_view text);

// What follows `prefix`, if the text starts with it.
std::optional<std::string_view> after(std::string_view text, std::string_view prefix);

// The whole text must be the number, apart from surrounding white space.
template <typename Number = std::uint64_t, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  text = trim(text);
  Number number{};
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number, base...);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return number;
}

}  // namespace rdma
