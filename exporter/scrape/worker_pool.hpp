#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "host/host.hpp"

namespace rdma {

// Runs jobs on a few threads. A thread that is blocked in the kernel cannot be interrupted, so the
// pool starts another in its place, up to a limit. Spare threads end when there is nothing to do.
class WorkerPool {
 public:
  // Large enough that a few stuck virtual functions do not starve their siblings, and small enough
  // that both ports of a stuck card leave threads for the other cards.
  static constexpr std::size_t kThreadsOfAGroup = 48;

  WorkerPool(std::size_t usual_threads, std::size_t max_threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Waits for the running jobs, and drops the rest.
  ~WorkerPool();

  // Jobs that are likely to hang together name a group, so that they cannot take every thread.
  void submit(std::function<void()> job, std::string group = {});
  // Starts the submitted jobs together, which spares switches between threads, and replaces the
  // threads that are held. Whoever waits for a job calls this first, and then now and then.
  void dispatch();
  // If no thread could be started, runs the queued jobs on the caller's. For jobs that cannot hang.
  void work_if_threadless();

 private:
  struct Job {
    std::function<void()> run;
    std::string group;
  };

  struct State {
    std::size_t usual_threads = 0;
    std::size_t max_threads = 0;
    std::mutex mutex;
    std::condition_variable has_work;
    std::condition_variable thread_ended;
    std::deque<Job> queue;
    std::map<std::string, std::size_t> running_by_group;
    std::list<Time> busy_since;  // one for each running job
    std::size_t threads = 0;
    bool stopping = false;

    bool may_start(const Job& job) const;
  };

  static void work(const std::shared_ptr<State>& state);
  void add_threads();

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace rdma
