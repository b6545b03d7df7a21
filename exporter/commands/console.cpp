#include "exporter/commands/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "exporter/commands/detach.hpp"
#include "host/files.hpp"

namespace rdma {

void quit(int status) {
  close_all_descriptors();
  send_exit_status(status);
  std::_Exit(status);
}

void complain(std::string_view message) {
  const std::string line = "rdma-resource-exporter: " + TerminalText(message).text + "\n";
  std::ignore = write_all(STDERR_FILENO, line, "standard error");
}

void quit_with_error(int status, std::string_view message) {
  complain(message);
  quit(status);
}

void quit_for_lack_of_memory() {
  constexpr std::string_view kLine =
      "rdma-resource-exporter: out of memory; raise the limit of this process (ulimit -v, "
      "ulimit -d), or free some on this machine\n";
  // Several threads can run out at once. The others wait here for the end.
  static std::mutex only_one;
  only_one.lock();
  std::ignore = ::write(STDERR_FILENO, kLine.data(), kLine.size());
  quit(kExitFailure);
}

Terminal terminal_of_output() {
  const auto variable = [](const char* name) {
    const char* const value = ::secure_getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const bool is_interactive = ::isatty(STDOUT_FILENO) != 0;
  return {is_interactive,
          is_interactive && variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

bool write_output(std::string_view text) {
  const auto written = write_all(STDOUT_FILENO, text, "standard output");
  if (!written && written.error().code != EPIPE) {
    quit_with_error(kExitFailure, written.error().message);
  }
  return written.has_value();
}

Signals::Signals(std::initializer_list<int> numbers) {
  sigemptyset(&set_);
  for (const int number : numbers) sigaddset(&set_, number);
  pthread_sigmask(SIG_BLOCK, &set_, nullptr);
}

std::optional<int> Signals::wait(Duration at_most) const {
  const Time deadline = Clock::now() + at_most;
  while (true) {
    const std::chrono::nanoseconds left = std::max(deadline - Clock::now(), Duration());
    const timespec timeout{left / std::chrono::seconds(1),
                           (left % std::chrono::seconds(1)).count()};
    const int received = ::sigtimedwait(&set_, nullptr, &timeout);
    if (received > 0) return received;
    if (errno != EINTR) return std::nullopt;
  }
}

}  // namespace rdma
