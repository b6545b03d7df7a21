#include "exporter/scrape/scraper.hpp"

namespace rdma {
namespace {

// A scrape that comes later than this into a pass starts its own, so that its totals are fresh.
constexpr Duration kJoinWindow = std::chrono::seconds(1);

constexpr Duration kCountersReusedFor = std::chrono::seconds(30);

// When each stage ends at the latest, in hundredths of the timeout. The rest is for the reply.
constexpr int kDiscoveryEnds = 30;
constexpr int kEventsEnd = 35;
constexpr int kTotalsEnd = 45;
constexpr int kTablesBegin = 55;
constexpr int kTablesEnd = 72;
constexpr int kWantedEnd = 82;
constexpr int kProcessesEnd = 90;

Settings settings_of(const ScraperConfig& config) {
  Settings settings = config.settings;
  // A capture holds whole readings, and a list of objects shows all that can change in place.
  if (config.is_replay || !config.model.listed_kind.empty()) settings.sweeps = {};
  // A capture may hold a newer answer than the one remembered, and asking it costs nothing.
  if (config.is_replay) settings.spares_repeated_reads = false;
  return settings;
}

}  // namespace

class Scraper::Scrape {
 public:
  Scrape(Scraper& scraper, const ScrapeRequest& request, const std::shared_ptr<Pass>& pass)
      : scraper_(scraper),
        request_(request),
        began_(scraper.environment_.host->now()),
        round_(pass, scraper.lanes_, *scraper.environment_.host) {
    gathered_.host = scraper.inventory_.host();
    for (const CollectorSpec* spec : scraper.enabled()) {
      if (request.only.empty() || request.only.contains(spec) || !spec->is_optional()) {
        gathered_.selected.insert(spec);
      }
    }
    gathered_.enabled = scraper.enabled();
    gathered_.lists_connections = request.lists_connections;
    to_run_ = with_prerequisites(gathered_.selected, gathered_.enabled);
  }

  Gathered run() && {
    run_stage(Stage::discovery, kDiscoveryEnds);
    gathered_.devices = scraper_.inventory_.devices(gathered_.host);
    run_stage(Stage::events, kEventsEnd);
    run_stage(Stage::totals, kTotalsEnd);
    run_stage(Stage::before_tables, kTablesBegin);
    run_stage(Stage::tables, kTablesEnd);
    run_wanted();
    run_stage(Stage::processes, kProcessesEnd);
    return std::move(gathered_);
  }

 private:
  static std::shared_ptr<const Subject> subject_of(const Target& target) {
    return std::make_shared<Subject>(Subject{target.device, target.store,
                                             target.served(collector::kSummary), target.adapter,
                                             target.fresh(collector::kHwCounters)});
  }

  Duration reusable_for(const CollectorSpec& spec, const Target& target) const {
    if (!request_.reuses_counters || scraper_.config_.is_replay) return {};
    const bool is_costly = spec.reuse == Reuse::always || (spec.reuse == Reuse::with_counter_sets &&
                                                           target.store->has_counter_sets());
    return is_costly ? kCountersReusedFor : Duration();
  }

  void run_stage(Stage stage, int ends) {
    const auto start = [&](Target& target) {
      const auto subject = subject_of(target);
      for (const CollectorSpec* spec : to_run_) {
        if (spec->stage == stage) round_.add(target, *spec, subject, reusable_for(*spec, target));
      }
    };
    if (stage < Stage::totals || stage == Stage::processes) {
      start(gathered_.host);
    } else {
      for (Target& device : gathered_.devices) start(device);
    }
    wait_until(ends);
  }

  void wait_until(int hundredths) {
    const Duration configured = scraper_.config_.timeout;
    const Duration timeout = std::min(request_.timeout.value_or(configured), configured);
    round_.wait({began_, request_.outwaits_slow_runs ? timeout : timeout / 100 * hundredths,
                 request_.outwaits_slow_runs, scraper_.config_.is_replay});
  }

  void start_wanted(Target& device) {
    for (const auto& [spec, outcome] : device.outcomes) {
      if (!outcome.served) continue;
      for (const std::string_view name : outcome.served->wanted) {
        const CollectorSpec& wanted = *find_collector(name);
        if (!device.outcomes.contains(&wanted) && may_run_when_wanted(wanted, gathered_.enabled)) {
          round_.add(device, wanted, subject_of(device));
        }
      }
    }
  }

  // A collector's result can depend on others, which this scrape may not have asked for.
  void run_wanted() {
    while (true) {
      for (Target& device : gathered_.devices) start_wanted(device);
      if (round_.is_empty()) return;
      wait_until(kWantedEnd);
    }
  }

  Scraper& scraper_;
  const ScrapeRequest& request_;
  const Time began_;
  Round round_;
  CollectorSet to_run_;
  Gathered gathered_;
};

Scraper::Scraper(std::shared_ptr<Host> host, ScraperConfig config, Log log)
    : config_(std::move(config)), environment_{std::move(host),  settings_of(config_),
                                               config_.max_age,  std::move(log),
                                               model_,           adapters_,
                                               config_.is_replay} {}

std::shared_ptr<Pass> Scraper::join_pass() {
  const std::lock_guard lock(pass_mutex_);
  const Duration window = config_.is_replay ? Duration() : kJoinWindow;
  if (!open_pass_ || environment_.host->now() - open_pass_->began > window) {
    open_pass_ = std::make_shared<Pass>(++passes_, environment_.host, proc_memory_);
  }
  return open_pass_;
}

void Scraper::close_pass(const std::shared_ptr<Pass>& pass) {
  const std::lock_guard lock(pass_mutex_);
  if (open_pass_ == pass) open_pass_.reset();
}

JudgedView Scraper::scrape(const ScrapeRequest& request) {
  const std::shared_ptr<Pass> pass = join_pass();
  const Gathered gathered = Scrape(*this, request, pass).run();
  if (config_.keep_timeouts) {
    const AdapterGuards::Timeouts timeouts = adapters_.timeouts(environment_.host->now());
    if (timeouts != config_.known_timeouts) config_.keep_timeouts(timeouts);
  }
  // A captured pass can be read only once, so its results are reused until the next pass.
  if (!config_.is_replay) close_pass(pass);
  HostView view{config_.build, config_.is_replay, config_.model.leak_window,
                environment_.host->now()};
  if (!config_.is_replay) view.unix_time = unix_time_now();
  view.rendering_errors = request.rendering_errors;
  return judge_.judge(assemble(gathered, config_.settings, model_.trace(), std::move(view)),
                      pass->began);
}

}  // namespace rdma
