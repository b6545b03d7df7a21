#include "host/trace/confinement.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/strings.hpp"
#include "host/files.hpp"

namespace rdma {
namespace {

constexpr std::size_t kMaxSentBytes = std::size_t{1} << 20U;

bool limit_memory(std::size_t more_bytes) {
  const std::string sizes =
      query_file(Operation::read_file, AT_FDCWD, "/proc/self/statm").value_or("");
  const auto fields = split(sizes, ' ');
  const auto data_pages = fields.size() > 5 ? parse_number(fields[5]) : std::nullopt;
  rlimit limit{};
  if (!data_pages || ::getrlimit(RLIMIT_DATA, &limit) != 0) return false;
  limit.rlim_cur = std::min<rlim_t>(
      limit.rlim_cur, *data_pages * static_cast<unsigned>(::getpagesize()) + more_bytes);
  return ::setrlimit(RLIMIT_DATA, &limit) == 0;
}

void limit_time(std::chrono::seconds time) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  std::ignore = std::signal(SIGALRM, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  ::alarm(static_cast<unsigned>(time.count()));
}

[[noreturn]] void be_the_child(const std::function<void(const Sender<std::string>&)>& work,
                               const Confinement& limits, int pipe) {
  limit_time(limits.time);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A core dump would hold the bytes of a stranger's stack.
  ::prctl(PR_SET_DUMPABLE, 0);
  // libdw calls exit() when it runs out of memory, and the exporter's destructors must not run.
  std::ignore = std::atexit([] { ::_exit(1); });
  // The others would keep clients' connections open, and the eBPF programs attached.
  ::dup2(pipe, 0);
  ::syscall(SYS_close_range, 1U, ~0U, 0U);
  try {
    if (limit_memory(limits.bytes)) {
      work([](const std::string& bytes) { std::ignore = write_all(0, bytes, "pipe"); });
    }
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

std::string run_confined(const std::function<void(const Sender<std::string>&)>& work,
                         const Confinement& limits) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  Descriptor reader(ends[0]);
  const pid_t child = ::fork();
  if (child == 0) be_the_child(work, limits, ends[1]);
  ::close(ends[1]);
  if (child < 0) return {};
  auto sent = UserFile(std::move(reader), "pipe", kMaxSentBytes).read_rest();
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return std::move(sent).value_or("");
}

}  // namespace rdma
