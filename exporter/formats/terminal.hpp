#pragma once

#include <string>
#include <string_view>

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

std::string format_count(double count);
std::string format_bytes(double count);
// Such as "40 s", "12 min", "3 h 10 min" or "9 days".
std::string format_duration(double seconds);
// Rounded down, so that 100% means full.
std::string format_percent(double fraction);

}  // namespace rdma
