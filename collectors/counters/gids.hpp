#pragma once

#include "collectors/device_files.hpp"

namespace rdma {

// Reads one RoCE port's routable GIDs. The table has a file for each of hundreds of entries, so a
// scrape looks only at the GID that jobs use, and the table is searched once a minute.
class GidReader {
 public:
  // Absent if the table cannot be read. `open` keeps the device's files open.
  std::optional<std::vector<Gid>> read(const Context& context, Files& open, const PortView& port);

 private:
  std::optional<std::vector<Gid>> search(const Context& context, const PortView& view) const;

  std::optional<std::vector<Gid>> gids_;
  std::optional<Gid> best_;
  Time next_search_ = Time::min();
  Time changing_until_ = Time::min();
};

}  // namespace rdma
