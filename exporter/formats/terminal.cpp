#include "exporter/formats/terminal.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <array>
#include <clocale>
#include <cwchar>

#include "base/printable.hpp"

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

}  // namespace rdma
