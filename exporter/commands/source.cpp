#include "exporter/commands/source.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <new>

#include "exporter/commands/console.hpp"
#include "exporter/http/client.hpp"
#include "exporter/state/side_files.hpp"
#include "exporter/views/idle_flags.hpp"
#include "exporter/views/untracked_json.hpp"
#include "host/capture_file.hpp"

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
    return options.watch && (options.kind == kLeaksKind || options.kind == kFailuresKind ||
                             options.kind == kFindingsKind);
  }
  return options.command != Command::check && options.command != Command::top &&
         options.command != Command::explain;
}

// Goes by the nearest directory that exists.
bool belongs_to_another(std::filesystem::path path) {
  if (path.empty()) return false;
  struct stat status {};
  for (path = "." / path; ::stat(path.c_str(), &status) != 0; path = path.parent_path()) {
    if (path == path.parent_path()) return false;
  }
  return status.st_uid != ::geteuid();
}

}  // namespace

void Source::open_this_host(Options& options) {
  if (options.traces && can_use_tracing(options)) {
    auto tracing = start_tracing(options.roots, capabilities_needed_by(options));
    if (!tracing) quit_with_error(kExitFailure, tracing.error().message);
    tracing_ = std::move(*tracing);
    host_ = tracing_.host;
    options.scraper.enabled.merge(tracing_collectors());
  } else {
    host_ = std::make_shared<LiveHost>(options.roots);
  }
  auto& known = options.scraper.known_timeouts;
  if (!options.state_directory.empty()) known = read_timeouts(options.state_directory, *host_);
  known.merge(read_timeouts(kUnitStateDirectory, *host_));
  if (options.command == Command::serve) return;
  // A health check may run every minute, and each run would cost a hung adapter more slots.
  const std::string directory =
      options.state_directory.empty() ? kUnitStateDirectory : options.state_directory;
  options.scraper.keep_timeouts = [directory,
                                   host = host_](const AdapterGuards::Timeouts& timeouts) {
    ::mkdir(directory.c_str(), 0755);
    std::ignore = write_timeouts(directory, *host, timeouts);
  };
}

Source::Source(Options& options) {
  if (options.replay.empty()) {
    open_this_host(options);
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
  config.enabled.erase(find_collector(collector::kSelf));
  if (header_.has_all_namespaces) config.enabled.insert(find_collector(collector::kNetns));
  narrow_devices(config.settings, header_.excluded_devices, false);
}

std::string Source::replay_notice() const {
  if (!player_) return {};
  return "Replay of a capture made at " + header_.created +
         ". This is not the present state of any host.";
}

JudgedView Source::latest(Scraper& scraper, const CollectorSet& only) {
  while (true) {
    JudgedView view = scraper.scrape({.only = only, .outwaits_slow_runs = true});
    if (!player_ || !player_->advance()) return view;
  }
}

ScraperConfig command_config(const Options& options) {
  ScraperConfig config = options.scraper;
  if (!options.selection.devices.empty()) {
    narrow_devices(config.settings, options.selection.devices, true);
  }
  return config;
}

Scraper make_command_scraper(const Source& source, const Options& options) {
  return {source.host(), command_config(options), make_command_log(options, LogLevel::error)};
}

std::unique_ptr<StateKeeper> keep_state(const Source& source, Scraper& scraper,
                                        const Options& options, const Log& log) {
  if (options.state_directory.empty() || !options.replay.empty()) return nullptr;
  return std::make_unique<StateKeeper>(options.state_directory, source.host(), scraper, log);
}

Result<void> check_devices(const HostView& view, const Selection& selection) {
  const auto missing = selection.missing_devices(view);
  if (missing.empty() || !view.has_result(collector::kDevices, "")) return {};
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

Capabilities capabilities_needed_by(const Options& options) {
  // For other users' processes and programs, also under hidepid.
  Capabilities needed = {CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH};
  if (options.scraper.enabled.contains(find_collector(collector::kNetns)))
    needed.insert(CAP_SYS_ADMIN);
  // Root may name a file, or a state directory, below a user's directory.
  if (!options.output.empty()) needed.insert(CAP_DAC_OVERRIDE);
  if (belongs_to_another(options.state_directory)) needed.insert({CAP_DAC_OVERRIDE, CAP_CHOWN});
  const auto is_privileged = [](const ListenAddress& one) {
    return one.port > 0 && one.port < 1024;
  };
  if (options.command == Command::serve &&
      std::ranges::any_of(options.listen_addresses, is_privileged)) {
    needed.insert(CAP_NET_BIND_SERVICE);
  }
  return needed;
}

HostView with_untracked_objects(HostView view, const Options& options) {
  if (view.is_replay || view.devices.empty()) return view;
  const auto answer =
      ask_exporter(options.listen_addresses.at(0), kUntrackedPath, options.scraper.timeout);
  if (answer) add_untracked_from(*answer, view);
  if (!answer && answer.error().reason != Reason::vanished && view.may_hide_devx_objects()) {
    complain(answer.error().message);
  }
  return view;
}

void warn_of_idle_flags(const HostView& view, const Options& options) {
  for (const std::string& warning : idle_flags(view, options.scraper.settings)) complain(warning);
}

Log make_command_log(const Options& options, LogLevel usual) {
  return make_stderr_log(options.log_level == LogLevel::info ? usual : options.log_level,
                         options.log_format);
}

}  // namespace rdma
