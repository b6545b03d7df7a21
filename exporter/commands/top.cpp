#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "exporter/commands/commands.hpp"
#include "exporter/commands/console.hpp"
#include "exporter/commands/screen.hpp"
#include "exporter/commands/top_feed.hpp"

namespace rdma {
namespace {

// How often the title can count the seconds of a slow scrape.
constexpr Duration kRedrawInterval = std::chrono::seconds(1);

// Keeps log lines off the screen, which shows the faults itself. A redirected log goes on.
class MutedLog {
 public:
  MutedLog() : saved_(::isatty(STDERR_FILENO) != 0 ? ::dup(STDERR_FILENO) : -1) {
    const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    if (saved_ && nowhere) ::dup2(nowhere.get(), STDERR_FILENO);
  }
  MutedLog(const MutedLog&) = delete;
  MutedLog& operator=(const MutedLog&) = delete;
  ~MutedLog() {
    if (saved_) ::dup2(saved_.get(), STDERR_FILENO);
  }

 private:
  const Descriptor saved_;
};

[[noreturn]] void quit_top(const Error& error) {
  quit_with_error(error.reason == Reason::malformed ? kExitUsage : kExitFailure, error.message);
}

// The terminal is restored when this returns, also by an exception.
std::optional<Error> interact(std::unique_ptr<Screen> taken, TopFeed& feed,
                              topview::Controls controls) {
  const MutedLog muted;
  const std::unique_ptr<Screen> screen = std::move(taken);
  feed.start();
  std::shared_ptr<const topview::Sample> shown;
  while (true) {
    const TopFeed::News news = feed.latest();
    if (news.failure) return news.failure;
    if (!controls.is_paused) shown = news.sample;
    screen->draw(topview::screen_frame(shown.get(), news.status, controls, screen->canvas()));
    const Screen::Input input = screen->wait(feed.descriptor(), kRedrawInterval);
    if (input.wants_end) return std::nullopt;
    for (const topview::Key key : input.keys) controls.press(key);
    feed.set_paused(controls.is_paused);
  }
}

[[noreturn]] void print_one_frame(Source& source, TopReader& reader, const Options& options) {
  auto sample = reader.read();
  if (!sample) quit_top(sample.error());
  if (Player* const player = source.player()) {
    complain(source.replay_notice());
    while (player->advance()) sample = reader.read();
  } else {
    const Time second = Clock::now() + options.interval.value_or(kWatchInterval);
    reader.ask_for_leaks();
    std::this_thread::sleep_until(second);
    sample = reader.read();
  }
  if (!sample) quit_top(sample.error());
  const std::string frame = topview::printed_frame(*sample, topview::Controls(options.orders),
                                                   terminal_of_output().is_interactive);
  if (!write_output(frame)) quit(EXIT_SUCCESS);
  for (const std::string& gap : sample->gaps) complain(gap);
  quit(sample->is_complete ? EXIT_SUCCESS : kExitFailure);
}

}  // namespace

void top(Options options) {
  Source source(options);
  options.scraper.enabled.insert(find_collector(collector::kSummary));
  if (options.selection.names_processes())
    options.scraper.enabled.insert(find_collector(collector::kProcess));
  std::unique_ptr<Screen> screen = Screen::open();
  TopReader reader(source, options, screen == nullptr);
  if (!screen) print_one_frame(source, reader, options);
  TopFeed feed(reader, source.player(), options.interval.value_or(kWatchInterval));
  // Caught here, since the feed must outlive its threads.
  try {
    const auto failure = interact(std::move(screen), feed, topview::Controls(options.orders));
    if (failure) quit_top(*failure);
  } catch (const std::exception& error) {
    quit_with_error(kExitFailure, error.what());
  }
  quit(EXIT_SUCCESS);
}

}  // namespace rdma
