#include "exporter/http/crews.hpp"

#include <algorithm>

namespace rdma {

void Crews::Release::operator()(Post* post) const {
  --post->busy;
  post->last_used = Clock::now();
}

Crews::Crews(std::size_t max_workers, Duration spare_time, HttpHandler handler, Log log)
    : spare_time_(spare_time), handler_(std::move(handler)), log_(std::move(log)) {
  constexpr std::size_t kFirstWorkers = 2;
  // Each further crew doubles the workers.
  for (std::size_t total = 0; total < max_workers; total += posts_.back().workers) {
    posts_.emplace_back().workers = std::min(std::max(total, kFirstWorkers), max_workers - total);
  }
}

Result<void> Crews::staff(Post& post) {
  if (post.crew) return {};
  auto started = Crew::start(post.workers, handler_, log_);
  if (!started) return fail(started.error());
  post.crew = std::move(*started);
  return {};
}

std::size_t Crews::busy() const {
  std::size_t busy = 0;
  for (const Post& post : posts_) busy += post.busy;
  return busy;
}

Result<Crews::Job> Crews::serve(std::string_view head) {
  const auto post = std::find_if(posts_.begin(), posts_.end(),
                                 [](const Post& one) { return one.busy < one.workers; });
  if (post == posts_.end()) return fail(Reason::limit, "every worker is busy");
  auto answer = staff(*post).and_then([&] { return post->crew->serve(head); });
  if (!answer) return fail(answer.error());
  ++post->busy;
  return Job{Stream(std::move(*answer), nullptr), std::unique_ptr<Post, Release>(&*post)};
}

std::optional<Time> Crews::stop_spare(Time now) {
  std::optional<Time> next;
  for (auto post = posts_.begin() + 1; post != posts_.end(); ++post) {
    if (!post->crew || post->busy > 0) continue;
    const Time due = post->last_used + spare_time_;
    if (due <= now) {
      post->crew.reset();
    } else {
      next = std::min(due, next.value_or(due));
    }
  }
  return next;
}

}  // namespace rdma
