#include "exporter/commands/top_feed.hpp"

#include <sys/eventfd.h>

#include <system_error>
#include <thread>

namespace rdma {
namespace {

// Rates need a second sample, which should not take a long interval to come.
constexpr Duration kFirstInterval = std::chrono::seconds(1);
// Verdicts change slowly, and each question costs the exporter a scrape.
constexpr Duration kLeakInterval = std::chrono::seconds(30);

}  // namespace

TopFeed::TopFeed(TopReader& reader, Player* player, Duration interval)
    : reader_(reader),
      player_(player),
      interval_(interval),
      arrivals_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!arrivals_) throw std::system_error(errno, std::generic_category(), "eventfd");
  news_.status.interval_seconds = Seconds(interval).count();
  if (player != nullptr) news_.status.source = topview::Status::Source::replay;
}

void TopFeed::start() {
  std::thread(&TopFeed::run, this, &TopFeed::read_samples).detach();
  if (player_ == nullptr) std::thread(&TopFeed::run, this, &TopFeed::read_leaks).detach();
}

// An exception that left the thread would end the process with the terminal still taken.
void TopFeed::run(void (TopFeed::*work)()) {
  try {
    (this->*work)();
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    news_.failure = Error{Reason::failed, error.what()};
    announce();
  }
}

void TopFeed::announce() const { ::eventfd_write(arrivals_.get(), 1); }

void TopFeed::read_samples() {
  for (Duration pause = std::min(interval_, kFirstInterval);; pause = interval_) {
    std::unique_lock lock(mutex_);
    resumed_.wait(lock, [this] { return !is_paused_; });
    scraping_since_ = Clock::now();
    lock.unlock();
    auto sample = reader_.read();
    const bool has_ended = player_ != nullptr && !player_->advance();
    lock.lock();
    scraping_since_.reset();
    if (sample) {
      news_.sample = std::make_shared<const topview::Sample>(std::move(*sample));
    } else {
      news_.failure = sample.error();
    }
    if (has_ended) news_.status.source = topview::Status::Source::ended_replay;
    announce();
    if (has_ended || news_.failure) return;
    lock.unlock();
    std::this_thread::sleep_for(pause);
  }
}

void TopFeed::read_leaks() {
  while (true) {
    reader_.ask_for_leaks();
    std::this_thread::sleep_for(kLeakInterval);
    std::unique_lock lock(mutex_);
    resumed_.wait(lock, [this] { return !is_paused_; });
  }
}

TopFeed::News TopFeed::latest() {
  const std::lock_guard lock(mutex_);
  eventfd_t count = 0;
  ::eventfd_read(arrivals_.get(), &count);
  const Time now = Clock::now();
  news_.status.scrape_seconds = Seconds(now - scraping_since_.value_or(now)).count();
  return news_;
}

void TopFeed::set_paused(bool is_paused) {
  const std::lock_guard lock(mutex_);
  is_paused_ = is_paused;
  resumed_.notify_all();
}

}  // namespace rdma
