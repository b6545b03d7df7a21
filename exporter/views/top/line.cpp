#include "exporter/views/top/line.hpp"

#include <utf8.h>

#include "base/printable.hpp"

namespace rdma::topview {
namespace {

// Direction marks, joiners and variation selectors. They would move or widen their neighbours.
bool is_invisible(std::uint32_t character) {
  return character == 0x061C || (character >= 0x200B && character <= 0x200F) ||
         (character >= 0x2060 && character <= 0x206F) ||
         (character >= 0xFE00 && character <= 0xFE0F) || character == 0xFEFF;
}

std::string escaped_for(const Canvas& canvas, const std::string& valid) {
  std::string text;
  const char* const end = valid.data() + valid.size();
  for (const char* position = valid.data(); position != end;) {
    const char* const start = position;
    const std::uint32_t character = utf8::next(position, end);
    const std::string_view bytes(start, position);
    // A combining mark at the start would join the cell before.
    if (character >= 0x80 && (canvas.is_ascii || is_invisible(character) ||
                              (text.empty() && TerminalText(bytes).width == 0))) {
      append_hex_escapes(text, bytes);
    } else {
      text += bytes;
    }
  }
  return text;
}

}  // namespace

TerminalText fitted(std::string_view bytes, std::size_t width, const Canvas& canvas) {
  TerminalText whole(escaped_for(canvas, TerminalText(bytes).text));
  if (whole.width <= width) return whole;
  if (width == 0) return TerminalText("");
  const char* const begin = whole.text.data();
  const char* cut = begin;
  for (std::size_t used = 0;;) {
    const char* next = cut;
    utf8::next(next, begin + whole.text.size());
    used += TerminalText({cut, next}).width;
    if (used >= width) break;
    cut = next;
  }
  return TerminalText(std::string(begin, cut) + (canvas.is_ascii ? "~" : "…"));
}

Line fitted(const Line& line, const Canvas& canvas) {
  Line result;
  std::size_t room = canvas.width;
  for (const Span& span : line) {
    TerminalText shown = fitted(span.text, room, canvas);
    room -= shown.width;
    result.push_back({std::move(shown.text), span.tone, span.is_inverse});
  }
  return result;
}

std::string plain_text(const std::vector<Line>& lines) {
  std::string text;
  for (const Line& line : lines) {
    for (const Span& span : line) text += span.text;
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

}  // namespace rdma::topview
