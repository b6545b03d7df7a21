#include "exporter/formats/terminal.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <array>
#include <clocale>
#include <cmath>
#include <cwchar>

#include "exporter/formats/printable.hpp"

namespace rdma {
namespace {

// Negative for a character that has no known width. Our output is UTF-8 whatever the locale.
int columns_of(std::uint32_t character) {
  if (character < 0x80) return character == '\n' ? -1 : 1;
  static const locale_t utf8_locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(utf8_locale);
  const int columns = ::wcwidth(static_cast<wchar_t>(character));
  ::uselocale(before);
  return columns;
}

}  // namespace

std::string Terminal::painted(std::string_view text, Tone tone) const {
  static constexpr std::array kCodes = {"", "1", "2", "32", "33", "1;31"};
  if (!has_colour || tone == Tone::plain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), text);
}

std::string Terminal::bytes(double count) const {
  return is_interactive ? format_bytes(count) : format_count(count);
}

TerminalText::TerminalText(std::string_view bytes) {
  const std::string valid = printable(bytes);
  const char* const end = valid.data() + valid.size();
  for (const char* position = valid.data(); position != end;) {
    const char* const start = position;
    const int columns = columns_of(utf8::next(position, end));
    const std::size_t before = text.size();
    if (columns < 0) {
      append_hex_escapes(text, {start, position});
      width += text.size() - before;
    } else {
      text.append(start, position);
      width += static_cast<std::size_t>(columns);
    }
  }
}

std::string format_count(double count) { return fmt::format("{:.0f}", count); }

std::string format_bytes(double count) {
  static constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; std::abs(count) >= 1024 && unit + 1 < kUnits.size(); ++unit) count /= 1024;
  return fmt::format("{:.{}f} {}", count, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string format_duration(double seconds) {
  const double minutes = std::round(seconds / 60);
  if (seconds < 119.5) return fmt::format("{:.0f} s", seconds);
  if (minutes < 60) return fmt::format("{:.0f} min", minutes);
  if (minutes >= 48 * 60) return fmt::format("{:.0f} days", minutes / (24 * 60));
  const auto whole = static_cast<int>(minutes);
  if (whole % 60 == 0) return fmt::format("{} h", whole / 60);
  return fmt::format("{} h {} min", whole / 60, whole % 60);
}

std::string format_percent(double fraction) {
  constexpr double kRoundingSlack = 1e-9;
  const double tenths = std::floor(fraction * 1000 + kRoundingSlack);
  if (tenths == 0 && fraction > 0) return "<0.1%";
  return fmt::format("{:.1f}%", tenths / 10);
}

}  // namespace rdma
