// Scores the leak verdict on seeded histories, and prints the table of docs/leak-method.md.
//
//   rdma-leak-score FIRST_SEED SEEDS [basic|mixed|first|second|third]...

#include <fmt/core.h>

#include "tests/leaks/families.hpp"
#include "tests/leaks/trial.hpp"

namespace {

using namespace rdma::histories;

struct Score {
  int runs = 0;
  int at_end = 0;
  int verdicts = 0;
  double seconds_accused = 0;
  std::vector<double> first_verdicts;

  void add(const Outcome& outcome) {
    ++runs;
    at_end += outcome.at_end ? 1 : 0;
    verdicts += outcome.verdicts;
    seconds_accused += outcome.seconds_accused;
    if (outcome.first_verdict) first_verdicts.push_back(*outcome.first_verdict);
  }

  void print(std::string_view name, bool leaks) {
    std::sort(first_verdicts.begin(), first_verdicts.end());
    const auto ever = first_verdicts.size();
    fmt::print("| {} | {} | {} of {} | {} | {} | {} | {:.1f}% |\n", name,
               leaks ? "leak" : "healthy", at_end, runs, ever, verdicts,
               ever == 0 ? "" : fmt::format("{:.0f} min", first_verdicts[ever / 2] / kMinute),
               100 * seconds_accused / kEnd / runs);
  }
};

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments, arguments + count);
  const auto first_seed = static_cast<unsigned>(std::stoul(words.at(1)));
  const auto seeds = static_cast<unsigned>(std::stoul(words.at(2)));
  fmt::print(
      "| Family | Truth | Verdict at 6 h | Ever | Verdicts begun | First, median | Time accused |\n"
      "|---|---|---|---|---|---|---|\n");
  std::array<Score, 2> totals;
  for (const auto& [set, families] : family_sets()) {
    if (count > 3 && std::count(words.begin(), words.end(), set) == 0) continue;
    for (const Family& family : families) {
      Score score;
      for (unsigned seed = first_seed; seed < first_seed + seeds; ++seed) {
        std::seed_seq mixed{seed, static_cast<unsigned>(&family - families.data())};
        Random random(mixed);
        const History history = family.make(random);
        const Outcome outcome = run_trial(history, random_conditions(random), random);
        score.add(outcome);
        totals.at(family.leaks ? 1 : 0).add(outcome);
      }
      score.print(fmt::format("{}: {}", set, family.name), family.leaks);
    }
  }
  totals[1].print("All", true);
  totals[0].print("All", false);
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fputs(error.what(), stderr);
  return 1;
}
