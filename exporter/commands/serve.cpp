#include <malloc.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/source.hpp"
#include "exporter/http/routes.hpp"
#include "exporter/http/server.hpp"
#include "exporter/views/diagnosis.hpp"
#include "exporter/views/idle_flags.hpp"

namespace rdma {
namespace {

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "this host";
}

// Logs the flags that have no effect, and again only when that changes.
class FlagWarnings {
 public:
  FlagWarnings(const Settings& settings, const Log& log) : settings_(settings), log_(log) {}

  JudgedView check(JudgedView view) {
    const std::vector<std::string> warnings = idle_flags(view, settings_);
    std::unique_lock lock(mutex_);
    const std::vector<std::string> logged = std::exchange(logged_, warnings);
    lock.unlock();
    for (const std::string& warning : warnings) {
      if (std::ranges::count(logged, warning) == 0) log_(LogLevel::warn, warning, {});
    }
    return view;
  }

 private:
  const Settings& settings_;
  const Log& log_;
  std::mutex mutex_;
  std::vector<std::string> logged_;
};

// Plays each pass for as long as it lasted, and stays at the last. Every pass is read, scraped or
// not, since the next one's questions depend on its answers.
void play(Player& player, Scraper& scraper) {
  do {
    scraper.scrape({.outwaits_slow_runs = true});
    std::this_thread::sleep_for(player.time_to_next_pass().value_or(Duration()));
  } while (player.advance());
}

void log_warnings(const AccessControl& access, const std::string& file, const Log& log) {
  const auto rules = access.rules();
  for (const std::string& warning : rules->warnings) {
    log(LogLevel::warn, "web config", {{"file", file}, {"warning", warning}});
  }
}

void log_tracing(const std::vector<TraceFeature>& features, const Log& log) {
  for (const Diagnosis& finding : diagnose_tracing(features, "this exporter")) {
    if (finding.level == Finding::Level::ok) {
      log(LogLevel::info, finding.seen, {});
    } else {
      log(LogLevel::warn, "not traced",
          {{"features", finding.lost}, {"cause", finding.seen}, {"fix", finding.fix}});
    }
  }
}

void reload(AccessControl& access, const std::string& file, const Log& log) {
  if (const auto reloaded = access.reload(); !reloaded) {
    log(LogLevel::error, "the old web config stays", {{"error", reloaded.error().message}});
  } else {
    log(LogLevel::info, file.empty() ? "no web config to reload" : "reloaded", {{"file", file}});
    log_warnings(access, file, log);
  }
}

// glibc keeps freed pages inside its heap, so the largest burst of scrapes would stay resident.
int trim_heap_until_signal(const Signals& signals) {
  constexpr Duration kTrimInterval = std::chrono::seconds(10);
  while (true) {
    if (const auto received = signals.wait(kTrimInterval)) return *received;
    ::malloc_trim(0);
  }
}

}  // namespace

void serve(Options options) {
  Source source(options);
  // Tracing has done this already, and may have kept what it needs to read its maps.
  if (!source.is_traced()) {
    const auto dropped = keep_only(capabilities_needed_by(options));
    if (!dropped) quit_with_error(kExitFailure, dropped.error().message);
  }
  const Signals signals({SIGTERM, SIGINT, SIGHUP});
  const Log log = make_stderr_log(options.log_level, options.log_format);
  const auto opened = AccessControl::open(options.web_config_file);
  if (!opened) quit_with_error(kExitFailure, opened.error().message);
  AccessControl& access = **opened;
  log_tracing(source.trace_features(), log);
  Scraper scraper(source.host(), options.scraper, log);
  const auto state = keep_state(source, scraper, options, log);
  MetricsRenderer metrics(options.scraper.settings, log);
  FlagWarnings warnings(options.scraper.settings, log);
  ThrottledLog refusals(log);
  const Site site{[&](ScrapeRequest request) {
                    request.rendering_errors = metrics.errors();
                    JudgedView view = warnings.check(scraper.scrape(request));
                    for (const std::string& text : view.warnings_to_log)
                      log(LogLevel::warn, "journal", {{"entry", text}});
                    return view;
                  },
                  scraper.enabled(),
                  metrics,
                  {options.metrics_path, own_host_name(), source.replay_notice()},
                  RequestLimit(options.max_requests),
                  refusals,
                  scraper.judge()};
  const auto server = HttpServer::start(
      options.listen_addresses, access.tls_context(),
      ClientLimits::of_this_process(options.max_requests),
      [&](const HttpRequest& request) { return route(request, *access.rules(), site); }, log);
  if (!server) quit_with_error(kExitFailure, server.error().message);
  const std::vector<int> ports = (*server)->ports();
  for (std::size_t at = 0; at < ports.size(); ++at) {
    log(LogLevel::info, "listening",
        {{"host", options.listen_addresses.at(at).host},
         {"port", std::to_string(ports[at])},
         {"tls", access.tls_context() != nullptr ? "true" : "false"},
         {"version", options.scraper.build.version},
         {"replay", options.replay}});
  }
  for (const std::string& flag : options.empty_flags) {
    log(LogLevel::info, "an empty flag is treated as not given", {{"flag", "--" + flag}});
  }
  for (const std::string& warning : options.warnings) log(LogLevel::warn, warning, {});
  log_warnings(access, options.web_config_file, log);
  if (state) state->start();
  if (Player* const player = source.player()) {
    std::thread(play, std::ref(*player), std::ref(scraper)).detach();
  }

  int received = 0;
  while ((received = trim_heap_until_signal(signals)) == SIGHUP)
    reload(access, options.web_config_file, log);
  log(LogLevel::info, "stopping", {{"signal", received == SIGTERM ? "SIGTERM" : "SIGINT"}});
  if (state) state->finish();
  source.stop_tracing();
  quit(EXIT_SUCCESS);
}

}  // namespace rdma
