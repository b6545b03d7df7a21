#include "exporter/views/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "exporter/formats/html.hpp"
#include "exporter/formats/terminal.hpp"
#include "exporter/views/cards.hpp"
#include "exporter/views/page_style.hpp"
#include "exporter/views/selection.hpp"
#include "netlink/names.hpp"

namespace rdma {
namespace {

constexpr int kRefreshSeconds = 15;
constexpr std::size_t kHoldersShown = 15;
constexpr std::size_t kOldHoldersShown = 10;

Html styled(const char* tag, std::string style, const Html& content) {
  return Html::element(tag, {{"class", std::move(style)}}, content);
}

Html link_to(std::string target, const Html& content) {
  return Html::element("a", {{"href", std::move(target)}}, content);
}

Html text_cell(const Html& content, std::string style = "") {
  return styled("td", std::move(style), content);
}

Html number_cell(const std::string& text, bool is_faint = false) {
  return text_cell(text, is_faint ? "number faint" : "number");
}

// A title that starts with # is that of a column of numbers.
Html table_card(const std::vector<std::string>& titles, const Html& rows) {
  Html head;
  for (const std::string& title : titles) {
    const auto of_numbers = after(title, "#");
    head += styled("th", of_numbers ? "number" : "", of_numbers.value_or(title));
  }
  return styled("div", "card",
                Html::element("table", Html::element("thead", Html::element("tr", head)) +
                                           Html::element("tbody", rows)));
}

Html page_section(const char* id, const char* title, const Html& content) {
  return Html::element("section", {{"id", id}}, Html::element("h2", title) + content);
}

Html remark(const Html& text) { return styled("p", "faint", text); }

Html device_cell(const std::string& device) {
  return text_cell(device.empty() ? Html() : link_to("#device-" + device, device));
}

std::string amount_of(std::string_view resource, double value) {
  return resource == kMrBytes ? format_bytes(value) : format_count(value);
}

Html use_row(const Use& use, const DeviceView& device) {
  std::string figures = use.current ? amount_of(use.resource, *use.current) : "?";
  if (use.is_in_bytes() && device.unsized_mrs() > 0) figures += "+";
  if (use.limit()) figures += " / " + amount_of(use.resource, *use.limit());
  if (use.is_bound_by_ceiling()) figures += " (ceiling)";
  Html bar;
  std::string percent;
  std::string tone = "used";
  if (const auto fraction = use.fraction()) {
    if (*fraction >= kHighUse) tone = *fraction >= kCriticalUse ? "bad" : "warning";
    percent = format_percent(*fraction);
    const std::string width = fmt::format("width: max({:.2f}%, {}px)",
                                          std::min(*fraction, 1.0) * 100, *fraction > 0 ? 2 : 0);
    bar = styled("div", "bar " + tone, Html::element("div", {{"style", width}}, {}));
  }
  return Html::element("tr", Html::element("th", use.resource) + text_cell(bar, "track") +
                                 text_cell(percent, tone == "used" ? "number" : "number " + tone) +
                                 number_cell(figures));
}

std::string joined_words(std::vector<std::string> words) {
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " · "));
}

Html port_line(const PortView& port) {
  const std::string rate =
      port.bytes_per_second ? fmt::format("{:g} Gb/s", *port.bytes_per_second * 8e-9) : "";
  return Html::element(
      "p", Html(fmt::format("Port {} ", port.number)) +
               styled("strong", port.is_active() ? "good" : "bad",
                      port.state ? nldev::port_state_name(port.state) : "?") +
               " " +
               styled("span", "faint",
                      joined_words({nldev::physical_state_name(port.physical_state), rate,
                                    port.link_layer, port.netdev})));
}

Html device_card(const DeviceView& device) {
  const auto titled = [](const char* title, const std::string& text) {
    return text.empty() ? text : title + text;
  };
  const DeviceInfo info = device.info.value_or(DeviceInfo());
  Html content =
      Html::element("h3", device.name) +
      remark(joined_words({info.driver, titled("firmware ", info.firmware), info.pci_address,
                           titled("VF of ", info.parent), titled("namespace ", info.netns)}));
  for (const PortView& port : device.ports) content += port_line(port);
  Html uses;
  for (const Use& use : device.uses) uses += use_row(use, device);
  return Html::element("div", {{"class", "card"}, {"id", "device-" + device.name}},
                       content + Html::element("table", uses));
}

Html device_cards(const HostView& view) {
  if (!view.found_devices) return remark("The devices cannot be listed.");
  if (view.devices.empty()) return remark("This host has no RDMA device.");
  Html cards;
  for (const DeviceView& device : view.devices) cards += device_card(device);
  return styled("div", "devices", cards);
}

Html owner_cells(const Holder& holder) {
  const Owner& process = holder.owner;
  return device_cell(holder.device) +
         number_cell(process.id.pid != 0 ? std::to_string(process.id.pid) : "") +
         text_cell(Html::element("bdi", process.comm), "comm") +
         text_cell(Html::element("bdi", process.workload_title()), "words");
}

