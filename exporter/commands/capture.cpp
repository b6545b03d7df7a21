#include <fmt/chrono.h>

#include <future>
#include <thread>

#include "exporter/capture/redact.hpp"
#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/source.hpp"
#include "host/capture_file.hpp"
#include "host/files.hpp"
#include "host/recorder.hpp"

namespace rdma {
namespace {

using std::chrono::milliseconds;

constexpr std::chrono::seconds kCaptureInterval{15};
constexpr milliseconds kSignalCheck{20};
constexpr milliseconds kGraceAfterSignal{1000};
constexpr unsigned kOwnerOnly = 0600;

CaptureHeader header_for(const Source& source, const ScraperConfig& config, const HostView& first) {
  const std::string now = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  return {config.build.version,
          source.header() != nullptr ? source.header()->created : now,
          config.settings.max_dumped_objects,
          config.enabled.contains(find_collector(collector::kNetns)),
          {first.excluded_devices.begin(), first.excluded_devices.end()}};
}

// A pass can take minutes, or hang, so it runs on its own thread while this one watches for
// signals. Absent if a signal came and the pass did not finish soon after it.
std::optional<HostView> run_pass(Scraper& scraper, const Signals& signals, bool& is_interrupted) {
  std::packaged_task<HostView()> pass(
      [&scraper] { return scraper.scrape({.outwaits_slow_runs = true}); });
  std::future<HostView> view = pass.get_future();
  std::thread(std::move(pass)).detach();
  while (view.wait_for(is_interrupted ? kGraceAfterSignal : kSignalCheck) !=
         std::future_status::ready) {
    if (is_interrupted) return std::nullopt;
    is_interrupted = signals.wait(Duration()).has_value();
  }
  return view.get();
}

// False if there is to be no further pass.
bool await_next_pass(Source& source, const Signals& signals, Duration interval, Duration cost) {
  if (Player* const player = source.player()) return player->advance() && !signals.wait(Duration());
  // A throttled collector would be missing from its pass, so the whole capture waits instead.
  return !signals.wait(std::max(interval, WorkBudget::rest_after(cost)));
}

}  // namespace

void capture(Options options) {
  if (const auto checked = check_replaceable(options.output); !checked) {
    quit_with_error(kExitFailure, checked.error().message);
  }
  Source source(options);
  const Signals signals({SIGTERM, SIGINT, SIGHUP});
  ScraperConfig config = options.scraper;
  config.enabled.erase(find_collector(collector::kSelf));
  config.settings.sweeps = {};  // a capture holds whole readings
  Recorder recorder(source.host());
  Host& host = *recorder.host();
  Scraper scraper(recorder.host(), config, make_command_log(options, LogLevel::warn));

  const std::size_t count = options.count.value_or(source.player() != nullptr ? SIZE_MAX : 1);
  const Time first_began = host.now();
  std::optional<CaptureWriter> writer;
  Result<void> added;
  Duration cost{};
  bool is_interrupted = false;
  do {
    const Time began = writer ? host.now() : first_began;
    const std::optional<HostView> view = run_pass(scraper, signals, is_interrupted);
    if (!view) break;
    cost = host.now() - began;
    RecordedPass pass{std::chrono::floor<milliseconds>(began - first_began), recorder.take_calls()};
    redact(pass, options.symbols);
    if (!writer) {
      warn_of_idle_flags(*view, options);
      writer.emplace(header_for(source, config, *view));
    }
    added = writer->add(pass);
  } while (added && !is_interrupted && writer->passes() < count &&
           await_next_pass(source, signals, options.interval.value_or(kCaptureInterval), cost));

  if (!writer) quit_with_error(kExitFailure, "interrupted in the first pass; nothing was written");
  const std::size_t passes = writer->passes();
  if (passes == 0) quit_with_error(kExitFailure, added.error().message + "; try --device.include");
  const auto written = replace_file(options.output, std::move(*writer).finish(), kOwnerOnly);
  if (!written) quit_with_error(kExitFailure, written.error().message);
  if (!added) {
    quit_with_error(kExitFailure, fmt::format("{}; {} has the first {} passes",
                                              added.error().message, options.output, passes));
  }
  quit(EXIT_SUCCESS);
}

}  // namespace rdma
