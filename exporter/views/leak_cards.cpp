#include "exporter/views/leak_cards.hpp"

#include <fmt/core.h>

#include "exporter/formats/terminal.hpp"
#include "model/urgency.hpp"

namespace rdma {
namespace {

constexpr std::size_t kLeaksShown = 10;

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

Html leak_card(const LeakView& leak) {
  const LeakWords words(leak);
  Html rows;
  for (const auto& [title, content] : {std::pair<const char*, Html>("Leaked", words.amount),
                                       {"Rate", words.rate},
                                       {"Time left", words.time_left},
                                       {"Evidence", words.evidence},
                                       {"Ages", picture_of_ages(leak, words)}}) {
    rows += Html::element(
        "tr", Html::element("th", title) + Html::element("td", {{"class", "words"}}, content));
  }
  const Html title = Html::element("bdi", leak.owner.description()) + " " + words.deed;
  return Html::element(
      "div", {{"class", "card leak"}},
      Html::element("h3", {{"class", "bad"}}, title) + Html::element("table", rows));
}

}  // namespace

Html leak_cards(const LeakReport& report) {
  if (report.leaks.empty()) return faint_text("p", report.sentence_without_leaks());
  Html cards;
  std::size_t shown = 0;
  for (const LeakView* leak : most_urgent_first(report.leaks)) {
    if (shown++ < kLeaksShown) cards += leak_card(*leak);
  }
  Html all = Html::element("div", {{"class", "devices"}}, cards);
  if (shown > kLeaksShown) {
    all += faint_text("p", fmt::format("And {} more, which `show leaks --top {}` lists.",
                                       shown - kLeaksShown, shown));
  }
  return all;
}

}  // namespace rdma