Html top_holders(const HostView& view) {
  const std::vector<const Holder*> holders = view.ranked_holders();
  if (holders.empty()) return remark("No holder is known.");
  std::vector<std::string> titles = {"Device", "#pid", "comm", "Workload"};
  for (const auto resource : held_resources()) titles.push_back("#" + std::string(resource));
  const std::set<std::string> untracked = view.untracked_kinds();
  for (const std::string& kind : untracked) titles.push_back("#" + kind);
  const std::size_t shown = std::min(holders.size(), kHoldersShown);
  Html rows;
  for (const Holder* holder : std::span(holders).first(shown)) {
    Html cells = owner_cells(*holder);
    for (const auto resource : held_resources()) {
      const auto held = holder->amount(resource);
      const char* const mark = resource == kMrBytes && holder->unsized_mrs() > 0 ? "+" : "";
      cells += number_cell(held ? amount_of(resource, *held) + mark : "?", held.value_or(0) == 0);
    }
    for (const std::string& kind : untracked) {
      const auto held = holder->untracked.find(kind);
      cells += number_cell(held != holder->untracked.end() ? std::to_string(held->second) : "");
    }
    rows += Html::element("tr", cells);
  }
  Html all = table_card(titles, rows);
  if (shown < holders.size())
    all += remark(fmt::format("And {} smaller ones.", holders.size() - shown));
  if (view.has_unsized_mrs()) all += remark(kUnsizedNote);
  if (view.may_hide_devx_objects()) all += remark(kDevxNote);
  for (const std::string& note : view.disagreements()) all += remark(note);
  return all;
}

Html oldest_regions(const HostView& view) {
  using Counts = std::array<std::uint64_t, kAgeSteps.size()>;  // the oldest first
  std::multimap<Counts, const Holder*, std::greater<>> ranked;
  for (const Holder* holder : view.ranked_holders()) {
    const Holding* const mrs = holder->holding("mr");
    if (mrs == nullptr || mrs->aged.front().objects == 0) continue;
    Counts counts{};
    std::ranges::transform(mrs->aged, counts.rbegin(), &Tally::objects);
    ranked.emplace(counts, holder);
  }
  if (ranked.empty()) return remark("No MR has been seen for a minute yet.");
  Html rows;
  std::size_t shown = 0;
  for (const auto& [counts, holder] : ranked) {
    if (shown++ == kOldHoldersShown) break;
    Html cells = owner_cells(*holder);
    for (const std::uint64_t count : counts)
      cells += number_cell(std::to_string(count), count == 0);
    rows += Html::element("tr", cells + number_cell(format_count(*holder->amount("mr"))));
  }
  std::vector<std::string> titles = {"Device", "#pid", "comm", "Workload"};
  for (auto step = kAgeSteps.size(); step-- > 0;)
    titles.push_back("#Over " + std::string(kAgeSteps[step].name));
  titles.emplace_back("#All MRs");
  return table_card(titles, rows) +
         remark("An age counts from when the exporter first saw the MR.");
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
  Html rows;
  for (const auto& [name, health] : by_name) {
    const std::string state =
        health.failures == 0 ? "ok" : fmt::format("{} of {} failed", health.failures, health.runs);
    rows += Html::element(
        "tr", text_cell(link_to(fmt::format(".{}?collect[]={}", metrics_path, name), name)) +
                  text_cell(state, health.failures == 0 ? "good" : "bad") +
                  number_cell(seconds_text(health.duration)) +
                  number_cell(seconds_text(health.age)));
  }
  return table_card({"Collector", "State", "#Slowest run", "#Oldest result"}, rows);
}

Html notices(const HostView& view, const PageContext& context) {
  Html failures;
  for (const Fault& fault : view.faults) {
    if (fault.is_absent_feature() || fault.is_partial) continue;
    failures += Html::element("p", fault.description());
  }
  Html all;
  if (!context.replay_notice.empty())
    all += styled("div", "card notice warning", context.replay_notice);
  if (!failures.markup().empty()) all += styled("div", "card notice bad", failures);
  return all;
}

}  // namespace

std::string render_page(const HostView& view, const PageContext& context) {
  const std::string title =
      context.replay_notice.empty() ? "RDMA on " + context.host_name : "RDMA, replayed";
  const Html body =
      Html::element("header",
                    Html::element("h1", title) + link_to("." + context.metrics_path, "Metrics") +
                        link_to("#collectors", "Collectors") + link_to("./-/healthy", "Health")) +
      notices(view, context) + page_section("leaks", "Leaks", leak_cards(leak_report_of(view))) +
      (view.trace ? page_section("failures", "Failed calls", failure_cards(failure_report_of(view)))
                  : Html()) +
      page_section("devices", "Devices", device_cards(view)) +
      page_section("holders", "Top holders", top_holders(view)) +
      page_section("oldest", "Owners of the oldest MRs", oldest_regions(view)) +
      page_section("collectors", "Collectors", collector_health(view, context.metrics_path)) +
      remark(fmt::format("rdma-resource-exporter {}. This page refreshes every {} s.",
                         view.build.version, kRefreshSeconds));
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="{}">
<link rel="icon" href="data:,">
{}
<style>{}</style>
{}
</html>
)",
                     kRefreshSeconds, Html::element("title", title).markup(), kPageStyle,
                     Html::element("body", body).markup());
}

}  // namespace rdma
