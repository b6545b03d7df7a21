#pragma once

#include <vector>

#include "exporter/formats/terminal.hpp"

namespace rdma {

struct Cell {
  std::string column;
  std::string text;  // any bytes; an empty cell is treated as absent
  bool is_number = false;
  Tone tone = Tone::plain;
};
using Cells = std::vector<Cell>;

// Aligns cells into columns by column name, omitting columns that are empty in every row. Rows are
// not stored, since there may be millions: measure all rows first, then format each one.
class TableLayout {
 public:
  explicit TableLayout(const Terminal& terminal) : terminal_(terminal) {}

  void measure(const Cells& row);
  // Empty if there was no row.
  std::string heading() const;
  std::string line(const Cells& row) const;

 private:
  struct Column {
    std::string name;
    std::size_t width = 0;
    bool is_number = false;
  };

  Terminal terminal_;
  std::vector<Column> columns_;
};

std::string render_table(const std::vector<Cells>& rows, const Terminal& terminal);

}  // namespace rdma
