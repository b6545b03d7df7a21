#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "exporter/formats/terminal.hpp"

// The two tables of `top`: their columns, their rows and the order of those.
namespace rdma::topview {

enum Pane : std::uint8_t { kPorts, kWorkloads };
inline constexpr std::array kPanes = {kPorts, kWorkloads};

enum class Unit : std::uint8_t { text, count, bytes, events, link, share, gain, bytes_gain };

struct Column {
  std::string_view name;
  Unit unit = Unit::count;
  int rank = 0;  // a narrow window loses the highest first
  bool is_rate = false;
  bool is_rare = false;  // left out unless some row has it

  std::string title() const;
};

// The first column names the row.
const std::vector<Column>& columns_in(Pane pane);

struct Value {
  std::optional<double> number;
  std::string text;  // any bytes
  Tone tone = Tone::plain;

  bool is_known() const { return number || !text.empty(); }
};

using Row = std::map<std::string_view, Value>;  // by column

// An unknown value if the row has none.
const Value& value_in(const Row& row, std::string_view column);

struct Order {
  Pane pane = kPorts;
  std::size_t column = 0;
  bool is_descending = false;

  // Names run from A to Z, and numbers from the largest down.
  static Order usual(Pane pane, std::size_t column);
};

// Reads COLUMN[:asc|:desc], for one table or, with a comma, for each.
Result<std::vector<Order>> parse_orders(std::string_view text);

// Unknown values come last in either direction. Ties go by name, so that rows keep their places.
std::vector<const Row*> sorted(const std::vector<Row>& rows, const Order& order);

}  // namespace rdma::topview
