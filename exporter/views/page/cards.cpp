#include "exporter/views/page/cards.hpp"

#include <fmt/core.h>

#include <span>

#include "exporter/formats/terminal.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

constexpr std::size_t kCardsShown = 10;

Html faint_text(const char* tag, const Html& text) {
  return Html::element(tag, {{"class", "faint"}}, text);
}

Html picture_of_ages(const LeakView& leak, const LeakWords& words) {
  Html bars;
  for (const double height : words.ages) {
    bars += Html::element("div", {{"style", fmt::format("height: {:.0f}%", 100 * height)}}, {});
  }
  return Html::element(
      "div", {{"class", "ages"}, {"role", "img"}, {"aria-label", "Its objects by age"}},
      faint_text("span", format_duration(leak.leak.duration)) + bars + faint_text("span", "now"));
}

using TitledRows = std::vector<std::pair<const char*, Html>>;

Html card_of(const Owner& owner, const std::string& deed, const TitledRows& titled,
             bool is_bad = true) {
  Html rows;
  for (const auto& [title, content] : titled) {
    rows += Html::element(
        "tr", Html::element("th", title) + Html::element("td", {{"class", "words"}}, content));
  }
  const Html title = Html::element("bdi", owner.description()) + " " + deed;
  return Html::element("div", {{"class", "card leak"}},
                       Html::element("h3", {{"class", is_bad ? "bad" : "faint"}}, title) +
                           Html::element("table", rows));
}

Html leak_card(const LeakView& leak) {
  const LeakWords words(leak);
  TitledRows rows = {{"Leaked", words.amount},
                     {"Rate", words.rate},
                     {"Time left", words.time_left},
                     {"Evidence", words.evidence},
                     {"Ages", picture_of_ages(leak, words)}};
  for (const std::vector<std::string>& stack : words.stacks) {
    Html lines = stack.front();
    for (const std::string& frame : std::span(stack).subspan(1)) {
      lines += Html::element("div", Html::element("code", frame));
    }
    rows.emplace_back("Code", lines);
  }
  return card_of(leak.owner, words.deed, rows);
}

Html failure_card(const FailedCalls& calls) {
  const FailureWords words(calls);
  const auto rows = words.rows();
  return card_of(calls.process, words.deed, {rows.begin(), rows.end()},
                 calls.harm_time || !calls.is_followed);
}

// `card_at` makes the card of that position.
Html first_cards(std::size_t count, const char* kind,
                 const std::function<Html(std::size_t)>& card_at) {
  Html cards;
  for (std::size_t at = 0; at < std::min(count, kCardsShown); ++at) cards += card_at(at);
  Html all = Html::element("div", {{"class", "devices"}}, cards);
  if (count > kCardsShown) {
    all += faint_text("p", fmt::format("And {} more, which `show {} --top {}` lists.",
                                       count - kCardsShown, kind, count));
  }
  return all;
}

}  // namespace

Html leak_cards(const LeakReport& report) {
  if (report.leaks.empty()) return faint_text("p", report.sentence_without_leaks());
  const auto leaks = most_urgent_first(report.leaks);
  return first_cards(leaks.size(), "leaks", [&](std::size_t at) { return leak_card(*leaks[at]); });
}

Html failure_cards(const FailureReport& report) {
  const auto failures = report.harmful_first();
  const auto card_at = [&](std::size_t at) { return failure_card(*failures[at]); };
  Html all = report.failures.empty() ? faint_text("p", report.sentence_without_failures())
                                     : first_cards(report.failures.size(), "failures", card_at);
  for (const std::string& sentence : report.blind_spots()) all += faint_text("p", sentence);
  return all;
}

}  // namespace rdma
