#pragma once

#include <cstdint>
#include <vector>

#include "exporter/formats/terminal.hpp"

namespace rdma::topview {

// Where a frame goes. The defaults suit a pipe.
struct Canvas {
  std::size_t width = SIZE_MAX;
  std::size_t height = SIZE_MAX;
  bool has_units = false;
  bool is_ascii = false;

  bool is_screen() const { return height != SIZE_MAX; }
};

struct Span {
  std::string text;  // safe to print
  Tone tone = Tone::plain;
  bool is_inverse = false;
};

using Line = std::vector<Span>;

// Makes any bytes safe to print, and ends them with a mark if they are wider than `width`.
TerminalText fitted(std::string_view bytes, std::size_t width, const Canvas& canvas);

// Fits the spans, which may hold any bytes, to the canvas.
Line fitted(const Line& line, const Canvas& canvas);

// Without tones, and without spaces at the end of a line.
std::string plain_text(const std::vector<Line>& lines);

}  // namespace rdma::topview
