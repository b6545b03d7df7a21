#include <sys/stat.h>

#include "base/strings.hpp"
#include "collectors/pattern.hpp"
#include "exporter/cli/ceilings.hpp"
#include "exporter/cli/flag.hpp"
#include "exporter/cli/values.hpp"

namespace rdma {
namespace {

template <typename Enumeration>
Setter choice(Enumeration& target, std::string_view names) {
  return [&target, names](const std::string& text) -> Result<void> {
    const auto choices = split(names, '|');
    const auto found = std::find(choices.begin(), choices.end(), lowercase(trim(text)));
    if (found == choices.end()) return fail(Reason::malformed, "expected " + std::string(names));
    target = static_cast<Enumeration>(found - choices.begin());
    return {};
  };
}

// A typing error would otherwise look like a host without devices.
Result<std::string> existing_directory(const std::string& text) {
  struct stat status {};
  if (::stat(text.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) return text;
  return fail(Reason::malformed, "no such directory");
}

Result<std::string> parse_path_or_nothing(const std::string& text) {
  return text.empty() ? text : parse_path(text);
}

// Ages are kept in whole seconds.
Result<Duration> parse_leak_window(const std::string& text) {
  return parse_duration(text).and_then([](Duration window) -> Result<Duration> {
    if (window >= std::chrono::seconds(1)) return window;
    return fail(Reason::malformed, "expected at least 1s");
  });
}

bool is_auto(const std::string& text) { return lowercase(trim(text)) == "auto"; }

Result<std::optional<std::size_t>> parse_count_or_auto(const std::string& text) {
  if (is_auto(text)) return std::nullopt;
  return parse_count(text).map([](std::size_t count) { return std::optional(count); });
}

// A period that the operator has chosen is kept, whatever it costs.
Setter sweep_of_states(SweepPeriods& sweeps) {
  return [&sweeps, usual = sweeps](const std::string& text) -> Result<void> {
    const auto period = is_auto(text) ? usual.states : parse_duration_or_zero(text);
    if (!period) return fail(period.error());
    sweeps.states = *period;
    sweeps.least_for_a_qp = is_auto(text) ? usual.least_for_a_qp : Duration();
    return {};
  };
}

// An empty pattern, which a template writes for an unset variable, filters nothing.
Setter device_pattern(Settings& settings, bool includes) {
  return [&settings, includes](const std::string& text) -> Result<void> {
    if (text.empty()) return {};
    return compile_pattern(text).map([&](const NameFilter& matches) {
      settings.device_patterns.push_back({text, matches, includes});
      settings.wants_device = [=, before = settings.wants_device](std::string_view name) {
        return before(name) && matches(name) == includes;
      };
    });
  };
}

Setter collector_switch(CollectorSet& enabled, const CollectorSpec* spec, bool enables) {
  return parsed(parse_switch, [&enabled, spec, enables](bool is_set) {
    if (is_set == enables) {
      enabled.insert(spec);
    } else {
      enabled.erase(spec);
    }
  });
}

void add_collector_flags(std::vector<Flag>& flags, CollectorSet& enabled) {
  flags.push_back({{"netns.all", "", "Also collect from other network namespaces"},
                   "",
                   collector_switch(enabled, find_collector(collector::kNetns), true)});
  flags.push_back({{"collector.disable-defaults", "", "Run only the collectors that are named"},
                   "",
                   parsed(parse_switch, [&enabled](bool is_set) {
                     std::erase_if(enabled, [&](const CollectorSpec* spec) {
                       return is_set && spec->is_optional();
                     });
                   })});
  for (const CollectorSpec& spec : all_collectors()) {
    if (!spec.is_optional() || spec.needs_tracing()) continue;
    const std::string name = "collector." + std::string(spec.name);
    flags.push_back(
        {{name, "", std::string(spec.description)}, "", collector_switch(enabled, &spec, true)});
    flags.push_back({{"no-" + name, "", ""}, "", collector_switch(enabled, &spec, false)});
  }
}

}  // namespace

std::vector<Flag> common_flags(Options& options) {
  constexpr bool kMayBeEmpty = true;
  ScraperConfig& scraper = options.scraper;
  Settings& settings = scraper.settings;
  const auto number = [](std::size_t value) { return std::to_string(value); };
  std::vector<Flag> flags = {
      {{"web.listen-address", "[HOST]:PORT", "Where to listen; repeatable", true},
       ":10879",
       extending(options.listen_addresses, parse_listen_addresses)},
      {{"web.telemetry-path", "PATH", "Where to serve metrics"},
       "/metrics",
       into(options.metrics_path, parse_url_path),
       kMayBeEmpty},
      {{"web.config.file", "FILE", "TLS and passwords, in the format of Prometheus's exporters"},
       "",
       into(options.web_config_file, parse_path),
       kMayBeEmpty},
      {{"web.max-requests", "N", "Scrapes at one time; further ones get 503. 0 for no limit"},
       "40",
       into(options.max_requests, parse_count_or_zero)},
      {{"path.procfs", "DIRECTORY", "The host's /proc"},
       "",
       into(options.roots.procfs, existing_directory),
       kMayBeEmpty},
      {{"path.sysfs", "DIRECTORY", "The host's /sys"},
       "",
       into(options.roots.sysfs, existing_directory),
       kMayBeEmpty},
      {{"path.pod-logs", "DIRECTORY", "The kubelet's pod logs, for the names of pods"},
       options.roots.pod_logs,
       into(options.roots.pod_logs, parse_path),
       kMayBeEmpty},
      {{"path.netns", "DIRECTORY", "Named network namespaces, for --netns.all"},
       options.roots.named_namespaces,
       into(options.roots.named_namespaces, parse_path),
       kMayBeEmpty},
      {{"device.include", "REGEX", "Only devices whose whole name matches"},
       "",
       device_pattern(settings, true)},
      {{"device.exclude", "REGEX", "Skip devices whose whole name matches"},
       "",
       device_pattern(settings, false)},
      {{"job.pattern", "REGEX",
        "For a scheduler that is not built in: the first group, found in a cgroup's path, is the "
        "job"},
       "",
       into(settings.job_pattern, compile_finder)},
      {{"collector.netdev.include", "REGEX", "Further ethtool statistics to export"},
       "",
       into(settings.wants_extra_netdev_statistic, compile_pattern)},
      {{"owners.max", "N",
        "Owners shown for each device; the rest are [other]; auto goes by the host"},
       "auto",
       into(settings.max_owners, parse_count_or_auto)},
      {{"ceiling", "[DEVICE:]RESOURCE=N", "A limit below the advertised one; repeatable", true},
       "",
       extending(settings.ceilings, parse_ceilings)},
      {{"leak.window", "DURATION", "The least history that a leak verdict needs"},
       "1h",
       into(scraper.model.leak_window, parse_leak_window),
       kMayBeEmpty},
      {{"trace", "",
        "Trace failed calls and the code that leaks, with eBPF; needs CAP_SYS_ADMIN to start"},
       "",
       into(options.traces, parse_switch)},
      {{"state.directory", "DIRECTORY",
        "Where ages and leak evidence are kept across restarts (default $RUNTIME_DIRECTORY, "
        "else nowhere)"},
       "",
       into(options.state_directory, parse_path_or_nothing)},
      {{"scrape.timeout", "DURATION", "The longest a scrape takes; Prometheus may ask for less"},
       "10s",
       into(scraper.timeout, parse_duration)},
      {{"scrape.max-age", "DURATION", "The oldest result of an expensive collector to serve"},
       "15m",
       into(scraper.max_age, parse_duration)},
      {{"sweep.mrs", "DURATION", "The time in which each MR of a large table is read again"},
       "1h",
       into(settings.sweeps.mrs, parse_duration_or_zero)},
      {{"sweep.states", "DURATION",
        "The same for the other kinds; auto is 5m, or a second for 8 QPs if longer"},
       "auto",
       sweep_of_states(settings.sweeps)},
      {{"collector.limits.optional", "", "Without /dev/infiniband, do not count limits as failed"},
       "",
       into(settings.are_limits_optional, parse_switch)},
      {{"limit.objects", "N", "Objects read from one table"},
       number(settings.max_objects),
       into(settings.max_objects, parse_count)},
      {{"limit.devices", "N", "Devices collected from"},
       number(settings.max_devices),
       into(settings.max_devices, parse_count)},
      {{"limit.series", "N", "Series of owners in a scrape"},
       number(settings.max_owner_series),
       into(settings.max_owner_series, parse_count)},
      {{"limit.dump", "N", "The largest table to dump; a larger one is read by id"},
       number(settings.max_dumped_objects),
       into(settings.max_dumped_objects, parse_count)},
      {{"log.level", "LEVEL", "debug, info, warn or error"},
       "info",
       choice(options.log_level, "debug|info|warn|error")},
      {{"log.format", "FORMAT", "logfmt or json"},
       "logfmt",
       choice(options.log_format, "logfmt|json")},
      {{"replay", "FILE", "Read this capture instead of the host"},
       "",
       into(options.replay, parse_path)},
  };
  std::ranges::move(finding_flags(scraper.judge), std::back_inserter(flags));
  add_collector_flags(flags, scraper.enabled);
  return flags;
}

}  // namespace rdma
