#include "exporter/commands/saved_state.hpp"

#include "base/figures.hpp"
#include "exporter/state/side_files.hpp"

namespace rdma {
namespace {

Result<Restored> restore_from(const std::string& directory, const std::shared_ptr<Host>& host,
                              const Options& options, ScraperConfig config) {
  const auto state = read_state(directory, *host);
  if (!state) return fail(state.error());
  if (!options.given_flags.contains("leak.window")) config.model.leak_window = state->leak_window;
  auto scraper = std::make_unique<Scraper>(host, std::move(config),
                                           make_command_log(options, LogLevel::error));
  if (const auto loaded = scraper->model().load(state->model); !loaded) {
    return fail(Reason::malformed, state_path(directory) + ": " + loaded.error().message);
  }
  const bool has_history = scraper->judge().load(read_history(directory, *host), true).has_value();
  std::ignore = scraper->judge().load_journal(read_journal(directory, *host));
  return Restored{std::move(scraper), host->now().time_since_epoch() - state->saved_at,
                  state->leak_window, has_history};
}

}  // namespace

CollectorSet collectors_for_leaks() {
  CollectorSet collectors;
  for (const std::string_view name :
       {collector::kSummary, collector::kInfo, collector::kLimits, collector::kProcess,
        collector::kCgroup, collector::kOsLimits, kUntracked}) {
    collectors.insert(find_collector(name));
  }
  for (const nldev::Table* table : nldev::kTables) collectors.insert(find_collector(table->name));
  return collectors;
}

std::string Restored::sentence_on_age() const {
  // A running exporter saves more often than this.
  constexpr Duration kStale = std::chrono::minutes(2);
  if (age <= kStale && !can_hide_a_leak()) return {};
  return "the state was saved " + format_duration(Seconds(age).count()) +
         " ago, so a leak since then can be missing";
}

Result<Restored> restore_state(const std::shared_ptr<Host>& host, const Options& options,
                               const ScraperConfig& config) {
  const std::string& directory = options.state_directory;
  const auto of_own = [&] { return restore_from(directory, host, options, config); };
  const auto of_unit = [&] { return restore_from(kUnitStateDirectory, host, options, config); };
  if (options.given_flags.contains("state.directory")) {
    return directory.empty() ? fail(Reason::vanished, "--state.directory is empty") : of_own();
  }
  // $RUNTIME_DIRECTORY may be that of another service, which runs this command.
  return directory.empty() || directory == kUnitStateDirectory ? of_unit()
                                                               : or_next(of_own, of_unit);
}

}  // namespace rdma
