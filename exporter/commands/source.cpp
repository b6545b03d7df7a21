#include "exporter/commands/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "exporter/commands/console.hpp"
#include "exporter/views/idle_flags.hpp"
#include "host/capture_file.hpp"
#include "host/trace/tracing_host.hpp"

namespace rdma {
namespace {

void narrow_devices(Settings& settings, std::vector<std::string> names, bool keeps_them) {
  settings.wants_device = [keeps_them, names = std::move(names),
                           before = settings.wants_device](std::string_view name) {
    return before(name) && (std::count(names.begin(), names.end(), name) > 0) == keeps_them;
  };
}

// The other commands end at once, or have no use for what tracing sees.
bool can_use_tracing(const Options& options) {
  if (options.command == Command::show) {
    return options.watch && (options.kind == kLeaksKind || options.kind == kFailuresKind);
  }
  return options.command != Command::check && options.command != Command::top;
}

}  // namespace

void Source::trace_this_host(Options& options) {
  CollectorSet& enabled = options.scraper.enabled;
  auto tracing = start_tracing(options.roots, enabled.contains(find_collector("netns")));
  if (!tracing) quit_with_error(kExitFailure, tracing.error().message);
  host_ = std::move(tracing->host);
  features_ = std::move(tracing->features);
  enabled.merge(tracing_collectors());
}

Source::Source(Options& options) {
  if (options.replay.empty() && options.traces && can_use_tracing(options)) {
    trace_this_host(options);
    return;
  }
  if (options.replay.empty()) {
    host_ = std::make_shared<LiveHost>(options.roots);
    return;
  }
  // A replay that went on without a collector's result would misreport the captured host.
  std::set_new_handler(quit_for_lack_of_memory);
  auto capture = read_capture(options.replay);
  if (!capture) quit_with_error(kExitFailure, capture.error().message);
  header_ = std::move(capture->header);
  if (capture->passes.has_traced_events()) options.scraper.enabled.merge(tracing_collectors());
  host_ = player_.emplace(std::move(capture->passes)).host();
  ScraperConfig& config = options.scraper;
  config.is_replay = true;
  config.settings.max_dumped_objects = header_.max_dumped_objects;
  config.enabled.erase(find_collector("self"));
  if (header_.has_all_namespaces) config.enabled.insert(find_collector("netns"));
  narrow_devices(config.settings, header_.excluded_devices, false);
}

std::string Source::replay_notice() const {
  if (!player_) return {};
  return "Replay of a capture made at " + header_.created +
         ". This is not the present state of any host.";
}

HostView Source::latest(Scraper& scraper, const CollectorSet& only) {
  while (true) {
    HostView view = scraper.scrape({.only = only, .outwaits_slow_runs = true});
    if (!player_ || !player_->advance()) return view;
  }
}

Scraper make_command_scraper(const Source& source, const Options& options) {
  ScraperConfig config = options.scraper;
  if (!options.selection.devices.empty()) {
    narrow_devices(config.settings, options.selection.devices, true);
  }
  return {source.host(), std::move(config), make_command_log(options, LogLevel::error)};
}

std::unique_ptr<StateKeeper> keep_state(const Source& source, Scraper& scraper,
                                        const Options& options, const Log& log) {
  if (options.state_directory.empty() || !options.replay.empty()) return nullptr;
  return std::make_unique<StateKeeper>(options.state_directory, source.host(), scraper.model(),
                                       log);
}

Result<void> check_devices(const HostView& view, const Selection& selection) {
  const auto missing = selection.missing_devices(view);
  if (missing.empty() || !view.has_result("devices", "")) return {};
  std::set<std::string> names = view.excluded_devices;
  if (names.erase(missing.front()) > 0) {
    return fail(Reason::malformed, "--device '" + missing.front() + "': that device is excluded");
  }
  for (const DeviceView& device : view.devices) names.insert(device.name);
  return fail(Reason::malformed,
              fmt::format("--device '{}': {}{}", missing.front(),
                          names.empty() ? "there is no device" : "the devices are ",
                          fmt::join(names, ", ")));
}

void warn_of_idle_flags(const HostView& view, const Options& options) {
  for (const std::string& warning : idle_flags(view, options.scraper.settings)) complain(warning);
}

Log make_command_log(const Options& options, LogLevel usual) {
  return make_stderr_log(options.log_level == LogLevel::info ? usual : options.log_level,
                         options.log_format);
}

}  // namespace rdma
