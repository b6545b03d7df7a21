#include "exporter/commands/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <system_error>

#include "base/strings.hpp"
#include "exporter/commands/console.hpp"

// These define macros with common names, so they come last, and this file is in no unity build.
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef tone

namespace rdma {
namespace {

using topview::Key;

constexpr int kControlL = 'L' - '@';
// After Escape, ncurses waits this long for the rest of a key's sequence.
constexpr int kEscapeMilliseconds = 100;

bool can_move_cursor() {
  int error = 0;
  if (::setupterm(nullptr, STDOUT_FILENO, &error) != OK) return false;
  const bool can = ::tigetstr("cup") != nullptr;
  ::del_curterm(cur_term);
  return can;
}

// It goes by the locale's name, since ssh often brings one that is not installed.
bool use_utf8() {
  for (const char* variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = ::secure_getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const std::string name = lowercase(value);
    if (name.find("utf-8") == std::string::npos && name.find("utf8") == std::string::npos) break;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread exists yet
    return std::setlocale(LC_CTYPE, "C.UTF-8") != nullptr;
  }
  return false;
}

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

// Returns once the shell resumes the process. The next drawing takes the terminal again.
void suspend() {
  if (!::isendwin()) ::endwin();
  const sigset_t stop = set_of({SIGTSTP});
  std::ignore = std::signal(SIGTSTP, SIG_DFL);
  std::ignore = std::raise(SIGTSTP);
  pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
}

void take_size() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
    ::resize_term(size.ws_row, size.ws_col);
  }
  ::clearok(curscr, true);
}

std::optional<Key> key_of(int code) {
  static const std::map<int, Key> keys = {{'\t', Key::other_table},
                                          {KEY_BTAB, Key::other_table},
                                          {KEY_LEFT, Key::previous_column},
                                          {'<', Key::previous_column},
                                          {KEY_RIGHT, Key::next_column},
                                          {'>', Key::next_column},
                                          {'r', Key::reverse},
                                          {'R', Key::reverse},
                                          {KEY_UP, Key::up},
                                          {'k', Key::up},
                                          {KEY_DOWN, Key::down},
                                          {'j', Key::down},
                                          {KEY_PPAGE, Key::page_up},
                                          {KEY_NPAGE, Key::page_down},
                                          {KEY_HOME, Key::first},
                                          {'g', Key::first},
                                          {KEY_END, Key::last},
                                          {'G', Key::last},
                                          {'p', Key::pause},
                                          {'P', Key::pause},
                                          {' ', Key::pause}};
  const auto found = keys.find(code);
  return found != keys.end() ? std::optional(found->second) : std::nullopt;
}

short pair_of(Tone tone) { return static_cast<short>(tone); }

attr_t attributes_of(const topview::Span& span, bool has_colour) {
  attr_t attributes = span.is_inverse ? A_REVERSE : A_NORMAL;
  if (span.tone == Tone::strong || span.tone == Tone::bad) attributes |= A_BOLD;
  if (span.tone == Tone::faint && has_colour) attributes |= A_DIM;
  return attributes;
}

}  // namespace

std::unique_ptr<Screen> Screen::open() {
  if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDOUT_FILENO) == 0 || !can_move_cursor()) {
    return nullptr;
  }
  const sigset_t set = set_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH});
  Descriptor signals(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!signals) throw std::system_error(errno, std::generic_category(), "signalfd");
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  // This keeps ncurses from handling it, and from discarding it during each drawing. A blocked
  // signal still arrives.
  std::ignore = std::signal(SIGTSTP, SIG_IGN);
  const bool is_ascii = !use_utf8();
  // The window's size counts, and not LINES and COLUMNS, which go stale.
  ::use_env(false);
  ::use_tioctl(true);
  if (::newterm(nullptr, stdout, stdin) == nullptr)
    throw std::runtime_error("cannot use the terminal");
  return std::make_unique<Screen>(std::move(signals), is_ascii);
}

Screen::Screen(Descriptor signals, bool is_ascii)
    : signals_(std::move(signals)), is_ascii_(is_ascii) {
  ::cbreak();
  ::noecho();
  ::keypad(stdscr, true);
  ::nodelay(stdscr, true);
  ::set_escdelay(kEscapeMilliseconds);
  ::typeahead(-1);
  ::curs_set(0);
  has_colour_ = terminal_of_output().has_colour && ::has_colors() && ::start_color() == OK;
  if (!has_colour_) return;
  const short background = ::use_default_colors() == OK ? -1 : COLOR_BLACK;
  ::init_pair(pair_of(Tone::good), COLOR_GREEN, background);
  ::init_pair(pair_of(Tone::warning), COLOR_YELLOW, background);
  ::init_pair(pair_of(Tone::bad), COLOR_RED, background);
}

Screen::~Screen() {
  if (!::isendwin()) ::endwin();
}

topview::Canvas Screen::canvas() const {
  return {static_cast<std::size_t>(::getmaxx(stdscr)), static_cast<std::size_t>(::getmaxy(stdscr)),
          true, is_ascii_};
}

void Screen::draw(const std::vector<topview::Line>& frame) const {
  ::werase(stdscr);
  int row = 0;
  for (const topview::Line& line : frame) {
    ::wmove(stdscr, row++, 0);
    for (const topview::Span& span : line) {
      const bool is_coloured = has_colour_ && span.tone >= Tone::good;
      ::wattr_set(stdscr, attributes_of(span, has_colour_),
                  pair_of(is_coloured ? span.tone : Tone::plain), nullptr);
      ::waddstr(stdscr, span.text.c_str());
    }
  }
  ::wrefresh(stdscr);
}

bool Screen::take_signals() {
  signalfd_siginfo received{};
  while (::read(signals_.get(), &received, sizeof received) > 0) {
    const auto number = static_cast<int>(received.ssi_signo);
    if (number != SIGTSTP && number != SIGCONT && number != SIGWINCH) return false;
    if (number == SIGTSTP) suspend();
    take_size();
  }
  return true;
}

Screen::Input Screen::wait(int news, Duration at_most) {
  std::array<pollfd, 3> sources = {
      {{STDIN_FILENO, POLLIN, 0}, {signals_.get(), POLLIN, 0}, {news, POLLIN, 0}}};
  ::poll(sources.data(), sources.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(at_most).count()));
  // A terminal can close without a SIGHUP, if it is not the controlling one.
  const bool is_closed = (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
  Input input{.wants_end = !take_signals() || is_closed};
  while (!input.wants_end && !::isendwin()) {
    const int code = ::wgetch(stdscr);
    if (code == ERR) break;
    if (code == kControlL) take_size();
    if (const auto key = key_of(code)) input.keys.push_back(*key);
    input.wants_end = code == 'q' || code == 'Q';
  }
  return input;
}

}  // namespace rdma
