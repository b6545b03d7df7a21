#include "exporter/formats/table.hpp"

#include <algorithm>
#include <cctype>

namespace rdma {

void TableLayout::measure(const Cells& row) {
  // Insert a column not seen before right after the column of the row's previous cell.
  std::ptrdiff_t next = 0;
  for (const Cell& cell : row) {
    auto column = std::find_if(columns_.begin(), columns_.end(),
                               [&](const Column& one) { return one.name == cell.column; });
    if (column == columns_.end()) {
      if (cell.text.empty()) continue;
      column = columns_.insert(columns_.begin() + next,
                               {cell.column, TerminalText(cell.column).width, cell.is_number});
    }
    column->width = std::max(column->width, TerminalText(cell.text).width);
    next = column - columns_.begin() + 1;
  }
}

std::string TableLayout::heading() const {
  Cells titles;
  for (const Column& column : columns_) {
    std::string title = column.name;
    for (char& letter : title) {
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }
    titles.push_back({column.name, title, column.is_number, Tone::strong});
  }
  return titles.empty() ? "" : line(titles);
}

std::string TableLayout::line(const Cells& row) const {
  const Cell absent{"", "-", false, Tone::faint};
  std::string out;
  std::size_t gap = 0;
  for (const Column& column : columns_) {
    const auto found = std::find_if(row.begin(), row.end(), [&](const Cell& one) {
      return one.column == column.name && !one.text.empty();
    });
    const Cell& cell = found != row.end() ? *found : absent;
    const TerminalText shown(cell.text);
    const std::size_t padding = column.width - std::min(column.width, shown.width);
    out.append(gap + (column.is_number ? padding : 0), ' ');
    out += terminal_.painted(shown.text, cell.tone);
    gap = 2 + (column.is_number ? 0 : padding);
  }
  return out + "\n";
}

std::string render_table(const std::vector<Cells>& rows, const Terminal& terminal) {
  TableLayout layout(terminal);
  for (const Cells& row : rows) layout.measure(row);
  std::string out = layout.heading();
  for (const Cells& row : rows) out += layout.line(row);
  return out;
}

}  // namespace rdma
