#include "host/trace/sample_queue.hpp"

#include "tests/support/catch.hpp"

namespace rdma {
namespace {

struct QueueOfSamples {
  void add(std::uint32_t pid, int second) {
    const auto sample = std::make_unique<trace_sample>();
    sample->id = ++last_id;
    sample->depth.process = sample->pid = pid;
    sample->stack_bytes = TRACE_STACK_BYTES;
    queue.add(*sample, Time(std::chrono::seconds(second)));
  }
  std::uint32_t next_pid(int second, bool has_spare_time) {
    const auto sample = queue.next(Time(std::chrono::seconds(second)), has_spare_time);
    if (!sample) return 0;
    queue.remove_like(*sample, [](const trace_sample&) { return true; });
    return sample->pid;
  }

  SampleQueue queue;
  std::uint64_t last_id = 0;
};

TEST_CASE_METHOD(QueueOfSamples, "A path that recurs goes first, and survives a flood of others") {
  add(7, 0);
  add(7, 2);
  for (std::uint32_t pid = 100; pid < 400; ++pid) add(pid, 3);
  CHECK(queue.dropped() > 0);
  CHECK(queue.holds(1));
  CHECK(next_pid(3, false) == 7);
  CHECK(!queue.holds(1));
  CHECK(next_pid(4, true) == 0);
  CHECK(next_pid(20, false) == 0);
  queue.keep_processes([](std::uint32_t pid) { return pid == 399; });
  CHECK(next_pid(20, true) == 399);
  CHECK(next_pid(20, true) == 0);
}

}  // namespace
}  // namespace rdma
