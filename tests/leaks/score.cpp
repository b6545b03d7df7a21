// Scores the verdicts and the alarms on seeded histories, for the table of docs/leaks.md.
//
//   rdma-leak-score FIRST_SEED SEEDS [basic|mixed|first|second|third|fourth]...

#include <fmt/core.h>

#include "tests/leaks/families.hpp"
#include "tests/leaks/trial.hpp"

namespace {

using namespace rdma::histories;

void print_row(std::string_view name, bool leaks, const Score& score) {
  fmt::print("| {} | {} | {} of {} | {} | {} | {:.1f}% | {} | {} of {} |\n", name,
             leaks ? "leak" : "healthy", score.named, score.runs, score.ever_named,
             score.interrupted, 100 * score.share_accused / score.runs, score.alarmed,
             score.in_time, score.at_a_limit);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments, arguments + count);
  const auto first_seed = static_cast<unsigned>(std::stoul(words.at(1)));
  const auto seeds = static_cast<unsigned>(std::stoul(words.at(2)));
  fmt::print(
      "| Family | Truth | Verdict at the end | Ever | Interrupted | Time with a verdict | Alarm "
      "for "
      "15 min | Alarm in time |\n|---|---|---|---|---|---|---|---|\n");
  std::array<Score, 2> totals;
  for (const auto& [set, families] : family_sets()) {
    if (count > 3 && std::count(words.begin(), words.end(), set) == 0) continue;
    for (const Family& family : families) {
      Score score;
      for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed)
        score.add_trial(family, seed);
      totals.at(family.leaks ? 1 : 0) += score;
      print_row(fmt::format("{}: {}", set, family.name), family.leaks, score);
    }
  }
  print_row("All", true, totals[1]);
  print_row("All", false, totals[0]);
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 1;
}
