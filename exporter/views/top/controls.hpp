#pragma once

#include "exporter/views/top/columns.hpp"

namespace rdma::topview {

enum class Key : std::uint8_t {
  other_table,
  previous_column,
  next_column,
  reverse,
  up,
  down,
  page_up,
  page_down,
  first,
  last,
  pause,
};

// The rows of a table that a frame has in sight.
struct Window {
  std::size_t first = 0;
  std::size_t size = 0;
  std::size_t rows = 0;
};

// What the user has chosen with flags and keys.
struct Controls {
  explicit Controls(const std::vector<Order>& chosen = {});

  void press(Key key);
  // Keeps a window on its table, which may have shrunk.
  void fit(Pane pane, std::size_t size, std::size_t rows);

  Pane focus = kWorkloads;
  std::array<Order, kPanes.size()> orders;
  std::array<Window, kPanes.size()> windows;
  bool is_paused = false;
};

}  // namespace rdma::topview
