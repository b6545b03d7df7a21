#include "exporter/views/top/controls.hpp"

#include <algorithm>

namespace rdma::topview {

Controls::Controls(const std::vector<Order>& chosen) {
  const std::vector<Column>& columns = columns_in(kWorkloads);
  const auto objects = std::ranges::find(columns, "objects", &Column::name) - columns.begin();
  orders = {Order::usual(kPorts, 0), Order::usual(kWorkloads, static_cast<std::size_t>(objects))};
  for (const Order& order : chosen) orders.at(order.pane) = order;
  if (!chosen.empty()) focus = chosen.front().pane;
}

void Controls::press(Key key) {
  Order& order = orders.at(focus);
  Window& window = windows.at(focus);
  const std::size_t columns = columns_in(focus).size();
  switch (key) {
    case Key::other_table:
      focus = focus == kPorts ? kWorkloads : kPorts;
      return;
    case Key::pause:
      is_paused = !is_paused;
      return;
    case Key::previous_column:
    case Key::next_column:
      order = Order::usual(focus,
                           (order.column + (key == Key::next_column ? 1 : columns - 1)) % columns);
      window.first = 0;
      break;
    case Key::reverse:
      order.is_descending = !order.is_descending;
      window.first = 0;
      break;
    case Key::up:
    case Key::page_up:
      window.first -= std::min(window.first, key == Key::up ? 1 : window.size);
      break;
    case Key::down:
    case Key::page_down:
      window.first += key == Key::down ? 1 : window.size;
      break;
    case Key::first:
      window.first = 0;
      break;
    case Key::last:
      window.first = window.rows;
      break;
  }
  fit(focus, window.size, window.rows);
}

void Controls::fit(Pane pane, std::size_t size, std::size_t rows) {
  Window& window = windows.at(pane);
  size = std::min(size, rows);
  window = {std::min(window.first, rows - size), size, rows};
}

}  // namespace rdma::topview
