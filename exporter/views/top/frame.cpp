#include "exporter/views/top/frame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "exporter/views/top/grid.hpp"

namespace rdma::topview {
namespace {

constexpr double kSlowScrapeSeconds = 2;
constexpr std::size_t kMostGapLines = 2;
// A lower window shows only the table that has the focus.
constexpr std::size_t kLinesForBothTables = 10;
constexpr std::size_t kHeadLines = 2;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// What matters most comes first, since a narrow window cuts the end.
Line title_line(const Sample* sample, const Status& status, const Controls& controls) {
  Line line = {{"RDMA top", Tone::strong}};
  const auto add = [&](const std::string& text, Tone tone) { line.push_back({"  " + text, tone}); };
  if (controls.is_paused) add("PAUSED", Tone::warning);
  if (status.source != Status::Source::live) {
    add(status.source == Status::Source::replay ? "REPLAY" : "REPLAY ENDED", Tone::warning);
  }
  if (status.scrape_seconds >= kSlowScrapeSeconds && !controls.is_paused) {
    add("waiting " + format_duration(status.scrape_seconds) + " for a scrape", Tone::bad);
  }
  if (status.source == Status::Source::live) {
    add(fmt::format("every {:g} s", status.interval_seconds), Tone::faint);
  }
  if (sample != nullptr) add("growth over " + format_duration(sample->seconds), Tone::faint);
  return line;
}

Line key_line(const Controls& controls, const Canvas& canvas) {
  const std::array<std::pair<std::string, std::string>, 6> keys = {{
      {"q", "quit"},
      {"Tab", controls.focus == kPorts ? "workloads" : "ports"},
      {canvas.is_ascii ? "<>" : "←→", "sort"},
      {"r", "reverse"},
      {canvas.is_ascii ? "jk" : "↑↓", "scroll"},
      {"p", controls.is_paused ? "resume" : "pause"},
  }};
  Line line;
  std::size_t width = 0;
  for (const auto& [key, action] : keys) {
    const std::string gap = line.empty() ? "" : "  ";
    width += gap.size() + TerminalText(key).width + 1 + action.size();
    if (width > canvas.width) break;
    line.insert(line.end(), {{gap + key, Tone::strong}, {" " + action, Tone::faint}});
  }
  return line;
}

Span leak_summary(const Sample& sample) {
  const auto leaking = std::ranges::count_if(
      sample.workloads, [](const Row& row) { return value_in(row, "leak").is_known(); });
  if (leaking > 0) return {fmt::format(", {} leaking", leaking), Tone::bad};
  return {sample.rules_out_leaks ? ", no leak found" : ", leaks unknown", Tone::faint};
}

Line caption(const Sample& sample, Pane pane, const Window& window, std::size_t hidden_columns) {
  const std::string noun = pane == kPorts ? "port" : "workload";
  // Not "0", since there may be some that cannot be seen.
  Line line = {
      {window.rows > 0 ? counted(window.rows, noun) : "No " + noun + " to show", Tone::strong}};
  const auto add = [&](const std::string& text) { line.push_back({", " + text, Tone::faint}); };
  if (window.size < window.rows && window.size > 0) {
    add(fmt::format("rows {}-{}", window.first + 1, window.first + window.size));
  }
  if (pane == kWorkloads && window.rows > 0) line.push_back(leak_summary(sample));
  if (pane == kPorts && sample.ports.representors > 0) {
    add(counted(sample.ports.representors, "representor") + " left out");
  }
  if (hidden_columns > 0 && window.rows > 0) add(counted(hidden_columns, "column") + " hidden");
  return line;
}

bool has_total(const Sample& sample, Pane pane) {
  return pane == kPorts && sample.ports.rows.size() > 1;
}

std::size_t lines_wanted(const Sample& sample, Pane pane) {
  const std::size_t rows = sample.rows(pane).size();
  return rows == 0 ? 1 : kHeadLines + rows + (has_total(sample, pane) ? 1 : 0);
}

// Short of room, a table gives up its total, and then its caption, before its last row.
void add_table(const Sample& sample, Pane pane, std::size_t room, Controls& controls,
               const Canvas& canvas, std::vector<Line>& lines) {
  const bool has_caption = room > kHeadLines || sample.rows(pane).empty();
  const bool shows_total = has_total(sample, pane) && room > kHeadLines + 1;
  const std::size_t fixed = (has_caption ? kHeadLines : 1) + (shows_total ? 1 : 0);
  controls.fit(pane, room - std::min(room, fixed), sample.rows(pane).size());
  const Window& window = controls.windows.at(pane);
  std::vector<const Row*> rows = sorted(sample.rows(pane), controls.orders.at(pane));
  if (shows_total) rows.push_back(&sample.ports.total);
  const Grid grid(rows, controls.orders.at(pane), canvas);
  if (has_caption) lines.push_back(caption(sample, pane, window, grid.hidden_columns()));
  if (window.rows == 0) return;
  lines.push_back(grid.heading(pane == controls.focus));
  for (std::size_t at = 0; at < window.size; ++at)
    lines.push_back(grid.line(*rows[window.first + at]));
  if (shows_total) lines.push_back(grid.line(sample.ports.total, true));
}

void add_tables(const Sample& sample, std::size_t room, Controls& controls, const Canvas& canvas,
                std::vector<Line>& lines) {
  // Keys would do nothing to a table without rows.
  if (sample.rows(kPorts).empty() != sample.rows(kWorkloads).empty()) {
    controls.focus = sample.rows(kPorts).empty() ? kWorkloads : kPorts;
  }
  const std::size_t for_ports = lines_wanted(sample, kPorts);
  const std::size_t for_workloads = lines_wanted(sample, kWorkloads);
  if (room < std::min(kLinesForBothTables, for_ports + 1 + for_workloads)) {
    return add_table(sample, controls.focus, room, controls, canvas, lines);
  }
  --room;
  // Each table has half of the room, and whatever the other leaves.
  const std::size_t ports =
      std::min(for_ports, std::max(room - room / 2, room - std::min(room, for_workloads)));
  add_table(sample, kPorts, ports, controls, canvas, lines);
  lines.emplace_back();
  add_table(sample, kWorkloads, room - ports, controls, canvas, lines);
}

std::vector<Line> gap_lines(const Sample& sample, std::size_t most) {
  std::vector<Line> lines;
  for (const std::string& gap : sample.gaps) {
    if (lines.size() < most) lines.push_back({{gap, Tone::warning}});
  }
  if (const std::size_t rest = sample.gaps.size() - lines.size(); rest > 0 && most > 0) {
    lines.back().insert(lines.back().begin(), {fmt::format("({} more) ", rest), Tone::faint});
  }
  return lines;
}

}  // namespace

std::vector<Line> screen_frame(const Sample* sample, const Status& status, Controls& controls,
                               const Canvas& canvas) {
  std::vector<Line> lines = {title_line(sample, status, controls)};
  std::vector<Line> foot;
  if (sample != nullptr) {
    foot = gap_lines(*sample, std::min(kMostGapLines, canvas.height / 8));
  }
  if (canvas.height > 4) foot.push_back(key_line(controls, canvas));
  if (canvas.height > 2 * kLinesForBothTables) lines.emplace_back();
  const std::size_t body_end = canvas.height - foot.size();
  if (sample == nullptr) {
    lines.push_back({{"Reading the host", Tone::faint}});
  } else if (body_end > lines.size()) {
    add_tables(*sample, body_end - lines.size(), controls, canvas, lines);
  }
  lines.resize(body_end);
  lines.insert(lines.end(), foot.begin(), foot.end());
  for (Line& line : lines) line = fitted(line, canvas);
  return lines;
}

std::string printed_frame(const Sample& sample, const Controls& controls, bool has_units) {
  const Canvas canvas{.has_units = has_units};
  Controls unscrolled = controls;
  std::vector<Line> lines;
  add_tables(sample, canvas.height, unscrolled, canvas, lines);
  return plain_text(lines);
}

}  // namespace rdma::topview
