#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <optional>

#include "host/host.hpp"

namespace rdma {

// Watches one run of a collector: how long it works, and whether it is still getting answers.
// Any thread may call last_progress() and blocking_call(). The rest is for the run's own thread.
class MeteredHost : public ForwardingHost {
 public:
  enum class Call { none, to_procfs, to_driver };

  explicit MeteredHost(std::shared_ptr<Host> host)
      : ForwardingHost(std::move(host)), last_progress_(inner().now()) {}

  Result<void> exchange(std::string_view request, const DatagramReader& reader) override {
    enter(Call::to_driver);
    auto outcome = inner().exchange(request, [&](std::string_view datagram) {
      enter(Call::none);
      // Replies by id come by the hundred thousand, so only their batches are timed.
      if (datagram.size() > kSmallReplyBytes) step();
      const Flow flow = reader(datagram);
      enter(Call::to_driver);
      return flow;
    });
    return leave(std::move(outcome));
  }

  Result<std::string> answer(const Query& query) override {
    const bool is_of_procfs = query.operation <= Operation::inode && query.root == Root::procfs;
    enter(is_of_procfs ? Call::to_procfs : Call::to_driver);
    return leave(inner().answer(query));
  }

  void pause(Duration duration) override {
    step();
    last_progress_ = now() + duration;
    inner().pause(duration);
    resume();
  }

  // Does not count the time since the last step as work.
  void resume() {
    thread_local const auto own_id = static_cast<int>(::syscall(SYS_gettid));
    thread_ = own_id;
    last_progress_ = now();
  }

  void step() {
    const Time time = now();
    const Duration length = time - last_progress_.exchange(time);
    work_ += length;
    longest_step_ = std::max(longest_step_, length);
  }

  Time last_progress() const { return last_progress_; }
  Duration work() const { return work_; }
  Duration longest_step() const { return longest_step_; }
  // Set if a call failed for lack of descriptors, which many readers take for a missing file.
  const std::optional<Error>& descriptor_shortage() const { return descriptor_shortage_; }

  // The call in which the run's thread sleeps. None if the thread is only waiting for a CPU.
  Call blocking_call() const {
    const Call call = call_;
    return call != Call::none && inner().is_thread_blocked(thread_) ? call : Call::none;
  }

 private:
  void enter(Call call) { call_.store(call, std::memory_order_relaxed); }

  template <typename Value>
  Result<Value> leave(Result<Value> result) {
    enter(Call::none);
    step();
    if (const int code = result ? 0 : result.error().code; code == EMFILE || code == ENFILE) {
      descriptor_shortage_ = fail_with_errno(code, "the exporter cannot open files").value();
    }
    return result;
  }

  static constexpr std::size_t kSmallReplyBytes = 512;

  std::atomic<Time> last_progress_;
  std::atomic<Call> call_ = Call::none;
  std::atomic<int> thread_ = 0;
  std::optional<Error> descriptor_shortage_;
  Duration work_{};
  Duration longest_step_{};
};

}  // namespace rdma
