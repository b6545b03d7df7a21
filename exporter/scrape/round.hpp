#pragma once

#include <array>

#include "exporter/scrape/target.hpp"

namespace rdma {

// The threads of each lane. Totals have their own, so that stuck adapters cannot use them up.
class Lanes {
 public:
  WorkerPool& of(Lane lane) { return pools_.at(static_cast<std::size_t>(lane)); }

  void dispatch() {
    for (WorkerPool& pool : pools_) pool.dispatch();
  }

  void work_if_threadless() {
    for (WorkerPool& pool : pools_) pool.work_if_threadless();
  }

 private:
  std::array<WorkerPool, 3> pools_{WorkerPool(2, 8), WorkerPool(2, 32), WorkerPool(2, 128)};
};

struct Patience {
  Time scrape_began;
  Duration allowance{};
  // Sets no deadline, and gives up only when the kernel has been silent for the whole allowance.
  bool outwaits_slow_runs = false;
  // Its clock stands still, so a run that gets no worker would be awaited for ever.
  bool is_replay = false;
};

// The runs of one stage of a scrape, which it starts or joins together and then waits for.
class Round {
 public:
  Round(std::shared_ptr<Pass> pass, Lanes& lanes, Host& host)
      : pass_(std::move(pass)), lanes_(lanes), host_(host) {}

  // Does nothing if the collector does not apply to the target, or has an outcome there already.
  void add(Target& target, const CollectorSpec& spec, const std::shared_ptr<const Subject>& subject,
           Duration reusable_for = {});
  bool is_empty() const { return waits_.empty(); }
  // Leaves an outcome in each target, finished or not.
  void wait(const Patience& patience);

 private:
  struct Wait {
    Target* target;
    const CollectorSpec* spec;
    Slot* slot;
    Slot::Ticket ticket;
  };

  Time give_up_time(const Wait& wait, const Patience& patience) const;

  std::shared_ptr<Pass> pass_;
  Lanes& lanes_;
  Host& host_;
  std::vector<Wait> waits_;
};

}  // namespace rdma
