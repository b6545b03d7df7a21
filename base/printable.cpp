#include "base/printable.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>

namespace rdma {
namespace {

bool is_control(std::uint32_t character) {
  const auto within = [&](std::uint32_t low, std::uint32_t high) {
    return low <= character && character <= high;
  };
  // The last two ranges are Unicode's line separators and bidirectional controls.
  return (character < 0x20 && character != '\n') || within(0x7F, 0x9F) || within(0x2028, 0x202E) ||
         within(0x2066, 0x2069);
}

}  // namespace

void append_hex_escapes(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

bool is_plain_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

std::string printable(std::string_view bytes) {
  if (is_plain_ascii(bytes)) return std::string(bytes);
  std::string text;
  const char* position = bytes.data();
  const char* const end = position + bytes.size();
  while (position != end) {
    const char* const valid_end = utf8::find_invalid(position, end);
    while (position != valid_end) {
      const char* const start = position;
      if (is_control(utf8::next(position, valid_end))) {
        append_hex_escapes(text, {start, position});
      } else {
        text.append(start, position);
      }
    }
    if (position != end) append_hex_escapes(text, {position++, 1});
  }
  return text;
}

void append_quoted(std::string& out, std::string_view text) {
  const auto needs_escape = [](char one) { return one == '\\' || one == '"' || one == '\n'; };
  out += '"';
  for (const char* rest = text.begin(); rest != text.end();) {
    const char* const special = std::find_if(rest, text.end(), needs_escape);
    out.append(rest, static_cast<std::size_t>(special - rest));
    if (special == text.end()) break;
    out += '\\';
    out += *special == '\n' ? 'n' : *special;
    rest = special + 1;
  }
  out += '"';
}

}  // namespace rdma
