#pragma once

#include "exporter/commands/saved_state.hpp"
#include "exporter/views/finding_report.hpp"

namespace rdma {

// Many findings need history, which a command has not got. This takes them from the running
// exporter, or else judges its own scrapes, from the saved state where there is one.
class FindingSource {
 public:
  // Its own scrapes run all collectors, or `only` those and the ones that standing leaks need.
  FindingSource(Source& source, const Options& options, CollectorSet only = {})
      : source_(source), options_(options), only_(std::move(only)) {}

  // With `steps`, a replay gives its present pass and not its last.
  FindingReport report(bool steps = false);
  // What the last report was judged from. Absent if the running exporter gave it.
  const std::optional<JudgedView>& own_view() const { return view_; }

 private:
  Result<std::optional<FindingReport>> from_exporter() const;
  Result<std::optional<FindingReport>> from_state();
  FindingReport judge_here(bool steps);

  Source& source_;
  const Options& options_;
  CollectorSet only_;
  std::unique_ptr<Scraper> scraper_;
  std::optional<JudgedView> view_;
  std::string lack_of_history_;
  bool knows_leaks_ = false;  // despite that lack
  bool is_state_traced_ = false;
};

}  // namespace rdma
