#include "exporter/commands/leak_source.hpp"

#include "exporter/formats/terminal.hpp"
#include "exporter/http/client.hpp"
#include "exporter/state/state_file.hpp"
#include "exporter/views/leak_json.hpp"

namespace rdma {
namespace {

// A running exporter saves more often than this.
constexpr Duration kStaleState = std::chrono::minutes(2);

bool has_hidden_processes(const HostView& view) {
  return std::ranges::any_of(view.ranked_holders(), [](const Holder* holder) {
    return holder->owner.id.is_process() && !holder->owner.id.start_ticks;
  });
}

void note_age(const SavedState& state, Time now, LeakReport& report) {
  const Duration age = now.time_since_epoch() - state.saved_at;
  const bool can_hide_a_leak = age > state.leak_window;
  if (age <= kStaleState && !can_hide_a_leak) return;
  (can_hide_a_leak ? report.unknowns : report.notes)
      .push_back("the state was saved " + format_duration(Seconds(age).count()) +
                 " ago, so a leak since then can be missing");
}

template <typename Next>
Result<LeakReport> or_next(Result<LeakReport> first, const Next& next) {
  if (first) return first;
  return next().map_error([&](Error error) {
    error.message = first.error().message + "; " + error.message;
    return error;
  });
}

}  // namespace

CollectorSet collectors_for_leaks() {
  CollectorSet collectors;
  for (const char* name : {"summary", "limits", "process", "cgroup", "untracked"}) {
    collectors.insert(find_collector(name));
  }
  for (const nldev::Table* table : nldev::kTables) collectors.insert(find_collector(table->name));
  return collectors;
}

Result<LeakReport> LeakSource::report() {
  if (scraper_) {
    return leak_report_of(
        scraper_->scrape({.only = collectors_for_leaks(), .outwaits_slow_runs = true}));
  }
  // A user who names only a directory means that one, whatever listens on the usual port.
  if (options_.prefers_state && !options_.state_directory.empty()) {
    return or_next(from_state(), [this] { return from_exporter(); });
  }
  return or_next(from_exporter(), [this] { return from_state(); });
}

Result<LeakReport> LeakSource::from_exporter() {
  auto report =
      ask_exporter(options_.listen_addresses.at(0), kLeaksPath).and_then(parse_leaks_json);
  if (report) report->keep_devices(options_.scraper.settings.wants_device);
  return report;
}

Result<LeakReport> LeakSource::from_state() {
  const std::string& directory = options_.state_directory;
  if (options_.given_flags.contains("state.directory")) {
    if (directory.empty()) return fail(Reason::vanished, "--state.directory is empty");
    return from_state_in(directory);
  }
  // $RUNTIME_DIRECTORY may be that of another service, which runs this command.
  const auto of_unit = [this] { return from_state_in(kUnitStateDirectory); };
  if (directory.empty() || directory == kUnitStateDirectory) return of_unit();
  return or_next(from_state_in(directory), of_unit);
}

void LeakSource::make_scraper(Duration leak_window) {
  ScraperConfig config = options_.scraper;
  config.model.leak_window = leak_window;
  scraper_ = std::make_unique<Scraper>(host_, config, make_command_log(options_, LogLevel::error));
}

Result<LeakReport> LeakSource::from_state_in(const std::string& directory) {
  const auto state = read_state(directory, *host_);
  if (!state) return fail(state.error());
  make_scraper(options_.given_flags.contains("leak.window") ? options_.scraper.model.leak_window
                                                            : state->leak_window);
  if (const auto loaded = scraper_->model().load(state->model); !loaded) {
    scraper_.reset();
    return fail(Reason::malformed, state_path(directory) + ": " + loaded.error().message);
  }
  CollectorSet only = collectors_for_leaks();
  if (effort_ == Effort::standing_verdicts) {
    const std::set<std::string> kinds = scraper_->model().leaking_kinds();
    if (kinds.empty()) {
      LeakReport none{"live", Seconds(state->leak_window).count()};
      note_age(*state, host_->now(), none);
      return none;
    }
    std::erase_if(only, [&](const CollectorSpec* spec) {
      return spec->finds_owners() && !kinds.contains(std::string(spec->name));
    });
  }
  const HostView view = scraper_->scrape({.only = only, .outwaits_slow_runs = true});
  LeakReport report = leak_report_of(view);
  note_age(*state, host_->now(), report);
  if (has_hidden_processes(view)) {
    report.unknowns.emplace_back(
        "/proc hides some owners, so their saved history cannot be used; run this as root");
  }
  return report;
}

}  // namespace rdma
