#include "exporter/http/yaml_text.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace rdma {
namespace {

// The byte order mark tells iconv the order.
std::string utf8_from_utf16(std::string bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &input, &unread, &output, &room);
  ::iconv_close(converter);
  if (unread > 0) throw std::invalid_argument("cannot be read as UTF-16; save it as UTF-8");
  text.resize(text.size() - room);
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
  const bool is_utf16 = bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE");
  std::string text = is_utf16 ? utf8_from_utf16(bytes) : bytes;
  // The pattern matches bytes, because a comment may be in an encoding other than UTF-8.
  const RE2 line_break(R"(\r\n?|\xC2\x85|\xE2\x80[\xA8\xA9])", RE2::Latin1);
  RE2::GlobalReplace(&text, line_break, "\n");
  refuse_misleading_characters(text);
  return text;
}

}  // namespace rdma
