#include "exporter/views/page/page.hpp"

#include <fmt/chrono.h>

#include "exporter/views/explanation.hpp"
#include "exporter/views/page/cards.hpp"
#include "exporter/views/page/parts.hpp"
#include "exporter/views/page/runbook.hpp"

namespace rdma {
namespace {

constexpr int kRefreshSeconds = 15;
constexpr std::size_t kEndedWorkloadsShown = 5;

Html page_section(const char* id, const char* title, const Html& content) {
  return Html::element("section", {{"id", id}}, Html::element("h2", title) + content);
}

std::string seconds_text(std::optional<double> seconds) {
  if (!seconds) return {};
  return *seconds < 1 ? fmt::format("{:.1f} ms", *seconds * 1e3)
                      : fmt::format("{:.1f} s", *seconds);
}

// One row for each collector, however many devices there are.
Html collector_health(const HostView& view, const std::string& metrics_path) {
  struct Health {
    std::size_t runs = 0;
    std::size_t failures = 0;
    std::optional<double> duration;
    std::optional<double> age;
  };
  std::map<std::string_view, Health> by_name;
  for (const CollectorView& collector : view.collectors) {
    if (!collector.success) continue;
    Health& health = by_name[collector.name];
    ++health.runs;
    if (!*collector.success) ++health.failures;
    health.duration = std::max(health.duration, collector.duration);
    health.age = std::max(health.age, collector.age);
  }
  std::vector<PageRow> rows;
  for (const auto& [name, health] : by_name) {
    const std::string state =
        health.failures == 0 ? "ok" : fmt::format("{} of {} failed", health.failures, health.runs);
    rows.push_back(
        {{"Collector", link_to(fmt::format(".{}?collect[]={}", metrics_path, name), name)},
         {"State", state, health.failures == 0 ? "good" : "bad"},
         number_cell("Slowest run", seconds_text(health.duration)),
         number_cell("Oldest result", seconds_text(health.age))});
  }
  return rows.empty() ? remark("No collector has run.") : table_card(rows);
}

Html explanation_cards(const std::vector<Explanation>& all, const JournalReport& report) {
  Html cards;
  for (const Explanation& one : all) {
    Html lines;
    for (const JournalEntry& entry : one.entries) {
      lines += Html::element("p", styled("span", "faint", report.clock(entry.time)) + " " +
                                      Html::element("bdi", line_of(entry, report)));
      for (const std::string& line : entry.details) lines += remark(Html::element("bdi", line));
    }
    for (const std::string& sentence : one.unseen) lines += remark(sentence);
    cards += Html::element("details",
                           Html::element("summary", Html::element("bdi", one.summary)) + lines);
  }
  return styled("div", "card notes", cards);
}

Html time_of_reading(const HostView& view, bool is_paused) {
  const std::string when = view.unix_time
                               ? fmt::format("Read at {:%F %T} UTC. ",
                                             fmt::gmtime(static_cast<std::time_t>(*view.unix_time)))
                               : "";
  return Html::element(
      "p", {{"id", "read"}, {"class", "faint"}},
      is_paused ? Html(when + "The refresh is paused. ") + link_to("./", "Resume")
                : Html(fmt::format("{}It refreshes every {} s. ", when, kRefreshSeconds)) +
                      link_to("./?paused=1", "Pause"));
}

}  // namespace

std::string render_page(const JudgedView& view, const PageContext& context) {
  const std::string title =
      context.replay_notice.empty() ? "RDMA on " + context.host_name : "RDMA, replayed";
  Html body = Html::element(
      "header", Html::element("h1", title) + link_to("." + context.metrics_path, "Metrics") +
                    link_to("." + std::string(kRunbookPath), "Runbook") +
                    link_to("#collectors", "Collectors") + link_to("./-/healthy", "Health"));
  body += time_of_reading(view, context.is_paused);
  if (!context.replay_notice.empty())
    body += styled("div", "card notice warning", context.replay_notice);
  body += page_section("findings", "Findings", finding_cards(view.findings));
  if (const auto troubles = recent_troubles(context.journal, kEndedWorkloadsShown);
      !troubles.empty())
    body += page_section("ended", "Workloads that have ended after trouble",
                         explanation_cards(troubles, context.journal));
  body += page_section("workloads", "Workloads", workload_table(view)) +
          page_section("leaks", "Leaks", leak_cards(leak_report_of(view)));
  if (view.trace)
    body += page_section("failures", "Failed calls", failure_cards(failure_report_of(view)));
  body += page_section("devices", "Devices and ports", device_cards(view)) +
          page_section("holders", "Processes", holder_table(view)) +
          page_section("oldest", "Owners of the oldest MRs", oldest_regions(view)) +
          page_section("collectors", "Collectors", collector_health(view, context.metrics_path)) +
          remark("rdma-resource-exporter " + view.build.version);
  // Without an address of its own, the refresh of a page with a #fragment would only scroll.
  return html_document(title, body,
                       context.is_paused ? "" : fmt::format("{}; url=./", kRefreshSeconds));
}

}  // namespace rdma
