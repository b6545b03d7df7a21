#include "host/trace/confinement.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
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
#include "host/privileges.hpp"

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

// Any other system call fails with EPERM.
bool limit_system_calls() {
#if defined(__x86_64__) || defined(__aarch64__)
#ifdef __x86_64__
  constexpr __u32 kArchitecture = AUDIT_ARCH_X86_64;
#else
  constexpr __u32 kArchitecture = AUDIT_ARCH_AARCH64;
#endif
  const auto load = [](std::size_t offset) {
    return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<__u32>(offset)};
  };
  const auto if_equal = [](long value, __u8 skip_if_so, __u8 skip_if_not) {
    return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, skip_if_so, skip_if_not,
                       static_cast<__u32>(value)};
  };
  const sock_filter allow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
  const sock_filter refuse{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM};
  std::vector<sock_filter> rules = {load(offsetof(seccomp_data, arch)),
                                    if_equal(kArchitecture, 1, 0), refuse,
                                    load(offsetof(seccomp_data, nr))};
  for (const long call : {SYS_read, SYS_pread64, SYS_write, SYS_close, SYS_dup, SYS_lseek,
                          SYS_fstat, SYS_newfstatat, SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap,
                          SYS_mprotect, SYS_madvise, SYS_futex, SYS_exit_group}) {
    rules.insert(rules.end(), {if_equal(call, 0, 1), allow});
  }
  // libelf checks each descriptor so. Other uses of fcntl can send signals.
  rules.insert(rules.end(), {if_equal(SYS_fcntl, 0, 4), load(offsetof(seccomp_data, args[1])),
                             if_equal(F_GETFD, 1, 0), if_equal(F_GETFL, 0, 1), allow, refuse});
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  return ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
#else
  return false;  // No stack is unwound there.
#endif
}

[[noreturn]] void be_the_child(const std::function<void()>& open_files,
                               const std::function<void(const Sender<std::string>&)>& work,
                               const Confinement& limits, int pipe) {
  limit_time(limits.time);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A core dump would hold the bytes of a stranger's stack.
  ::prctl(PR_SET_DUMPABLE, 0);
  // libdw calls exit() when it runs out of memory, and the exporter's destructors must not run.
  std::ignore = std::atexit([] { ::_exit(1); });
  // The others are clients' connections, and the eBPF maps.
  ::dup2(pipe, 0);
  ::syscall(SYS_close_range, 1U, ~0U, 0U);
  try {
    open_files();
    if (limit_memory(limits.bytes) && keep_only({}) && limit_system_calls()) {
      work([](const std::string& bytes) { std::ignore = write_all(0, bytes, "pipe"); });
    }
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

std::string run_confined(const std::function<void()>& open_files,
                         const std::function<void(const Sender<std::string>&)>& work,
                         const Confinement& limits) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  Descriptor reader(ends[0]);
  const pid_t child = ::fork();
  if (child == 0) be_the_child(open_files, work, limits, ends[1]);
  ::close(ends[1]);
  if (child < 0) return {};
  auto sent = UserFile(std::move(reader), "pipe", kMaxSentBytes).read_rest();
  while (::waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return std::move(sent).value_or("");
}

}  // namespace rdma
