#pragma once

#include "exporter/commands/source.hpp"
#include "exporter/views/leak_report.hpp"

namespace rdma {

// A verdict needs history, which a command has not got. This takes it from the running exporter, or
// else from its saved state, which one scrape brings up to date.
class LeakSource {
 public:
  enum class Effort {
    all_tables,
    standing_verdicts,  // from a state, read only the tables that it has a verdict on
  };

  LeakSource(std::shared_ptr<Host> host, const Options& options, Effort effort)
      : host_(std::move(host)), options_(options), effort_(effort) {}

  // The error says what was tried.
  Result<LeakReport> report();
  // From now on, report() draws on this command's own scrapes.
  void watch_without_history();

 private:
  Result<LeakReport> from_exporter();
  Result<LeakReport> from_state();

  const std::shared_ptr<Host> host_;
  const Options& options_;
  const Effort effort_;
  std::unique_ptr<Scraper> scraper_;
};

}  // namespace rdma
