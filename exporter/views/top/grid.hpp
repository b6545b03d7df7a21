#pragma once

#include "exporter/views/top/columns.hpp"
#include "exporter/views/top/line.hpp"

namespace rdma::topview {

// Lays out one table in the columns that fit. It never cuts a number, and keeps the sorted column.
class Grid {
 public:
  Grid(const std::vector<const Row*>& rows, const Order& order, const Canvas& canvas);

  Line heading(bool has_focus) const;
  // A sum has no dash under the columns that are not summed.
  Line line(const Row& row, bool is_sum = false) const;
  std::size_t hidden_columns() const { return wanted_ - places_.size(); }

 private:
  struct Place {
    const Column* column = nullptr;
    std::size_t width = 0;
    bool is_empty = true;
  };

  bool is_sorted(const Place& place) const;
  std::string title_of(const Place& place) const;
  std::size_t width() const;
  void narrow();
  std::string padded(const Place& place, std::string_view text) const;

  const Order order_;
  const Canvas canvas_;
  std::vector<Place> places_;
  std::size_t wanted_ = 0;
};

}  // namespace rdma::topview
