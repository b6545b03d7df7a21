#pragma once

#include <memory>

#include "base/time.hpp"
#include "exporter/views/top/controls.hpp"
#include "exporter/views/top/line.hpp"
#include "host/descriptor.hpp"

namespace rdma {

// The terminal in full-screen mode, with its keys and the signals that concern it.
class Screen {
 public:
  struct Input {
    std::vector<topview::Key> keys;
    bool wants_end = false;  // by q, a signal, or the terminal's closing
  };

  // Null unless input and output are a terminal that can move its cursor. It blocks signals, so
  // call it before any thread starts.
  static std::unique_ptr<Screen> open();

  Screen(Descriptor signals, bool is_ascii);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  // Leaves the terminal as it was found.
  ~Screen();

  topview::Canvas canvas() const;
  void draw(const std::vector<topview::Line>& frame) const;
  // Also returns when the size has changed, and when the descriptor `news` can be read.
  Input wait(int news, Duration at_most);

 private:
  // False if one of them asks for the end.
  bool take_signals();

  const Descriptor signals_;
  const bool is_ascii_;
  bool has_colour_ = false;
};

}  // namespace rdma
