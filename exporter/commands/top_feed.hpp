#pragma once

#include <condition_variable>

#include "exporter/commands/top_reader.hpp"
#include "exporter/views/top/frame.hpp"
#include "host/descriptor.hpp"

namespace rdma {

// Reads samples on threads of its own, so that the screen never waits for a scrape. They are never
// joined, since one may be stuck: once started, a feed must live until the process ends.
class TopFeed {
 public:
  struct News {
    std::shared_ptr<const topview::Sample> sample;  // null until the first scrape ends
    topview::Status status;
    std::optional<Error> failure;  // no sample follows one
  };

  TopFeed(TopReader& reader, Player* player, Duration interval);

  void start();
  // Readable from the arrival of a sample until the next call of latest().
  int descriptor() const { return arrivals_.get(); }
  News latest();
  void set_paused(bool is_paused);

 private:
  void read_samples();
  void read_leaks();
  void run(void (TopFeed::*work)());
  void announce() const;

  TopReader& reader_;
  Player* const player_;
  const Duration interval_;
  const Descriptor arrivals_;

  std::mutex mutex_;
  std::condition_variable resumed_;
  bool is_paused_ = false;
  std::optional<Time> scraping_since_;
  News news_;
};

}  // namespace rdma
