#include "exporter/views/top/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rdma::topview {
namespace {

constexpr std::size_t kGap = 2;
// Anyone can choose a long name, and it must not push the numbers off the screen.
constexpr std::size_t kUsualName = 18;
constexpr std::size_t kShortestName = 4;

// A rare event must not round to none.
std::string format_events(double rate, bool has_units) {
  if (rate == 0) return "0";
  if (rate < 0.1) return has_units ? "<0.1" : fmt::format("{:.2g}", rate);
  if (rate < 9.95) return fmt::format("{:.1f}", rate);
  if (!has_units || rate < 9999.5) return format_count(rate);
  if (rate < 999.95e3) return fmt::format("{:.1f}k", rate / 1e3);
  return rate < 999.95e6 ? fmt::format("{:.1f}M", rate / 1e6) : fmt::format("{:.1f}G", rate / 1e9);
}

std::string text_of(const Value& value, Unit unit, const Canvas& canvas) {
  if (!value.number) return value.text.empty() ? "-" : value.text;
  const double number = *value.number;
  const Terminal terminal{.is_interactive = canvas.has_units};
  const std::string sign = number > 0 ? "+" : "";
  switch (unit) {
    case Unit::bytes:
      return terminal.bytes(number);
    case Unit::events:
      return format_events(number, canvas.has_units);
    case Unit::link:
      return canvas.has_units ? fmt::format("{:g} Gb/s", number * 8 / 1e9) : format_count(number);
    case Unit::share:
      return format_percent(number);
    case Unit::gain:
      return sign + format_count(number);
    case Unit::bytes_gain:
      return sign + terminal.bytes(number);
    default:
      return format_count(number);
  }
}

// Room for the usual values, so that columns stand still while rates change.
std::size_t steady_width(const Column& column) {
  if (column.unit == Unit::bytes && column.is_rate) return std::string_view("999.9 MiB").size();
  return column.unit == Unit::share ? std::string_view("99.9%").size() : 0;
}

}  // namespace

Grid::Grid(const std::vector<const Row*>& rows, const Order& order, const Canvas& canvas)
    : order_(order), canvas_(canvas) {
  for (const Column& column : columns_in(order.pane)) {
    Place place{&column};
    place.width = TerminalText(title_of(place)).width;
    for (const Row* row : rows) {
      const Value& value = value_in(*row, column.name);
      if (!value.is_known()) continue;
      place.is_empty = false;
      place.width = std::max({place.width, canvas.is_screen() ? steady_width(column) : 0,
                              fitted(text_of(value, column.unit, canvas), SIZE_MAX, canvas).width});
    }
    if (!column.is_rare || !place.is_empty || is_sorted(place)) places_.push_back(place);
  }
  wanted_ = places_.size();
  narrow();
}

bool Grid::is_sorted(const Place& place) const {
  return place.column == &columns_in(order_.pane).at(order_.column);
}

std::string Grid::title_of(const Place& place) const {
  if (!is_sorted(place) || !canvas_.is_screen()) return place.column->title();
  if (canvas_.is_ascii) return place.column->title() + (order_.is_descending ? "v" : "^");
  return place.column->title() + (order_.is_descending ? "▼" : "▲");
}

std::size_t Grid::width() const {
  std::size_t sum = 0;
  for (const Place& place : places_) sum += place.width + kGap;
  return sum - kGap;
}

void Grid::narrow() {
  const std::vector<Place> wanted = places_;
  for (Place& place : places_) {
    if (place.column->unit == Unit::text) place.width = std::min(place.width, kUsualName);
  }
  // Columns without a value go first, which leaves room for packets where bytes are not counted.
  const auto dispensability = [&](const Place& place) {
    return std::tuple(!is_sorted(place), place.is_empty, place.column->rank, place.column);
  };
  while (width() > canvas_.width && places_.size() > 1) {
    const auto least = std::max_element(
        places_.begin() + 1, places_.end(),
        [&](const Place& a, const Place& b) { return dispensability(a) < dispensability(b); });
    if (is_sorted(*least)) break;
    // Packets in one direction would pass for all, so such a pair goes together.
    const Column* const lost = least->column;
    std::erase_if(places_, [&](const Place& place) {
      const bool is_twin = lost->unit == Unit::events && place.column->rank == lost->rank;
      return place.column == lost || (is_twin && !is_sorted(place));
    });
  }
  if (width() > canvas_.width) {
    std::size_t& name = places_.front().width;
    const std::size_t excess = width() - canvas_.width;
    if (name >= excess + kShortestName) {
      name -= excess;
    } else {
      places_.resize(1);
      name = std::min(name, canvas_.width);
    }
  }
  for (Place& place : places_) {
    const std::size_t full = std::ranges::find(wanted, place.column, &Place::column)->width;
    place.width += std::min(full - place.width, canvas_.width - width());
  }
}

std::string Grid::padded(const Place& place, std::string_view text) const {
  const TerminalText shown = fitted(text, place.width, canvas_);
  const std::string padding(place.width - shown.width, ' ');
  return place.column->unit == Unit::text ? shown.text + padding : padding + shown.text;
}

Line Grid::heading(bool has_focus) const {
  Line spans;
  for (const Place& place : places_) {
    if (!spans.empty()) spans.push_back({std::string(kGap, ' '), Tone::plain, has_focus});
    const bool is_strong = is_sorted(place) || !has_focus;
    spans.push_back(
        {padded(place, title_of(place)), is_strong ? Tone::strong : Tone::plain, has_focus});
  }
  if (canvas_.is_screen()) {
    spans.push_back({std::string(canvas_.width - width(), ' '), Tone::plain, has_focus});
  }
  return spans;
}

Line Grid::line(const Row& row, bool is_sum) const {
  Line spans;
  for (const Place& place : places_) {
    if (!spans.empty()) spans.push_back({std::string(kGap, ' ')});
    const Value& value = value_in(row, place.column->name);
    const bool is_blank = is_sum && canvas_.is_screen() && !row.contains(place.column->name);
    spans.push_back({padded(place, is_blank ? "" : text_of(value, place.column->unit, canvas_)),
                     !value.is_known() || value.number == 0.0 ? Tone::faint : value.tone});
  }
  return spans;
}

}  // namespace rdma::topview
