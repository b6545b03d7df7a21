#include "exporter/scrape/worker_pool.hpp"

#include <algorithm>
#include <system_error>
#include <thread>

namespace rdma {
namespace {

constexpr std::chrono::milliseconds kHeldAfter{50};

}  // namespace

WorkerPool::WorkerPool(std::size_t usual_threads, std::size_t max_threads) {
  state_->usual_threads = usual_threads;
  state_->max_threads = max_threads;
}

WorkerPool::~WorkerPool() {
  std::unique_lock lock(state_->mutex);
  state_->stopping = true;
  state_->queue.clear();
  state_->has_work.notify_all();
  state_->thread_ended.wait(lock, [this] { return state_->threads == 0; });
}

void WorkerPool::submit(std::function<void()> job, std::string group) {
  const std::lock_guard lock(state_->mutex);
  state_->queue.push_back({std::move(job), std::move(group)});
}

void WorkerPool::dispatch() {
  std::unique_lock lock(state_->mutex);
  if (state_->queue.empty()) return;
  add_threads();
  lock.unlock();
  state_->has_work.notify_all();
}

void WorkerPool::work_if_threadless() {
  std::unique_lock lock(state_->mutex);
  while (state_->threads == 0 && !state_->queue.empty()) {
    Job job = std::move(state_->queue.front());
    state_->queue.pop_front();
    lock.unlock();
    job.run();
    job.run = nullptr;
    lock.lock();
  }
}

void WorkerPool::add_threads() {
  State& state = *state_;
  const std::size_t jobs = state.busy_since.size() + state.queue.size();
  if (state.threads >= jobs) return;
  const Time cutoff = Clock::now() - kHeldAfter;
  const auto held =
      static_cast<std::size_t>(std::count_if(state.busy_since.begin(), state.busy_since.end(),
                                             [&](Time since) { return since < cutoff; }));
  const std::size_t wanted = std::min({jobs, held + state.usual_threads, state.max_threads});
  try {
    for (; state.threads < wanted; ++state.threads) std::thread(work, state_).detach();
  } catch (const std::system_error&) {
    return;  // No thread can be created. The jobs stay queued, and time out if that lasts.
  }
}

bool WorkerPool::State::may_start(const Job& job) const {
  if (job.group.empty()) return true;
  const auto running = running_by_group.find(job.group);
  return running == running_by_group.end() || running->second < kThreadsOfAGroup;
}

void WorkerPool::work(const std::shared_ptr<State>& state) {
  std::unique_lock lock(state->mutex);
  while (!state->stopping) {
    const auto next = std::find_if(state->queue.begin(), state->queue.end(),
                                   [&](const Job& job) { return state->may_start(job); });
    if (next == state->queue.end()) {
      if (state->threads - state->busy_since.size() > state->usual_threads) break;
      state->has_work.wait(lock);
      continue;
    }
    Job job = std::move(*next);
    state->queue.erase(next);
    const auto running = state->running_by_group.try_emplace(job.group).first;
    ++running->second;
    const auto busy = state->busy_since.insert(state->busy_since.end(), Clock::now());
    lock.unlock();
    job.run();
    job.run = nullptr;
    lock.lock();
    if (--running->second == 0) state->running_by_group.erase(running);
    state->busy_since.erase(busy);
  }
  --state->threads;
  state->thread_ended.notify_all();
}

}  // namespace rdma
