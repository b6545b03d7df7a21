#include "exporter/http/yaml_text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <string_view>

namespace rdma {
namespace {

std::string utf8_from_utf16(std::string_view bytes, bool is_big_endian) {
  if (bytes.size() % 2 != 0) throw std::invalid_argument("is not valid UTF-16");
  std::u16string units;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const unsigned high = static_cast<unsigned char>(bytes[is_big_endian ? at : at + 1]);
    const unsigned low = static_cast<unsigned char>(bytes[is_big_endian ? at + 1 : at]);
    units += static_cast<char16_t>(high << 8U | low);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    throw std::invalid_argument("is not valid UTF-16");
  }
  return text;
}

// yaml-cpp takes NUL as a sign of another encoding and EOT as the end of the file. Some editors
// show the others as line breaks, but no YAML parser ends a comment at them.
void refuse_misleading_characters(std::string_view text) {
  using std::string_view_literals::operator""sv;
  const std::size_t at = text.find_first_of("\0\x04\v\f\x1C\x1D\x1E"sv);
  if (at == std::string_view::npos) return;
  throw std::invalid_argument(
      fmt::format("line {}: is not text: it contains the control character {:#04x}",
                  std::ranges::count(text.substr(0, at), '\n') + 1, static_cast<int>(text[at])));
}

}  // namespace

std::string normalize_yaml_text(const std::string& bytes) {
  const bool is_big_endian = bytes.starts_with("\xFE\xFF");
  std::string text = is_big_endian || bytes.starts_with("\xFF\xFE")
                         ? utf8_from_utf16(bytes, is_big_endian)
                         : bytes;
  // The pattern matches bytes, because a comment may be in an encoding other than UTF-8.
  const RE2 line_break(R"(\r\n?|\xC2\x85|\xE2\x80[\xA8\xA9])", RE2::Latin1);
  RE2::GlobalReplace(&text, line_break, "\n");
  refuse_misleading_characters(text);
  return text;
}

}  // namespace rdma
