#pragma once

#include "findings/history.hpp"
#include "model/view.hpp"

namespace rdma {

// What one owner has drawn from a pool.
struct Draw {
  const Holder* holder = nullptr;  // for a limit that is not of one device, its largest
  std::string_view resource;
  const LevelHistory* level = nullptr;
  // Where the level also holds things that are not RDMA's, what shows that RDMA makes it grow.
  const LevelHistory* registered = nullptr;
  const LevelHistory* pinned = nullptr;
};

// One limit, and the owners that share it.
struct Pool {
  Forecast forecast;  // with its subject, its use and its maximum
  HistoryKey key;
  const LevelHistory* level = nullptr;
  std::vector<Draw> draws;
};

// Notes the levels in the history. It leaves out the limits that are far off, unless a leak is
// near.
std::vector<Pool> watch_pools(const HostView& view, History& history);

}  // namespace rdma
