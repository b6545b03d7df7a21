#include "collectors/trace/harm.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "collectors/trace/names.hpp"

namespace rdma {
namespace {

using OpenFailure = TraceDigest::OpenFailure;

// Other signals come from outside, as when a job is cancelled.
bool has_ended_badly(const OpenFailure& open) {
  if (!open.wait_status) return false;
  const auto status = static_cast<int>(*open.wait_status);
  if (WIFEXITED(status)) return WEXITSTATUS(status) != 0;
  return std::ranges::count(std::array{SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP},
                            WTERMSIG(status)) > 0;
}

// Probes mostly get EINVAL or ENODEV, and a program may idle after one.
bool is_grave(const OpenFailure& open, const FailureNames& names) {
  const auto error = static_cast<int>(open.last.error);
  return names.role != CallRole::is_optional &&
         (names.cause != "other" ||
          std::ranges::count(std::array{ENOMEM, ENOSPC, EAGAIN, EIO, ETIMEDOUT}, error) > 0);
}

}  // namespace

std::vector<const OpenFailure*> harmful_failures(const TraceDigest& digest) {
  const auto time_to_go_on = static_cast<std::uint64_t>(kTimeToGoOn.count());
  std::vector<const OpenFailure*> harmful;
  std::map<std::uint32_t, const OpenFailure*> last_before_bad_end;  // by pid
  for (const OpenFailure& open : digest.open_failures) {
    const auto names = name_failure(open.last.call, open.last.error, open.last.note.check);
    if (!names) continue;
    const bool has_stalled =
        open.milliseconds_since_first >= time_to_go_on && open.wait_status != 0U;
    if (open.is_at_limit || (is_grave(open, *names) && (has_stalled || has_ended_badly(open)))) {
      harmful.push_back(&open);
    }
    if (has_ended_badly(open) && open.milliseconds_since_last < time_to_go_on &&
        names->role == CallRole::is_needed) {
      const OpenFailure*& last = last_before_bad_end[open.last.pid];
      if (last == nullptr || open.milliseconds_since_last < last->milliseconds_since_last)
        last = &open;
    }
  }
  for (const auto& [pid, open] : last_before_bad_end) {
    if (std::ranges::count(harmful, open) == 0) harmful.push_back(open);
  }
  return harmful;
}

}  // namespace rdma
