#pragma once

#include <optional>

#include "base/time.hpp"
#include "exporter/http/crew.hpp"
#include "exporter/http/stream.hpp"

namespace rdma {

// Workers that come and go with the load. civetweb cannot change its number of threads, so a small
// crew stays, and larger ones start when all are busy. For use by one thread.
class Crews {
  struct Post {
    std::size_t workers = 0;
    std::size_t busy = 0;
    Time last_used;
    std::unique_ptr<Crew> crew;
  };
  struct Release {
    void operator()(Post* post) const;
  };

 public:
  // Its worker counts as busy until it is destroyed.
  struct Job {
    Stream answer;
    std::unique_ptr<Post, Release> worker;
  };

  Crews(std::size_t max_workers, Duration spare_time, HttpHandler handler, Log log);

  // Starts the crew that stays.
  Result<void> start() { return staff(posts_.front()); }
  std::size_t busy() const;
  Result<Job> serve(std::string_view head);
  // Stops the crews that have been idle for the spare time. Returns when to call again.
  std::optional<Time> stop_spare(Time now);

 private:
  Result<void> staff(Post& post);

  const Duration spare_time_;
  const HttpHandler handler_;
  const Log log_;
  std::vector<Post> posts_;
};

}  // namespace rdma
