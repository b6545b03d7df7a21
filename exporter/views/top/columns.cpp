#include "exporter/views/top/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/strings.hpp"
#include "model/view.hpp"
#include "netlink/tables.hpp"

namespace rdma::topview {
namespace {

std::vector<Column> workload_columns() {
  std::vector<Column> all = {
      {"workload", Unit::text}, {"procs", Unit::count, 5}, {"objects", Unit::count, 1}};
  for (const nldev::Table* table : nldev::kTables) {
    const bool is_often_short = kind_of_object(table->name).is_often_short;
    all.push_back({table->name, Unit::count, is_often_short ? 6 : 7});
  }
  all.insert(all.end(), {{"devx_qp", Unit::count, 6, false, true},
                         {kMrBytes, Unit::bytes, 4},
                         {"growth", Unit::gain, 3},
                         {"bytes_growth", Unit::bytes_gain, 8},
                         {"leak", Unit::text, 2},
                         {"comm", Unit::text, 9}});
  return all;
}

// So that a heading can be typed as it is shown, or as it is spoken.
std::string plain_spelling(std::string_view typed) {
  std::string name = lowercase(trim(typed));
  if (name.ends_with("/s")) name.resize(name.size() - 2);
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return name;
}

std::optional<Order> order_by(std::string_view typed) {
  const std::string name = plain_spelling(typed);
  for (const Pane pane : kPanes) {
    for (std::size_t at = 0; at < columns_in(pane).size(); ++at) {
      const std::string known = plain_spelling(columns_in(pane)[at].name);
      if (name == known || name == known + "s") return Order::usual(pane, at);
    }
  }
  return std::nullopt;
}

std::string names_in(Pane pane) {
  std::vector<std::string_view> names;
  for (const Column& column : columns_in(pane)) names.push_back(column.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

Result<Order> parse_order(std::string_view text) {
  const std::size_t colon = text.find(':');
  auto order = order_by(text.substr(0, colon));
  if (!order) {
    return fail(Reason::malformed,
                fmt::format("expected a column of the ports ({}) or of the workloads ({})",
                            names_in(kPorts), names_in(kWorkloads)));
  }
  if (colon == std::string_view::npos) return *order;
  const std::string direction = lowercase(trim(text.substr(colon + 1)));
  order->is_descending = direction == "desc" || direction == "descending";
  if (order->is_descending || direction == "asc" || direction == "ascending") return *order;
  return fail(Reason::malformed, "expected asc or desc after the colon");
}

// mlx5_2 comes before mlx5_10.
int compare_values(const Value& left, const Value& right) {
  if (left.number != right.number) return left.number < right.number ? -1 : 1;
  return ::strverscmp(left.text.c_str(), right.text.c_str());
}

}  // namespace

std::string Column::title() const {
  std::string text(name);
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return is_rate ? text + "/s" : text;
}

const std::vector<Column>& columns_in(Pane pane) {
  static const std::vector<Column> ports = {{"port", Unit::text},
                                            {"state", Unit::text, 3},
                                            {"rate", Unit::link, 7},
                                            {"rx", Unit::bytes, 1, true},
                                            {"tx", Unit::bytes, 1, true},
                                            {"util", Unit::share, 5},
                                            {"rx_pkt", Unit::events, 6, true},
                                            {"tx_pkt", Unit::events, 6, true},
                                            {"retx", Unit::events, 4, true},
                                            {"error", Unit::events, 2, true},
                                            {"cnp", Unit::events, 9, true},
                                            {"pause", Unit::events, 9, true},
                                            {"cause", Unit::text, 8}};
  static const std::vector<Column> workloads = workload_columns();
  return pane == kPorts ? ports : workloads;
}

const Value& value_in(const Row& row, std::string_view column) {
  static const Value unknown;
  const auto found = row.find(column);
  return found != row.end() ? found->second : unknown;
}

Order Order::usual(Pane pane, std::size_t column) {
  return {pane, column, columns_in(pane).at(column).unit != Unit::text};
}

Result<std::vector<Order>> parse_orders(std::string_view text) {
  std::vector<std::string_view> items = split(text, ',');
  if (items.empty()) items.emplace_back();
  std::vector<Order> orders;
  for (const std::string_view item : items) {
    const auto order = parse_order(item);
    if (!order) return fail(order.error());
    if (std::ranges::count(orders, order->pane, &Order::pane) > 0) {
      return fail(Reason::malformed, "expected at most one column of each table");
    }
    orders.push_back(*order);
  }
  return orders;
}

std::vector<const Row*> sorted(const std::vector<Row>& rows, const Order& order) {
  const std::string_view name = columns_in(order.pane).front().name;
  const std::string_view key = columns_in(order.pane).at(order.column).name;
  std::vector<const Row*> result;
  result.reserve(rows.size());
  for (const Row& row : rows) result.push_back(&row);
  std::sort(result.begin(), result.end(), [&](const Row* left, const Row* right) {
    const Value& a = value_in(*left, key);
    const Value& b = value_in(*right, key);
    if (a.is_known() != b.is_known()) return a.is_known();
    if (const int sign = compare_values(a, b); sign != 0) return (sign > 0) == order.is_descending;
    return compare_values(value_in(*left, name), value_in(*right, name)) < 0;
  });
  return result;
}

}  // namespace rdma::topview
