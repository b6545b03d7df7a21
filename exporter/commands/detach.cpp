#include "exporter/commands/detach.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <tuple>

#include "host/privileges.hpp"

namespace rdma {
namespace {

// How long a child that is ending is waited for, so that it is normally reaped here.
constexpr timespec kLastWait{0, 500'000'000};
constexpr std::array kEndingSignals = {SIGTERM, SIGINT, SIGHUP};

pid_t waiting_parent = 0;

[[noreturn]] void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::ignore = std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::ignore = std::raise(signal);
  std::_Exit(128 + signal);
}

[[noreturn]] void close_and_die_of(int signal) {
  close_all_descriptors();
  die_of(signal);
}

[[noreturn]] void wait_for(pid_t child, const sigset_t& signals) {
  std::optional<int> status;
  int ending_signal = 0;
  while (true) {
    siginfo_t info{};
    const bool is_ending = status || ending_signal != 0;
    const int signal = ::sigtimedwait(&signals, &info, is_ending ? &kLastWait : nullptr);
    if (int end = 0; ::waitpid(child, &end, WNOHANG) == child) {
      if (WIFSIGNALED(end)) die_of(WTERMSIG(end));
      std::_Exit(WEXITSTATUS(end));
    }
    if (signal < 0 && errno == EAGAIN) status ? std::_Exit(*status) : die_of(ending_signal);
    if (signal == SIGUSR2 && info.si_pid == child) status = info.si_value.sival_int;
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP) {
      ending_signal = signal;
      ::kill(child, signal);
    }
  }
}

}  // namespace

void continue_in_child() {
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) {
    // Under nohup, or in the background of a script, some are ignored.
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGUSR2);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child > 0) {
    std::ignore = keep_only({});
    wait_for(child, signals);
  }
  for (const int signal : kEndingSignals) {
    if (sigismember(&signals, signal) == 1) std::ignore = std::signal(signal, close_and_die_of);
  }
  // If there can be no child, the command runs here.
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) std::_Exit(EXIT_FAILURE);
  waiting_parent = parent;
}

void close_all_descriptors() {
  if (::syscall(SYS_close_range, 0, ~0U, 0) == 0) return;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) ::close(descriptor);
}

void send_exit_status(int status) {
  if (waiting_parent != 0) ::sigqueue(waiting_parent, SIGUSR2, {.sival_int = status});
}

}  // namespace rdma
