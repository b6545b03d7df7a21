#pragma once

#include <string>
#include <string_view>

#include "base/figures.hpp"

namespace rdma {

inline constexpr std::string_view kClearScreen = "\x1b[H\x1b[2J";

enum class Tone { plain, strong, faint, good, warning, bad };

// The capabilities of standard output. The defaults suit a pipe.
struct Terminal {
  bool is_interactive = false;
  bool has_colour = false;

  std::string painted(std::string_view text, Tone tone) const;
  // Scaled to a unit on a terminal; the exact count otherwise.
  std::string bytes(double count) const;
};

// A single line of text and its width in terminal columns.
struct TerminalText {
  explicit TerminalText(std::string_view bytes);

  std::string text;
  std::size_t width = 0;
};

}  // namespace rdma
