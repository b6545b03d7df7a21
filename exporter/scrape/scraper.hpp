#pragma once

#include "exporter/scrape/assemble.hpp"
#include "exporter/scrape/inventory.hpp"
#include "exporter/scrape/round.hpp"
#include "findings/judge.hpp"

namespace rdma {

struct ScraperConfig {
  Settings settings;
  ModelSettings model;
  JudgeSettings judge;
  CollectorSet enabled = default_collectors();
  Duration timeout = std::chrono::seconds(10);
  Duration max_age = std::chrono::minutes(15);
  BuildInfo build;
  bool is_replay = false;
  AdapterGuards::Timeouts known_timeouts;  // which another run of the exporter has met
  // Is told of them after a scrape, if they have changed. May be null.
  std::function<void(const AdapterGuards::Timeouts&)> keep_timeouts;
};

struct ScrapeRequest {
  std::optional<Duration> timeout;  // can only shorten the configured one
  CollectorSet only;                // empty for all that are enabled
  bool outwaits_slow_runs = false;
  ErrorCounts rendering_errors;  // so that they are judged too
  bool lists_connections = false;
  bool reuses_counters = false;  // takes the costly ones from a recent scrape
};

// Takes a scrape through its stages. Workers make every call into a driver, and the calling thread
// only waits for them. Thread-safe.
class Scraper {
 public:
  Scraper(std::shared_ptr<Host> host, ScraperConfig config, Log log);

  JudgedView scrape(const ScrapeRequest& request = {});
  const CollectorSet& enabled() const { return config_.enabled; }
  Model& model() { return model_; }
  Judge& judge() { return judge_; }
  const AdapterGuards& adapters() const { return adapters_; }

 private:
  class Scrape;

  std::shared_ptr<Pass> join_pass();
  void close_pass(const std::shared_ptr<Pass>& pass);

  const ScraperConfig config_;
  Model model_{config_.model};
  Judge judge_{config_.judge, config_.settings.wants_device};
  AdapterGuards adapters_{config_.known_timeouts};
  const SlotEnvironment environment_;
  Inventory inventory_{environment_};

  std::mutex pass_mutex_;
  std::shared_ptr<Pass> open_pass_;
  std::uint64_t passes_ = 0;
  const std::shared_ptr<ProcMemory> proc_memory_ = std::make_shared<ProcMemory>();

  Lanes lanes_;  // last, so that its threads end before what they use
};

}  // namespace rdma
